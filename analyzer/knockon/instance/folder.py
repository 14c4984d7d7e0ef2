"""The pulled folder: its layout, and replacing it whole or not at all."""

import json
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from lxml import etree

from knockon.errors import InputError
from knockon.instance.shortfall import Shortfall
from knockon.readers.json_export import PULL_FORMAT_VERSION, PULL_MARK, WITH_STOCK_RULES
from knockon.readers.record import Record

MANIFEST = "knockon-pull.json"
CONFIGURATION = "configuration"
STATE = "state.json"
AUDIT = "audit.json"
# Written only when asked for. These are names that a user's own files have too.
_OPTIONAL = (STATE, AUDIT)
_XML_START = b"<?xml version='1.0' encoding='UTF-8'?>\n<record_update>"
# What a file manager leaves in any folder that it shows.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")

# For a table that is spread over files, the field that names a row's file.
_FILE_FIELDS = {
    "sys_script": "sys_id",
    "sys_script_include": "sys_id",
    "sys_module": "sys_id",
    "sys_dictionary": "name",
    "sys_choice": "name",
}
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TAG = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def require_usable(folder: Path, wanted: Iterable[str]) -> None:
    """Refuses to replace what no pull wrote. `wanted` are the optional files that this pull will write."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for --output.")
    try:
        foreign = [folder / name for name in wanted if os.path.lexists(folder / name) and not _is_own(folder, name)]
        foreign += _foreign_configuration(folder)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror}). Give another folder.") from error
    if foreign:
        raise InputError(
            f"{foreign[0]} is not as a pull wrote it, and this pull would replace it. Move it, or give another folder."
        )


def _foreign_configuration(folder: Path) -> list[Path]:
    top = folder / CONFIGURATION
    if not (folder / MANIFEST).exists() or top.is_file():
        return [top] if top.exists() else []
    files = sorted(path for path in top.rglob("*") if path.is_file() and path.name not in _LITTER)
    return [path for path in files if path.suffix != ".xml" or not _content(path).startswith(_XML_START)]


def _is_own(folder: Path, name: str) -> bool:
    """Whether an optional file is still as the last pull wrote it."""
    try:
        manifest, content = json.loads(_content(folder / MANIFEST)), _content(folder / name)
        if "written" in manifest:
            return bool(manifest["written"].get(name) == sha256(content).hexdigest())
        # Earlier releases kept no digests, but no editor lays JSON out as they did.
        return bool(manifest["tables"] or name == AUDIT) and json_file(json.loads(content)) == content
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _content(path: Path) -> bytes:
    """Git may have changed the line ends."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def configuration_files(records: Iterable[Record]) -> dict[str, bytes]:
    """As XML, since it keeps a script's lines. Rows and fields are sorted, and nothing tells the time."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: (record.get("name"), record.get("element"), record.sys_id)):
        part = re.sub(r"[^a-z0-9_]", "_", record.get(_FILE_FIELDS.get(record.table, "")).lower())[:100]
        groups[f"{CONFIGURATION}/{record.table}{part and '/'}{part}.xml"].append(record)
    return {name: _xml_list(rows) for name, rows in groups.items()}


def manifest_file(
    tables: Sequence[str], shortfall: Shortfall, files: Mapping[str, bytes], with_stock_rules: Sequence[str]
) -> bytes:
    written = {name: sha256(files[name]).hexdigest() for name in _OPTIONAL if name in files}
    missing = {"incomplete": shortfall.incomplete, "absent": shortfall.absent}
    held = {
        "tables": sorted(tables),
        WITH_STOCK_RULES: [] if "sys_script" in shortfall.incomplete else with_stock_rules,
    }
    return json_file({PULL_MARK: PULL_FORMAT_VERSION, **held, **missing, "written": written})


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
            if source := record.hints.get(f"{name}.source"):
                field.set("source", _NOT_IN_XML.sub("\ufffd", source))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def replace_contents(folder: Path, files: Mapping[str, bytes]) -> None:
    """Everything is written aside first. The swap is a few renames, which are undone if one fails."""
    # The download may have taken long.
    require_usable(folder, filter(files.__contains__, _OPTIONAL))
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
    own = [CONFIGURATION, *(name for name in _OPTIONAL if name in files or _is_own(folder, name)), MANIFEST]
    begun: list[tuple[Path, Path]] = []
    try:
        old.mkdir()
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        for source, target in [(folder / name, old / name) for name in own] + [(new / n, folder / n) for n in own]:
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
