"""Starts from what a change edits: asks what that can touch, and keeps the answers in which the versions differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from knockon.checks.asking import ask
from knockon.checks.lint import run_lint
from knockon.gating.behaviour import compare_behaviour
from knockon.gating.changes import edit_between
from knockon.gating.coverage import faults_of
from knockon.gating.fingerprints import fingerprinted
from knockon.gating.query_rules import with_query_changes
from knockon.gating.review import INVARIANT_VIOLATION
from knockon.ir.findings import Finding, Report, Undecided, Verdict
from knockon.ir.formulas import Invariant
from knockon.ir.program import Program
from knockon.ir.source import GapKind
from knockon.search.focus import Focus, focus_on
from knockon.search.inquiry import Inquiry
from knockon.search.running import Progress

_REPLAY = Focus(only_replays=True)
_UNPROVED = ("violated", "unknown")
_UNREAD = (GapKind.SYNTAX_ERROR, GapKind.UNREADABLE_SCRIPT, GapKind.LIMIT, GapKind.INTERNAL)


@dataclass(frozen=True)
class Version:
    program: Program
    invariants: Sequence[Invariant] = ()


def compare(base: Version, head: Version, *, deadline: float | None = None, progress: Progress | None = None) -> Report:
    """A report whose findings are the new ones, and those that became graver. They are fingerprinted."""

    def answers(version: Version, focus: Focus, invariants: Sequence[Invariant]) -> Report:
        if not (focus.edited or focus.found or invariants):
            return Report()
        asked = ask(version.program, invariants=invariants, focus=focus, deadline=deadline, progress=progress)
        return replace(asked, findings=fingerprinted(asked.findings))

    inquiry = Inquiry(head.program, None, head.invariants, before := Inquiry(base.program))
    for each in (before, inquiry):
        each.graph.prepare()
    edit = edit_between(before.graph, inquiry.graph)
    focus = focus_on(edit.changed - edit.idly_moved, before, inquiry)
    is_same = not focus.edited and (base.program.schema.tables, base.program.gaps) == (
        head.program.schema.tables,
        head.program.gaps,
    )
    new = answers(head, focus, head.invariants)
    old = new
    if not is_same or list(base.invariants) != list(head.invariants):
        # Most of what the head shows, its witnesses show at the base too. Only the rest takes the solver.
        replayed = answers(base, _looking_for(new.findings, _REPLAY), ()).findings
        rest = _looking_for(_beyond(new.findings, replayed), replace(focus, is_narrow=True))
        old = answers(base, rest, base.invariants)
        old = replace(old, findings=(*old.findings, *_beyond(replayed, old.findings)))
    again = answers(head, _looking_for(_beyond(old.findings, new.findings), _REPLAY), ())

    at_base, now = ({result.name: result.verdict for result in each.invariants} for each in (old, new))
    were_broken = [
        each for each in new.findings if each.code == INVARIANT_VIOLATION and at_base.get(each.subject) in _UNPROVED
    ]
    behaviour = Report() if is_same else compare_behaviour(inquiry, edit, were_broken, deadline, progress)
    behaviour = with_query_changes(behaviour, inquiry, edit, deadline)

    old_lint, linted = fingerprinted(run_lint(base.program, head.program).findings), run_lint(head.program)
    new_lint, faults = fingerprinted(linted.findings), faults_of(linted, new)
    remaining = {finding.fingerprint for finding in (*new_lint, *new.findings, *again.findings)}
    gone = [each for each in (*old_lint, *old.findings) if each.fingerprint not in remaining]
    gone = [each for each in gone if each.code != INVARIANT_VIOLATION or now.get(each.subject) != "violated"]
    unfinished = [each for each in (*old.undecided, *again.undecided) if each.is_unfinished]
    asked = replace(new, undecided=(*new.undecided, *unfinished), coverage=faults)
    doubts = {finding.fingerprint: _doubt(finding, asked, base.program, head.program) for finding in gone}
    open_again = (
        Undecided(f"Is this mended? {each.message}", why, each.code, each.rules)
        for each in gone
        if (why := doubts[each.fingerprint])
    )
    further = _beyond((each for each in new.findings if each not in were_broken), old.findings)
    return Report(
        findings=(*_beyond(new_lint, old_lint), *further, *fingerprinted(behaviour.findings)),
        invariants=tuple(replace(result, at_base=at_base.get(result.name, "")) for result in new.invariants),
        undecided=tuple(dict.fromkeys((*new.undecided, *unfinished, *open_again, *behaviour.undecided))),
        coverage=faults,
        questions=new.questions + behaviour.questions,
        fixed=tuple(finding for finding in gone if not doubts[finding.fingerprint]),
        behaviour_changes=behaviour.behaviour_changes or (),
        changed=tuple(sorted((head.program.by_id.get(key) or base.program.by_id[key]).ref for key in edit.changed)),
    )


def _looking_for(findings: Iterable[Finding], focus: Focus) -> Focus:
    wanted = [finding for finding in findings if finding.code != INVARIANT_VIOLATION]
    found = tuple(frozenset(rule.sys_id for rule in finding.rules) for finding in wanted)
    shown = (each.witness for each in wanted if each.witness and each.verdict is Verdict.CONFIRMED)
    return replace(focus, found=found, witnesses=tuple(shown))


def _beyond(findings: Iterable[Finding], others: Iterable[Finding]) -> list[Finding]:
    """The findings that are not among the others, or are graver than there."""
    gravest = {other.fingerprint: other.severity for other in sorted(others, key=lambda other: -other.severity.rank)}
    return [
        each
        for each in findings
        if each.fingerprint not in gravest or not gravest[each.fingerprint].reaches(each.severity)
    ]


def _doubt(finding: Finding, answers: Report, base: Program, head: Program) -> str:
    """Why a finding that is gone may only be out of sight, if there is a reason."""
    keys = {rule.sys_id for rule in finding.rules}
    if finding.code == INVARIANT_VIOLATION:
        unknown = (each for each in answers.invariants if each.verdict == "unknown" and each.name == finding.subject)
        return next((f"the invariant is now unknown: {each.reason}" for each in unknown), "")
    for question in answers.undecided if finding.verdict else ():
        if question.code in ("", finding.code) and (
            not question.rules or not keys or keys & {rule.sys_id for rule in question.rules}
        ):
            return question.reason
    for gap in answers.coverage.gaps:
        if gap.rule and gap.rule.sys_id in keys:
            return f'"{gap.rule.name}" {gap.reason}'
    unreadable = {gap.span.path for gap in head.gaps if gap.kind is GapKind.UNREADABLE_FILE}
    for rule in finding.rules:
        if rule.sys_id not in head.by_id:
            if unreadable - {gap.span.path for gap in base.gaps}:
                return f'"{rule.name}" may be in a file that can no longer be read'
        elif rule.sys_id in base.by_id:
            known = {gap.reason for gap in base.by_id[rule.sys_id].gaps}
            for gap in head.by_id[rule.sys_id].gaps:
                if gap.reason not in known and (finding.verdict or gap.kind in _UNREAD):
                    return f'"{rule.name}" is no longer fully understood: {gap.reason}'
    return ""
