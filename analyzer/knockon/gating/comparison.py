"""Asks the same questions of two versions, and keeps the answers that differ."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from knockon.analysis.graph.dependencies import Graph, graph_of
from knockon.checks.lint import run_lint
from knockon.checks.questions import ask
from knockon.gating.behaviour import behaviour_changes
from knockon.gating.changes import changed_rules, surroundings
from knockon.gating.coverage import faults_of
from knockon.gating.fingerprints import fingerprinted
from knockon.gating.review import INVARIANT_VIOLATION
from knockon.ir.findings import Finding, Report, Undecided
from knockon.ir.formulas import Invariant
from knockon.ir.program import Program
from knockon.ir.source import GapKind

_UNREAD = (GapKind.SYNTAX_ERROR, GapKind.UNREADABLE_SCRIPT, GapKind.LIMIT, GapKind.INTERNAL)


@dataclass(frozen=True)
class Version:
    program: Program
    invariants: Sequence[Invariant] = ()

    @cached_property
    def graph(self) -> Graph:
        graph = graph_of(self.program)
        graph.prepare()
        return graph


def compare(base: Version, head: Version, *, progress: Callable[[int, int], None] | None = None) -> Report:
    """A report whose findings are the new ones, and those that became graver. They are fingerprinted."""

    def answers(version: Version, scope: frozenset[str], invariants: Sequence[Invariant]) -> Report:
        if not scope and not invariants:
            return Report()
        asked = ask(version.program, invariants=invariants, only_rules=scope, progress=progress)
        return replace(asked, findings=fingerprinted(asked.findings))

    def widened(version: Version, report: Report, other: Report) -> Report:
        """Looks again for what only the other version shows: here it may take a save that the change misses."""
        missing = (
            finding for finding in _beyond(other.findings, report.findings) if finding.code != INVARIANT_VIOLATION
        )
        more = frozenset(rule.sys_id for finding in missing for rule in finding.rules) - scope
        extra = answers(version, more, ())
        return replace(report, findings=report.findings + extra.findings, undecided=report.undecided + extra.undecided)

    changed = changed_rules(base.graph, head.graph)
    scope = surroundings(base.graph, head.graph, changed)
    old, new = answers(base, scope, base.invariants), answers(head, scope, head.invariants)
    all_old, all_new = widened(base, old, new), widened(head, new, old)
    old_lint, linted = fingerprinted(run_lint(base.program).findings), run_lint(head.program)
    new_lint, faults = fingerprinted(linted.findings), faults_of(linted, new)

    remaining = {finding.fingerprint for finding in (*new_lint, *all_new.findings)}
    gone = [finding for finding in (*old_lint, *old.findings) if finding.fingerprint not in remaining]
    doubts = {
        finding.fingerprint: _doubt(finding, replace(all_new, coverage=faults), base.program, head.program)
        for finding in gone
    }
    open_again = (
        Undecided(f"Is this mended? {each.message}", why, each.code, each.rules)
        for each in gone
        if (why := doubts[each.fingerprint])
    )
    is_same = not changed and base.program.schema.tables == head.program.schema.tables
    differences, unsettled = (
        ([], []) if is_same else behaviour_changes(base.program, head.program, changed, progress=progress)
    )
    at_base = {result.name: result.verdict for result in old.invariants}
    return Report(
        findings=(*_beyond(new_lint, old_lint), *_beyond(new.findings, all_old.findings)),
        invariants=tuple(replace(result, at_base=at_base.get(result.name, "")) for result in new.invariants),
        undecided=(*new.undecided, *open_again, *unsettled),
        coverage=faults,
        questions=new.questions,
        fixed=tuple(finding for finding in gone if not doubts[finding.fingerprint]),
        behaviour_changes=tuple(differences),
        changed=tuple(sorted((head.program.by_id.get(key) or base.program.by_id[key]).ref for key in changed)),
    )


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
