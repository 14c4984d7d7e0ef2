"""Files and folders in any mix of formats, read into the live records that they hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from knockon.errors import InputError
from knockon.ir.settings import Settings
from knockon.ir.source import Gap, GapKind, Span
from knockon.readers.content import Content, NoExportError, UnreadableError
from knockon.readers.folders import FLUENT_SUFFIX, files_under
from knockon.readers.formats import read_content
from knockon.readers.record import Record
from knockon.readers.versions import live_records
from knockon.runtime.cache import Resources, Stage
from knockon.runtime.codec import Codec
from knockon.runtime.files import file_digest

_RECORD_PARTS = [part.name for part in fields(Record)]
# One process, and no cache.
_ALONE = Settings()


@dataclass
class Export:
    records: list[Record] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    def extend(self, other: "Export") -> None:
        self.records += other.records
        self.gaps += other.gaps


class FileContent(TypedDict):
    """Plain data, fit for JSON."""

    # Each holds the arguments of a `Record`.
    records: list[list[Any]]
    problems: list[tuple[int, str]]
    absences: list[tuple[int, str]]
    # Why the file is no export at all, if it is none.
    foreign: str


def read_file(path: Path) -> FileContent:
    """Everything in one file, whatever its format. It depends on nothing but the file and its name."""
    content, foreign = Content(), ""
    try:
        content = read_content(path)
    except NoExportError as error:
        foreign = str(error)
    except UnreadableError as error:
        content.problems.append((error.line, str(error)))
    except OSError as error:
        content.problems.append((1, f"it cannot be opened ({error.strerror})"))
    records = [[getattr(record, part) for part in _RECORD_PARTS] for record in content.records]
    return {"records": records, "problems": content.problems, "absences": content.absences, "foreign": foreign}


def _read_job(_: None, path: Path) -> FileContent:
    return read_file(path)


_READING: Stage[None, Path, FileContent] = Stage("reading", _read_job, Codec(), lambda _, path: file_digest(path))


class Listing(NamedTuple):
    """A path as it was given, and the files that it stands for."""

    path: Path
    files: list[Path]


def read_exports(paths: Sequence[Path], exclude: Sequence[str] = (), resources: Resources = _ALONE) -> Export:
    return read_listings([listing_of(Path(path), exclude) for path in paths], resources)


def read_listings(listings: Sequence[Listing], resources: Resources) -> Export:
    """Keeps one version of each record: the newest in the last path that has it."""
    files = [file for listing in listings for file in listing.files if not file.name.endswith(FLUENT_SUFFIX)]
    contents = iter(_READING.run(None, files, resources))
    parts = [_gathered(listing, contents) for listing in listings]
    return Export(live_records(part.records for part in parts), [gap for part in parts for gap in part.gaps])


def listing_of(path: Path, exclude: Sequence[str]) -> Listing:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give an export file, or a folder that holds some.")
    try:
        return Listing(path, list(files_under(path, exclude)) if path.is_dir() else [path])
    except OSError as error:
        raise InputError(f"The folder {error.filename} cannot be listed ({error.strerror}).") from error


def _gathered(listing: Listing, contents: Iterator[FileContent]) -> Export:
    path, files = listing
    export, is_folder = Export(), files != [path]
    for file in files:
        if file.name.endswith(FLUENT_SUFFIX):
            export.extend(_read_fluent(file, path if is_folder else path.parent))
            continue
        content = next(contents)
        export.records += (Record(*parts) for parts in content["records"])
        export.gaps += _gaps(file, content["problems"]) + _gaps(file, content["absences"], GapKind.MISSING_DATA)
        if content["foreign"] and not is_folder:
            export.gaps += _gaps(file, [(1, f"it is not a ServiceNow export: {content['foreign']}")])
    return export


def _read_fluent(file: Path, root: Path) -> Export:
    """Not through `read_file`: a Fluent source imports other files."""
    from knockon.readers.fluent.project import read_fluent

    try:
        declared = read_fluent(file, root)
    except InputError as error:
        placed = UnreadableError.from_error(error, str(file))
        return Export(gaps=_gaps(file, [(placed.line, str(placed))]))
    return Export(list(declared.records), list(declared.gaps))


def _gaps(file: Path, problems: Iterable[tuple[int, str]], kind: GapKind = GapKind.UNREADABLE_FILE) -> list[Gap]:
    return [Gap(kind, reason, Span(file.as_posix(), line)) for line, reason in problems]
