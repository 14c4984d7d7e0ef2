"""What a gate lets pass because someone accepted it, so that a reviewer sees it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from knockon.checks.asking import ask
from knockon.checks.lint import run_lint
from knockon.gating.baseline import Accepted
from knockon.gating.comparison import Version
from knockon.gating.fingerprints import fingerprinted
from knockon.gating.review import Review
from knockon.gating.suppressions import Waiver
from knockon.ir.findings import Acceptance, Finding
from knockon.ir.settings import Suppression
from knockon.ir.source import Span
from knockon.search.focus import focus_on
from knockon.search.inquiry import Inquiry


def suppressions_shown(
    head: Version, review: Review, held: Sequence[Finding], earlier: Sequence[Waiver], deadline: float | None
) -> Iterator[Acceptance]:
    """Each new suppression with all that it hides, and each old one that hides a new finding, which is in `held`."""
    known = {_reach(waiver) for waiver in earlier}
    new = [waiver for waiver in review.waivers if waiver.is_whole and _reach(waiver) not in known]
    present = {each.fingerprint: each for each in (*_findings_for(head, review, new, deadline), *held)}
    for waiver in review.waivers:
        hides = tuple(filter(waiver.covers, present.values() if waiver in new else held))
        if hides or waiver in new:
            yield Acceptance(_subject(waiver), waiver.terms.reason, waiver.place.span, waiver in new, hides)


def baseline_shown(
    path: str, entries: Mapping[str, Accepted], held: Sequence[Finding], earlier: Mapping[str, Accepted]
) -> Iterator[Acceptance]:
    """The entries that are new or graver, and the old ones that hide a new finding."""
    hidden = {finding.fingerprint: finding for finding in held}
    shown: dict[bool, list[Finding]] = {True: [], False: []}
    for mark, entry in entries.items():
        is_new = mark not in earlier or not earlier[mark].severity.reaches(entry.severity)
        if is_new or mark in hidden:
            listed = Finding(entry.code, entry.severity, entry.message, fingerprint=mark)
            shown[is_new].append(hidden.get(mark, listed))
    for is_new, hides in shown.items():
        if hides:
            subject = "baseline entries" if hides[1:] else "baseline entry"
            yield Acceptance(subject, "", Span(path), is_new, tuple(hides))


def _reach(waiver: Waiver) -> Suppression:
    return replace(waiver.terms, reason="")


def _subject(waiver: Waiver) -> str:
    terms, holder = waiver.terms, waiver.place.rule
    rule = holder.name if holder else terms.rule
    what = " ".join(filter(None, (terms.code, terms.fingerprint))) or "every finding"
    return f'suppression of {what} for "{rule}"' if rule else f"suppression of {what}"


def _findings_for(head: Version, review: Review, waivers: Sequence[Waiver], deadline: float | None) -> list[Finding]:
    """A comparison gives only the new findings, and these suppressions may be for old ones."""
    if not waivers:
        return []
    found = run_lint(head.program).findings
    if rules := {waiver.terms.rule for waiver in waivers if waiver.terms.code not in review.lint_codes}:
        named = frozenset(rule.sys_id for rule in head.program.rules if rules & {rule.name, rule.process, rule.sys_id})
        focus = None if "" in rules else focus_on(named, Inquiry(head.program))
        found += ask(head.program, invariants=head.invariants, focus=focus, deadline=deadline).findings
    return review.graded(fingerprinted(found))
