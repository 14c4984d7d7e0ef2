"""Where a project's files are: on disk, or in a zip."""

import os
from collections.abc import Mapping
from pathlib import Path

from knockon.runtime.files import read_text, text_in


class ProjectFiles:
    def has(self, path: Path) -> bool:
        return os.path.isfile(path)

    def text(self, path: Path) -> str:
        return read_text(path)


class ZippedFiles(ProjectFiles):
    def __init__(self, members: Mapping[str, bytes]) -> None:
        self._members = {os.path.normpath(path): data for path, data in members.items()}

    def has(self, path: Path) -> bool:
        return os.path.normpath(path) in self._members

    def text(self, path: Path) -> str:
        return text_in(self._members[os.path.normpath(path)], path)


ON_DISK = ProjectFiles()
