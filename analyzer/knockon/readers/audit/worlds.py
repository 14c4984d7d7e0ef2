"""A file that holds one CascadeBench row, read as an export."""

import json
from collections.abc import Sequence
from pathlib import Path

from knockon.errors import InputError
from knockon.readers.audit.cascade_bench import is_row, parquet_rows, records_of
from knockon.readers.content import Content, NoExportError, UnreadableError


def read_json_world(text: str, path: str) -> Content | None:
    """None if the text, as JSON or as JSON Lines, holds no such row."""
    for documents in ([text], text.split("\n")):
        try:
            values = [json.loads(document) for document in documents if document.strip()]
        except (ValueError, RecursionError):
            continue
        return _world(values[0] if isinstance(values[0], list) else values, path)
    return None


def read_parquet_world(path: Path) -> Content:
    try:
        rows = parquet_rows(path)
    except InputError as error:
        raise UnreadableError.from_error(error, str(path)) from error
    if content := _world(rows, path.as_posix()):
        return content
    raise NoExportError("it holds no CascadeBench row")


def _world(rows: Sequence[object], path: str) -> Content | None:
    if not rows or not is_row(row := rows[0]):
        return None
    if len(rows) > 1:
        raise UnreadableError("each of its rows is a world of its own; save one row to a file")
    try:
        return Content(records_of(row, path, 1))
    except InputError as error:
        raise UnreadableError.from_error(error, path) from error
