"""List exports as CSV, with any of the usual separators."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from knockon.readers.content import Content, UnreadableError
from knockon.readers.sheets.grid import HEADER_SEARCH_ROWS, Header, Row, find_header, read_sheet
from knockon.runtime.exhaustion import NeedsOwnProcess
from knockon.runtime.process import is_own_process

_SEPARATORS = ",;\t|"


def read_csv(text: str, path: str) -> Content:
    # Scripts are full of commas and semicolons, so only the header can tell which of them separates.
    headers = {separator: _header(text, separator, path) for separator in _SEPARATORS}
    separator = max(headers, key=lambda separator: found.fit if (found := headers[separator]) else (0, 0))
    header = headers[separator]
    rows = list(_rows(text, separator, strict=True)) if header else [Row(1, [text])]
    return read_sheet(rows, header, path, keeps_lines=True)


def _header(text: str, separator: str, path: str) -> Header | None:
    return find_header(list(islice(_rows(text, separator, strict=False), HEADER_SEARCH_ROWS)), path)


def _rows(text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and not is_own_process():
            raise NeedsOwnProcess from error
        raise UnreadableError(
            f"a quotation mark in this row is out of place or never closed ({error})", line
        ) from error
