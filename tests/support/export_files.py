"""Export files for tests, as text in the platform's formats."""

import io
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

from knockon.readers.exports import read_exports
from tests.support.folders import ROOT

SAMPLES = ROOT / "exports"
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


def element(table, sys_id, /, action="INSERT_OR_UPDATE", **fields):
    """One record, a field to a line."""
    children = "".join(f"<{name}>{escape(value)}</{name}>\n" for name, value in {"sys_id": sys_id, **fields}.items())
    return f'<{table} action="{action}">\n{children}</{table}>\n'


def studio(*elements):
    return f"{DECLARATION}<record_update>\n{''.join(elements)}</record_update>\n"


def unload(*elements):
    return f"{DECLARATION}\n<unload>\n{''.join(elements)}</unload>\n"


def update(*elements, recorded_at=None, **fields):
    """One entry of an update set."""
    stamp = {} if recorded_at is None else {"sys_recorded_at": f"{1_700_000_000_000 + recorded_at:x}0000001"}
    return element("sys_update_xml", "wrapper", payload=studio(*elements), **stamp, **fields)


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(folder, files):
    return read_exports([write(folder, files)])


def names(export):
    return [record.get("name") for record in export.records]


def line_of(span):
    """The text that the file really has at a span."""
    return Path(span.path).read_text(encoding="utf-8").split("\n")[span.line - 1]
