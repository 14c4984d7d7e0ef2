"""Compares two versions of a program."""

from functools import partial
from pathlib import Path

from knockon.api.checking import Progress
from knockon.api.inputs import invariants_of
from knockon.api.loading import PathName, Paths, export_reader, path_list, read_program, require_automation
from knockon.errors import InputError
from knockon.gating.comparison import Version, compare
from knockon.gating.review import Review
from knockon.ir.findings import Report
from knockon.ir.formulas import Invariant
from knockon.ir.program import Program
from knockon.readers.update_sets import holds_only_update_sets
from knockon.runtime.cache import sharing_results
from knockon.runtime.collector import collector_paused


def gate(
    program: Program,
    base: Program,
    *,
    invariants: Paths = (),
    workers: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Says what `program` breaks, mends and does differently from `base`. Its findings are the new ones."""
    require_automation(program)
    program, base = program.with_workers(workers), base.with_workers(workers)
    review = Review(program)
    head = Version(program, invariants_of(program, invariants))
    with sharing_results():
        report = compare(Version(base, _stated_at(base, invariants)), head, progress=progress)
    return review.finish(report)


def _stated_at(base: Program, invariants: Paths) -> list[Invariant]:
    stated: list[Invariant] = []
    for path in path_list(invariants) or path_list(base.settings.invariants):
        try:
            stated += invariants_of(base, path)
        except InputError:
            # The file was read against the newer version, so it names something that the change adds.
            continue
    return stated


def load_versions(
    paths: Paths, base: str, *, config: PathName | None, cache: bool, workers: int | None
) -> tuple[Program, Program]:
    """The changed program and its base, which is a path if there is one of that name, or else a git revision."""
    changed, read = path_list(paths), partial(read_program, export_reader(config, cache, workers))
    with collector_paused(), sharing_results():
        if not Path(base).exists():
            old = read(changed, base)
            return read(changed), old
        # An update set leaves alone what it does not mention.
        under = [Path(base)] if all(map(holds_only_update_sets, changed)) else []
        return read([*under, *changed]), read([Path(base)])
