"""The base's invariants, which a change must keep even where it edits or removes them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from knockon.gating.review import INVARIANT_VIOLATION
from knockon.ir.findings import Report, Undecided
from knockon.ir.formulas import Invariant
from knockon.ir.source import Span

_WORST_LAST = ("holds", "unknown", "violated")


def _meaning(invariant: Invariant) -> Invariant:
    return replace(invariant, name="", span=Span())


def say_the_same(ours: Sequence[Invariant], theirs: Sequence[Invariant]) -> bool:
    return all(
        _meaning(each) in map(_meaning, others) for some, others in ((ours, theirs), (theirs, ours)) for each in some
    )


def standing_names(standing: Sequence[Invariant], today: Sequence[Invariant]) -> dict[str, str]:
    """What the report calls each: today's name for the same statement, and never today's name for another."""
    names = {}
    for each in standing:
        same = [other.name for other in today if _meaning(other) == _meaning(each)]
        if same:
            names[each.name] = each.name if each.name in same else same[0]
        elif any(other.name == each.name for other in today):
            names[each.name] = f"{each.name} (as at the base)"
    return names


def edits_not_applied(standing: Sequence[Invariant], today: Sequence[Invariant]) -> Iterator[str]:
    for each in standing:
        if _meaning(each) not in map(_meaning, today):
            is_edited = any(other.name == each.name for other in today)
            yield f'{"Replacing" if is_edited else "Removing"} the invariant "{each.name}"'


def unstatable(name: str) -> Undecided:
    reason = "it no longer fits the tables; edit or remove it in a change of its own, before the tables change"
    return Undecided(f'Does the base\'s invariant "{name}" hold?', reason, INVARIANT_VIOLATION, is_unfinished=True)


def worse_of(today: Report, standing: Report) -> Report:
    """One comparison under today's invariants, and one under the base's.

    They cannot be asked together: each invariant is assumed of the starting state, so a new one weakens the rest.
    """
    found = {finding.fingerprint for finding in today.findings}
    further = tuple(finding for finding in standing.findings if finding.fingerprint not in found)
    results = {result.name: result for result in today.invariants}
    for result in standing.invariants:
        known = results.get(result.name)
        if known is None or _WORST_LAST.index(result.verdict) >= _WORST_LAST.index(known.verdict):
            results[result.name] = result
    return replace(
        today,
        findings=today.findings + further,
        invariants=tuple(results.values()),
        undecided=today.undecided + tuple(each for each in standing.undecided if each not in today.undecided),
        coverage=replace(today.coverage, gaps=today.coverage.gaps + standing.coverage.gaps),
        questions=today.questions + standing.questions,
    )
