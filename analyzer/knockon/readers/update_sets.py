"""Tells a change, which lists only what it touches, from a whole export."""

from pathlib import Path

from knockon.readers.batches import read_file
from knockon.readers.folders import FLUENT_SUFFIX, files_under

_UPDATE = b"<sys_update_xml"


def holds_only_update_sets(path: Path) -> bool:
    found = False
    for file in files_under(path) if path.is_dir() else [path.as_posix()]:
        if file.endswith(FLUENT_SUFFIX):
            return False
        if read_file(file).records:
            if _UPDATE not in Path(file).read_bytes():
                return False
            found = True
    return found
