"""Files and folders in any mix of formats, read into the live records that they hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from knockon.errors import InputError
from knockon.ir.settings import Settings
from knockon.ir.source import Gap, GapKind, Span
from knockon.readers.batches import Files, batches_of, read_batches
from knockon.readers.content import FAULTS, Content, UnreadableError, fault_problem
from knockon.readers.folders import FLUENT_SUFFIX, files_under
from knockon.readers.record import Record
from knockon.readers.versions import live_records

# One process, and no cache.
_ALONE = Settings()


@dataclass
class Export:
    records: list[Record] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    def extend(self, other: "Export") -> None:
        self.records += other.records
        self.gaps += other.gaps


class Listing(NamedTuple):
    """A path as it was given, and the files that it stands for, spelled with forward slashes."""

    path: Path
    files: list[str]


def read_exports(paths: Sequence[Path], settings: Settings = _ALONE) -> Export:
    return ExportReader(settings).read(paths)


class ExportReader:
    """Lists each folder and reads each file once, however many versions of an export they are part of."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._listings: dict[Path, Listing] = {}
        self._contents: dict[Files, dict[str, Content]] = {}

    def read(self, paths: Sequence[Path]) -> Export:
        return self.read_listings([self.listing(Path(path)) for path in paths])

    def listing(self, path: Path) -> Listing:
        if path not in self._listings:
            self._listings[path] = listing_of(path, self.settings.exclude)
        return self._listings[path]

    def read_listings(self, listings: Sequence[Listing]) -> Export:
        """Keeps one version of each record: the newest in the last path that has it."""
        batches = [
            batch
            for listing in listings
            for batch in batches_of(file for file in listing.files if not file.endswith(FLUENT_SUFFIX))
        ]
        unread = [batch for batch in dict.fromkeys(batches) if batch not in self._contents]
        self._contents.update(zip(unread, read_batches(unread, self.settings), strict=True))
        contents = {file: content for batch in batches for file, content in self._contents[batch].items()}
        parts = [_gathered(listing, contents) for listing in listings]
        return Export(live_records(part.records for part in parts), [gap for part in parts for gap in part.gaps])


def listing_of(path: Path, exclude: Sequence[str]) -> Listing:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give an export file, or a folder that holds some.")
    try:
        return Listing(path, list(files_under(path, exclude)) if path.is_dir() else [path.as_posix()])
    except OSError as error:
        raise InputError(f"The folder {error.filename} cannot be listed ({error.strerror}).") from error


def _gathered(listing: Listing, contents: Mapping[str, Content]) -> Export:
    path, files = listing
    export, is_folder = Export(), files != [path.as_posix()]
    for file in files:
        if file.endswith(FLUENT_SUFFIX):
            export.extend(_read_fluent(file, path if is_folder else path.parent))
        elif content := contents.get(file):
            export.records += content.records
            export.gaps += _gaps(file, content.problems) + _gaps(file, content.absences, GapKind.MISSING_DATA)
            if content.foreign and not is_folder:
                export.gaps += _gaps(file, [(1, f"it is not a ServiceNow export: {content.foreign}")])
    return export


def _read_fluent(file: str, root: Path) -> Export:
    """Never kept, since a Fluent source imports other files."""
    from knockon.readers.fluent.project import read_fluent

    try:
        declared = read_fluent(Path(file), root)
    except InputError as error:
        placed = UnreadableError.from_error(error, str(Path(file)))
        return Export(gaps=_gaps(file, [(placed.line, str(placed))]))
    except FAULTS as fault:
        return Export(gaps=_gaps(file, [fault_problem(fault)]))
    return Export(list(declared.records), list(declared.gaps))


def _gaps(file: str, problems: Iterable[tuple[int, str]], kind: GapKind = GapKind.UNREADABLE_FILE) -> list[Gap]:
    return [Gap(kind, reason, Span(file, line)) for line, reason in problems]
