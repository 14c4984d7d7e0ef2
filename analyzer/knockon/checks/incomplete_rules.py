"""Takes back the certainty of results that rest on a column which a list of rules lacks."""

from dataclasses import replace

from knockon.ir.findings import Finding, InvariantResult, Report, Severity, Verdict
from knockon.ir.program import Program
from knockon.ir.rule_columns import GUARD_COLUMNS, RuleColumn
from knockon.ir.rules import Operation, Rule

_VIOLATION = "invariant-violation"
# These say that no rule does something, which any rule of the table might.
_ABOUT_ALL_RULES = (_VIOLATION, "dead-rule")
_OPERATIONS = {
    Operation.INSERT: RuleColumn.INSERT,
    Operation.UPDATE: RuleColumn.UPDATE,
    Operation.DELETE: RuleColumn.DELETE,
}
_ORDER_AND_EFFECTS = (RuleColumn.ORDER, RuleColumn.TEMPLATE, RuleColumn.ABORT, RuleColumn.SCRIPT)
_NO_ROLES = "No rule has Role conditions, which its list does not give."


def doubting_missing_columns(report: Report, program: Program) -> Report:
    rules = [rule for rule in program.rules if rule.missing_columns]
    if not rules:
        return report
    doubts = [(finding, _doubt(finding, rules, program)) for finding in report.findings]
    by_invariant = {finding.subject: doubt for finding, doubt in doubts if finding.code == _VIOLATION}
    lacks_roles = any(RuleColumn.ROLES in rule.missing_columns for rule in rules)

    def judged(result: InvariantResult) -> InvariantResult:
        if doubt := by_invariant.get(result.name):
            return replace(result, verdict="unknown", reason=doubt)
        is_assumed = lacks_roles and result.verdict == "holds"
        return replace(result, assumptions=(*result.assumptions, _NO_ROLES)) if is_assumed else result

    findings = tuple(_only_possible(finding, doubt) if doubt else finding for finding, doubt in doubts)
    return replace(report, findings=findings, invariants=tuple(map(judged, report.invariants)))


def _doubt(finding: Finding, rules: list[Rule], program: Program) -> str:
    for rule in rules if finding.verdict in (Verdict.CONFIRMED, Verdict.PROVED) else ():
        needed = _columns_behind(finding, rule, program)
        if missing := [column for column in rule.missing_columns if column in needed]:
            return f'the list that holds "{rule.name}" does not give its {", ".join(missing)}'
    return ""


def _columns_behind(finding: Finding, rule: Rule, program: Program) -> set[RuleColumn]:
    is_named, columns = rule.ref in finding.rules, set[RuleColumn]()
    if is_named and finding.verdict is Verdict.CONFIRMED:
        columns |= GUARD_COLUMNS
    if is_named and len(finding.rules) > 1:
        columns.add(RuleColumn.ORDER)
    if finding.code in _ABOUT_ALL_RULES:
        actions = finding.witness.actions if finding.witness else ()
        tables = {finding.table, *(action.table for action in actions)}
        if is_named or any(program.schema.overlap(table, rule.trigger.table) for table in tables):
            columns.update(_ORDER_AND_EFFECTS)
            columns.update(_OPERATIONS[each] for each in [action.operation for action in actions] or _OPERATIONS)
    return columns


def _only_possible(finding: Finding, doubt: str) -> Finding:
    severity = Severity.WARNING if finding.severity is Severity.ERROR else Severity.NOTE
    details = (*finding.details, f"It is only possible: {doubt}.")
    return replace(finding, verdict=Verdict.POSSIBLE, severity=severity, details=details)
