"""The pulled folder: its layout, and replacing it whole or not at all."""

import json
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from lxml import etree

from knockon.errors import InputError
from knockon.readers.json_export import PULL_FORMAT_VERSION, PULL_MARK
from knockon.readers.record import Record

MANIFEST = "knockon-pull.json"
CONFIGURATION = "configuration"
STATE = "state.json"
AUDIT = "audit.json"
# All that a pull replaces. Whatever else is in the folder, such as .git, is the user's.
_OWN = (CONFIGURATION, STATE, AUDIT, MANIFEST)

# For a table that is spread over files, the field that names a row's file.
_FILE_FIELDS = {
    "sys_script": "sys_id",
    "sys_script_include": "sys_id",
    "sys_dictionary": "name",
    "sys_choice": "name",
}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TAG = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def require_usable(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for --output.")
    taken = [name for name in _OWN if (folder / name).exists()]
    if taken and MANIFEST not in taken:
        raise InputError(f"{folder / taken[0]} was not written by a pull, which would replace it. Give another folder.")


def configuration_files(records: Iterable[Record]) -> dict[str, bytes]:
    """As XML, since it keeps a script's lines. Rows and fields are sorted, and nothing tells the time."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: (record.get("name"), record.get("element"), record.sys_id)):
        part = re.sub(r"[^a-z0-9_]", "_", record.get(_FILE_FIELDS.get(record.table, "")).lower())[:100]
        groups[f"{CONFIGURATION}/{record.table}{part and '/'}{part}.xml"].append(record)
    return {name: _xml_list(rows) for name, rows in groups.items()}


def manifest_file(tables: Sequence[str], problems: Mapping[str, str]) -> bytes:
    return json_file({PULL_MARK: PULL_FORMAT_VERSION, "tables": sorted(tables), "incomplete": problems})


def json_file(document: object) -> bytes:
    return (json.dumps(document, indent=1, sort_keys=True, ensure_ascii=False) + "\n").encode()


def _xml_list(records: Sequence[Record]) -> bytes:
    root = etree.Element("record_update")
    for record in records:
        row = etree.SubElement(root, record.table, action="INSERT_OR_UPDATE")
        for name in sorted(filter(_TAG.fullmatch, record.fields)):
            field = etree.SubElement(row, name)
            field.text = _NOT_IN_XML.sub("\ufffd", record.get(name)).replace("\r\n", "\n") or None
            if label := record.hints.get(f"{name}.display_value"):
                field.set("display_value", _NOT_IN_XML.sub("\ufffd", label))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def replace_contents(folder: Path, files: Mapping[str, bytes]) -> None:
    """Everything is written aside first. The swap is a few renames, which are undone if one fails."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Hidden, so that no command reads it should this process be killed.
        aside = Path(tempfile.mkdtemp(prefix=".knockon-pull-", dir=folder))
        _swap_in(folder, aside, files)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written ({error.strerror}). An earlier pull there is unchanged."
        ) from error


def _swap_in(folder: Path, aside: Path, files: Mapping[str, bytes]) -> None:
    new, old = aside / "new", aside / "old"
    begun: list[tuple[Path, Path]] = []
    try:
        old.mkdir()
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        for source, target in [(folder / name, old / name) for name in _OWN] + [(new / n, folder / n) for n in _OWN]:
            if source.exists():
                begun.append((source, target))
                source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        shutil.rmtree(aside)
        raise
    shutil.rmtree(aside, ignore_errors=True)
