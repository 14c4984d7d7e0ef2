"""Saves that are always refused."""

from collections.abc import Sequence
from dataclasses import replace

from knockon.analysis.footprints import Footprint
from knockon.checks.questions import slices, wording
from knockon.checks.questions.inquiry import SPENT, Answers, Inquiry, gap_clause
from knockon.ir.actions import Action
from knockon.ir.findings import Finding, Place, Severity, Undecided, Verdict
from knockon.ir.rules import Operation, Rule
from knockon.ir.statements import Abort, flatten
from knockon.solver.execution.actions import Performed, Root
from knockon.solver.execution.cascade import USUAL_LIMITS, Execution
from knockon.solver.logic.terms import FALSE, Term, and_, not_, or_
from knockon.solver.problem import Problem

CODE = "always-aborts"


def before_rules(inquiry: Inquiry, root: Root) -> list[Rule]:
    ties, reached = inquiry.graph.schedule.save(root.table, root.operation), inquiry.reached(root)
    return [rule for tie in ties for rule in tie if rule.trigger.phase.is_before_write and rule in reached]


def abort_place(rule: Rule) -> Place:
    spans = (part.span for part in flatten(rule.code.body) if isinstance(part, Abort))
    label = "has Abort action ticked" if rule.aborts else "refuses the save"
    return Place(next(spans, rule.span), f"{wording.timing(rule)}: {label}", rule.ref)


def _own_aborts(execution: Execution) -> dict[Rule, Term]:
    found: dict[Rule, Term] = {}
    for run, guard in execution.trace.aborts:
        if run.cause is None and run.rule.trigger.phase.is_before_write and guard is not FALSE:
            found[run.rule] = or_(found.get(run.rule, FALSE), guard)
    return found


def ask_aborts(inquiry: Inquiry, roots: Sequence[Root]) -> Answers:
    problem, undecided = Problem(inquiry.footprints, limits=replace(USUAL_LIMITS, has_loops=True)), []
    refused: dict[tuple[tuple[Rule, ...], str], list[Operation]] = {}
    for root in (Root(Action(each.operation, each.table), True) for each in roots):
        before = before_rules(inquiry, root)
        if problem.is_possible(problem.run(root, inquiry.footprints.slice(before, saved=[root.table]))[1].done):
            continue
        candidates = inquiry.graph.cascade(before) & inquiry.reached(root)
        bearing = slices.rules_bearing_on(inquiry, candidates, Footprint(), [root])
        execution, performed = problem.run(root, bearing, None, for_proof=True)
        if (possible := problem.is_possible(performed.done)) is None:
            undecided.append(Undecided(f"Can {wording.naming(root)} go through?", SPENT, CODE))
        elif not possible and (rules := _refusing(problem, execution, performed)):
            doubts = (
                each.gap for each in problem.open_doubts(execution) if problem.is_possible(each.guard) is not False
            )
            refused.setdefault((rules, next(map(gap_clause, doubts), "")), []).append(root.operation)
    findings = [_always_finding(inquiry, *key, operations) for key, operations in refused.items()]
    return Answers(findings, undecided, questions=problem.questions)


def _refusing(problem: Problem, execution: Execution, performed: Performed) -> tuple[Rule, ...]:
    """A smallest set of rules that between them refuse every save."""
    aborts = _own_aborts(execution)
    for rule in reversed(list(aborts)):
        rest = {other: guard for other, guard in aborts.items() if other is not rule}
        if rest and problem.is_possible(and_(performed.guard, not_(or_(*rest.values())))) is False:
            aborts = rest
    return tuple(aborts)


def _always_finding(inquiry: Inquiry, rules: tuple[Rule, ...], doubt: str, operations: list[Operation]) -> Finding:
    table = max((rule.trigger.table for rule in rules), key=lambda name: len(inquiry.schema.chain(name)))
    refused = wording.listed(sorted(operations, key=list(Operation).index))
    details = [f"It is only possible: {doubt}, which could let a save through."] if doubt else []
    if any(rule.aborts and rule.script and rule.code.remarks for rule in rules):
        details.insert(0, "With Abort action ticked, a rule's script does not run, so no test in it applies.")
    return Finding(
        CODE,
        Severity.WARNING,
        f"Every {refused} of {table} is refused, by {wording.quoted(rules)}.",
        table,
        rules=tuple(rule.ref for rule in rules),
        places=tuple(map(abort_place, rules)),
        details=tuple(details),
        fix="Give the rule a condition that says which saves to refuse. If none is meant to go through, use an ACL.",
        verdict=Verdict.POSSIBLE if doubt else Verdict.PROVED,
    )
