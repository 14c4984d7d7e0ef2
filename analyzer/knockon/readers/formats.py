"""Telling a file's format by its content."""

import re
from pathlib import Path

from knockon.readers.content import Content, NoExportError, UnreadableError
from knockon.readers.json_export import read_json
from knockon.runtime.limits import FILE_SIZE

# The first character that is no space, after any byte-order mark.
_FIRST_MARK = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*+(.?)", re.DOTALL)


def read_content(path: Path) -> Content:
    with path.open("rb") as file:
        too_big = path.stat().st_size > FILE_SIZE.most
        data = b"" if too_big else file.read()
    if too_big:
        raise UnreadableError(f"{FILE_SIZE.refusal}; export it in parts")
    name, suffix = path.as_posix(), path.suffix.lower()
    mark = match[1] if (match := _FIRST_MARK.match(data)) else b""
    if mark in (b"{", b"["):
        return read_json(_text(data), name)
    if mark == b"<" or suffix == ".xml":
        from knockon.readers.xml_export import read_xml

        return read_xml(data, name)
    raise NoExportError("it is not XML, JSON, CSV or xlsx")


def _text(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError("it is not UTF-8 text; save it as UTF-8", line) from error
