"""JSON from the Table API (`result`) or from a list (`records`), and the files that `pull` writes."""

import json
import re
from collections.abc import Iterator
from typing import Any

from knockon.readers.content import Content, NoExportError, UnreadableError
from knockon.readers.known_tables import is_needed, table_of, table_with
from knockon.readers.record import Record
from knockon.runtime.limits import NESTING

PULL_FORMAT_VERSION = 1

_EXPORT_START = re.compile(
    r'\s*(\{\s*"(result|records|knockon_pull)"\s*:|\{\s*"error"\s*:\s*\{|\[\s*\{.*"sys_id")', re.S
)
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?|[{}\[\]]', re.DOTALL)


class _Object(dict[str, Any]):
    """A JSON object that knows its place."""

    line = 1
    lines: dict[str, int]


def read_json(text: str, path: str) -> Content:
    if not _EXPORT_START.match(text) and not re.search(r'"(result|records)"\s*:\s*\[\s*\{', text):
        raise NoExportError('it has no "result" or "records" list')
    document = _parse(text)
    if isinstance(document, list):
        return _read_rows([row for row in document if _names_its_table(row)], "", path)
    if not isinstance(document, dict):
        raise NoExportError("it holds no rows")
    if document.get("status") == "failure" and isinstance(error := document.get("error"), dict):
        raise UnreadableError(f"it holds the instance's refusal ({error.get('message')}), not records")
    if "knockon_pull" in document:
        return _read_pulled(document, path)
    rows = document.get("result", document.get("records"))
    return _read_rows(rows if isinstance(rows, list) else [rows], "", path)


def _read_pulled(document: dict[str, Any], path: str) -> Content:
    if document["knockon_pull"] != PULL_FORMAT_VERSION:
        raise UnreadableError("another version of knockon pulled it; pull again, or upgrade knockon")
    rows = document.get("result")
    content = _read_rows(rows, str(document.get("table", "")), path) if isinstance(rows, list) and rows else Content()
    if problem := document.get("problem"):
        content.problems.append((1, f"table {document.get('table')} was not pulled in full: {problem}"))
    return content


def _names_its_table(row: object) -> bool:
    return isinstance(row, dict) and ("sys_class_name" in row or bool(table_with(row)))


def _read_rows(rows: list[Any], table: str, path: str) -> Content:
    if rows and not any(_names_its_table(row) or (isinstance(row, dict) and "sys_id" in row) for row in rows):
        raise NoExportError("its rows have no sys_id")
    content = Content()
    for number, row in enumerate(rows, 1):
        if not isinstance(row, _Object):
            content.problems.append((1, f"row {number} was left out: it is not an object"))
        elif is_needed((record := _record(row, table, path)).table):
            content.records.append(record)
    return content


def _record(row: _Object, table: str, path: str) -> Record:
    fields, hints = flatten(row)
    table = fields.get("sys_class_name") or table if table else table_of(fields, path)
    lines = {name: line for name, line in row.lines.items() if line != row.line}
    return Record(table, fields, path, row.line, lines, hints, keeps_lines=False)


def flatten(row: dict[str, Any]) -> tuple[dict[str, str], dict[str, str]]:
    """A row's values as text, and the hints that came with them: display values and dot-walked fields."""
    fields: dict[str, str] = {}
    hints: dict[str, str] = {}
    for name, value in row.items():
        if isinstance(value, dict) and value.keys() & {"value", "link", "display_value"}:
            if value.get("display_value"):
                hints[f"{name}.display_value"] = _text(value["display_value"])
            # With sysparm_display_value=true, only the link holds the sys_id.
            value = value.get("value", _text(value.get("link")).rpartition("/")[2])
        (hints if "." in name else fields)[name] = _text(value)
    return fields, hints


def _text(value: object) -> str:
    if isinstance(value, str):
        # JSON can spell half a character, which no later step could print.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return "" if value is None else json.dumps(value)


def _parse(text: str) -> Any:
    places = iter(list(_places(text)))

    def located(pairs: list[tuple[str, Any]]) -> _Object:
        found = _Object(pairs)
        found.line, found.lines = next(places, (1, {}))
        return found

    try:
        return json.loads(text, object_pairs_hook=located, parse_int=str, strict=False)
    except json.JSONDecodeError as error:
        raise UnreadableError(f"it is not valid JSON ({error.msg}); export it again", error.lineno) from error


def _places(text: str) -> Iterator[tuple[int, dict[str, int]]]:
    """The line of each object and of its keys, in the order that objects end, which is the order they are built in."""
    line, position = 1, 0
    opened: list[tuple[int, dict[str, int]]] = []
    for token in _TOKEN.finditer(text):
        line += text.count("\n", position, token.start())
        position = token.start()
        mark = text[position]
        if mark in "{[":
            opened.append((line, {}))
            if len(opened) > NESTING.most:
                raise UnreadableError(NESTING.refusal, line)
        elif opened and token[2]:
            opened[-1][1][token[1]] = line
        elif opened and mark != '"':
            place = opened.pop()
            if mark == "}":
                yield place
