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


def files_under(folder: Path, exclude: Sequence[str] = (), _prefix: str = "") -> Iterator[str]:
    """In order of name. Symbolic links are not followed, so that a repository cannot point outside itself."""
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    start = prefix_of(folder)
    for entry in entries:
        name, relative = entry.name, _prefix + entry.name
        if name.startswith(_HIDDEN_PREFIXES) or (exclude and _is_excluded(relative, start + name, exclude)):
            continue
        if entry.is_dir(follow_symlinks=False) and name not in _FOREIGN_FOLDERS:
            yield from files_under(folder / name, exclude, f"{relative}/")
        elif entry.is_file(follow_symlinks=False) and name.lower().endswith(_SUFFIXES):
            yield start + name


def prefix_of(folder: Path) -> str:
    """What the paths of a folder's files begin with."""
    return (folder / "file").as_posix().removesuffix("file")


def _is_excluded(relative: str, path: str, patterns: Sequence[str]) -> bool:
    """A pattern may name the file or folder alone, from the export's folder, or as it was given."""
    spellings = (relative.rpartition("/")[2], relative, f"/{relative}", path)
    return any(fnmatchcase(spelling, pattern.rstrip("/")) for pattern in patterns for spelling in spellings)
