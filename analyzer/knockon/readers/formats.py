"""Telling a file's format by its content."""

import json
import os
import re
from pathlib import Path

from knockon.readers.content import Content, NoExportError, UnreadableError
from knockon.readers.json_export import read_json
from knockon.readers.xml_export import read_xml
from knockon.runtime.limits import FILE_SIZE

# The first character that is no space, after any byte-order mark.
_FIRST_MARK = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+(.?)", re.DOTALL)
_ZIP = b"PK\x03\x04"
_PARQUET = b"PAR1"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_content(name: str) -> Content:
    with open(name, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > FILE_SIZE.most:
            raise UnreadableError(f"{FILE_SIZE.refusal}; export it in parts")
        data = file.readall()
    mark = match[1] if (match := _FIRST_MARK.match(data)) else b""
    if not mark and not name.lower().endswith(".xml"):
        raise NoExportError("it is empty")
    if mark in (b"{", b"[") or (mark != b"<" and name.lower().endswith(".json")):
        return _read_json(_text(data), name)
    if mark == b"<" or name.lower().endswith(".xml"):
        return read_xml(data, name)
    if data.startswith(_OLD_EXCEL):
        raise UnreadableError("it is an .xls workbook or an encrypted one; save it as .xlsx with no password")
    if data.startswith(_PARQUET):
        from knockon.readers.worlds import read_parquet_world

        return read_parquet_world(Path(name))
    if data.startswith(_ZIP):
        from knockon.readers.xlsx_export import read_xlsx

        return read_xlsx(data, name)
    from knockon.readers.csv_export import read_csv

    return read_csv(_text(data), name)


def _read_json(text: str, path: str) -> Content:
    if '"business_rules"' not in text:
        return read_json(text, path)
    from knockon.readers.worlds import read_json_world

    return read_json_world(text, path) or read_json(text, path)


def _text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError("it is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)", line) from error
