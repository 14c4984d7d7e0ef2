"""Which files of a folder may be exports."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

FLUENT_SUFFIX = ".now.ts"
_SUFFIXES = (".xml", ".json", ".csv", ".tsv", ".xlsx", FLUENT_SUFFIX)
_FOREIGN_FOLDERS = ("node_modules", "__MACOSX", "__pycache__")
# Hidden files, and the lock files of an open workbook.
_HIDDEN_PREFIXES = (".", "~$")


def files_under(folder: Path, exclude: Sequence[str] = (), _prefix: str = "") -> Iterator[Path]:
    """In order of name. Symbolic links are not followed, so that a repository cannot point outside itself."""
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        relative = _prefix + entry.name
        if entry.name.startswith(_HIDDEN_PREFIXES) or (exclude and _is_excluded(relative, entry.path, exclude)):
            continue
        if entry.is_dir(follow_symlinks=False) and entry.name not in _FOREIGN_FOLDERS:
            yield from files_under(folder / entry.name, exclude, f"{relative}/")
        elif entry.is_file(follow_symlinks=False) and entry.name.lower().endswith(_SUFFIXES):
            yield folder / entry.name


def _is_excluded(relative: str, path: str, patterns: Sequence[str]) -> bool:
    """A pattern may name the file or folder alone, from the export's folder, or as it was given."""
    spellings = (relative.rpartition("/")[2], relative, f"/{relative}", Path(path).as_posix())
    return any(fnmatchcase(spelling, pattern.rstrip("/")) for pattern in patterns for spelling in spellings)
