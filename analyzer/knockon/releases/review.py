"""All that a gate says about update sets and about what a change removes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from knockon.ir.findings import Report
from knockon.ir.program import Program
from knockon.ir.releases import UpdateSet
from knockon.ir.source import Gap, Span
from knockon.ir.uses import Name
from knockon.readers.content import UPDATE
from knockon.readers.exports import Export
from knockon.readers.record import Record
from knockon.releases.broken_references import broken_references
from knockon.releases.commit_order import needs_of, out_of_order, working_order
from knockon.releases.names import defines, names_in
from knockon.releases.older_versions import older_versions, oldest_first
from knockon.releases.replay import replay
from knockon.releases.sets import ShippedSet, sets_in
from knockon.uses.index import UseIndex


def new_sets(head: Export, base: Sequence[Record], named: Iterable[PurePath]) -> list[ShippedSet]:
    """Those that the base does not hold already, with their batches, and those in the files that were `named`."""
    held, files = {record.sys_id for record in base if record.table == UPDATE}, {path.as_posix() for path in named}
    sets = list(sets_in(head.updates))
    new = [each for each in sets if each.path in files or any(entry.digest not in held for entry in each.entries)]
    return [each for each in sets if any(map(each.is_committed_with, new))]


def review_sets(sets: Sequence[ShippedSet], base_records: Sequence[Record], base: Program, head: Program) -> Report:
    commits, needs = replay(sets, base_records), list(needs_of(sets, base, head))
    versions = [(newer, (older,)) for own in commits.values() for older, newer in oldest_first(own)]
    order = working_order(sets, [*versions, *((need.user, need.providers) for need in needs)])
    undone = [finding for each, own in commits.items() for finding in older_versions(each, own)]
    listed = (
        UpdateSet(each.name, each.path, tuple(c.record for c in own), each.batch) for each, own in commits.items()
    )
    return Report(
        findings=(*undone, *out_of_order(needs, order)),
        update_sets=tuple(listed),
        commit_order=tuple(each.name for each in order),
        notes=("No order of these update sets works. Commit them as one batch.",) if sets and not order else (),
    )


def deleted_names(sets: Sequence[ShippedSet], head: Program) -> dict[Name, Span]:
    """What the sets delete. The base need not hold it, since the instance does."""
    deleted = [entry.main for each in sets for entry in each.entries if entry.deletes and not entry.is_choice_list]
    return {name: span for name, span in names_in(deleted).items() if not defines(head, name)}


def with_broken_references(
    report: Report, lost: Mapping[Name, Span], records: Sequence[Record], base: Program, head: Program
) -> Report:
    if not lost:
        return report
    findings, notes = broken_references(lost, UseIndex(records, head, base))
    return replace(report, findings=(*report.findings, *findings), notes=(*report.notes, *notes))


def outside(unread: Iterable[Gap], lost: Mapping[Name, Span]) -> dict[Name, Span]:
    """What was in a file that can no longer be read may still be there."""
    files = {PurePath(gap.span.path).name for gap in unread}
    return {name: span for name, span in lost.items() if PurePath(span.path).name not in files}
