"""Finds `older-version`, and the order that would avoid it."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from knockon.checks.release.older_version import CHECK
from knockon.ir.findings import Finding, Place
from knockon.releases.findings import titled
from knockon.releases.replay import Commit, Copy, dates_of, what_differs
from knockon.releases.sets import ShippedSet
from knockon.uses.columns import table_of


def _rivals(commit: Commit) -> Iterator[tuple[Copy, tuple[int, int]]]:
    """The earlier copies that say something else, each with this one's date and its own."""
    for other in commit.earlier:
        if (dates := dates_of(commit.copy, other)) and what_differs(commit.copy.entry, other.entry):
            yield other, dates


def oldest_first(commits: Iterable[Commit]) -> Iterator[tuple[ShippedSet, ShippedSet]]:
    """Pairs of sets that hold one record, the one with the older copy first."""
    for commit in commits:
        for other, (ours, theirs) in _rivals(commit):
            if commit.copy.source and other.source:
                yield (commit.copy.source, other.source) if ours < theirs else (other.source, commit.copy.source)


def older_versions(shipped: ShippedSet, commits: Iterable[Commit]) -> Iterator[Finding]:
    for commit in commits:
        newer = [
            (other, dates)
            for other, dates in _rivals(commit)
            if dates[0] < dates[1] and not (other.source and other.source.step == shipped.step)
        ]
        if newer:
            yield _finding(shipped, commit.copy, *max(newer, key=lambda each: each[1][1]))


def _finding(shipped: ShippedSet, older: Copy, newer: Copy, dates: tuple[int, int]) -> Finding:
    entry = older.entry
    ours, theirs = (f"{datetime.fromtimestamp(date // 1000, UTC):%Y-%m-%d %H:%M:%S}" for date in dates)
    where = f'"{newer.source.name}"' if newer.source else "the base"
    title = titled(entry.main.table, entry.name)
    verb = "delete" if entry.deletes else "bring back" if newer.entry.deletes else "put an older version over"
    differing = ", ".join(what_differs(entry, newer.entry))
    edit = "deletion" if newer.entry.deletes else "edit"
    order = f'Commit "{shipped.name}" before {where}, or take' if newer.source else "Take"
    return Finding(
        CHECK.code,
        CHECK.severity,
        f'The set "{shipped.name}" would {verb} the {title}, undoing a later {edit} in {where}.',
        table=table_of(entry.main),
        rules=(entry.ref,),
        places=(Place(entry.span, f"of {ours}", entry.ref), Place(newer.entry.span, f"of {theirs}, in {where}")),
        details=(f"The two differ in {differing}.",),
        fix=f'{order} the record out of "{shipped.name}".',
        subject=shipped.name,
    )
