"""Active rules that can never fire."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from knockon.analysis.footprints import Footprint
from knockon.checks.questions import slices, wording
from knockon.checks.questions.aborts import abort_place
from knockon.checks.questions.inquiry import SPENT, Answers, Inquiry
from knockon.ir.actions import Action
from knockon.ir.findings import Finding, Place, Severity, Undecided, Verdict
from knockon.ir.rules import Operation, Phase, Rule, RuleKind
from knockon.ir.schema import FieldType, Origin
from knockon.servicenow.assumptions import describe
from knockon.servicenow.order import position
from knockon.solver.execution.actions import Performed, Root
from knockon.solver.execution.cascade import USUAL_LIMITS, Execution
from knockon.solver.logic.terms import FALSE, TRUE, Term, and_, or_
from knockon.solver.plans import Plan, full_plan
from knockon.solver.problem import Problem

CODE = "dead-rule"
_EXEMPT = (RuleKind.DICTIONARY, RuleKind.BASE_BEHAVIOUR, RuleKind.ACL)


def could_be_dead(rule: Rule) -> bool:
    return rule.trigger.phase <= Phase.ASYNC and rule.kind not in _EXEMPT and not rule.step


def ask_dead_rules(inquiry: Inquiry, table: str, sys_ids: Sequence[str]) -> Answers:
    """The state plays no part: a rule is dead only if no record at all can fire it."""
    rules = [inquiry.program.by_id[sys_id] for sys_id in sys_ids]
    findings = [_never_triggered(rule) for rule in rules if not (table and rule.trigger.operations)]
    problem, undecided = Problem(inquiry.footprints, limits=replace(USUAL_LIMITS, has_loops=True)), []
    unfired = [rule for rule in rules if table and rule.trigger.operations]
    for operation in Operation:
        root = Root(Action(operation, table), is_exact=True)
        if wanted := [rule for rule in unfired if operation in rule.trigger.operations]:
            execution, _ = problem.run(root, _deciding(inquiry, root, wanted))
            fired = [rule for rule in wanted if _is_possible(problem, _fires(execution, rule), generations=0)]
            unfired = [rule for rule in unfired if rule not in fired]
    for rule in (rule for rule in unfired if not _looks_beyond_the_export(inquiry, rule)):
        if (alone := _can_fire(inquiry, problem, rule, alone=True)) is False:
            findings.append(_contradictory(inquiry, rule))
        elif (in_turn := _can_fire(inquiry, problem, rule, alone=False)) is False:
            findings.append(_pre_empted(inquiry, rule))
        elif in_turn and _is_refused_first(inquiry, problem, rule):
            findings.append(_refused_first(inquiry, rule))
        elif alone is None or in_turn is None:
            undecided.append(Undecided(f"Can {wording.quoted([rule])} ever fire?", SPENT, CODE, (rule.ref,)))
    return Answers(findings, undecided, questions=problem.questions)


def _looks_beyond_the_export(inquiry: Inquiry, rule: Rule) -> bool:
    """Domains are not modelled, and any table may have children that the export does not list."""
    return any(name in ("sys_domain", "sys_class_name") for _, name in inquiry.graph.accesses(rule).reads)


def _is_possible(problem: Problem, goal: Term, generations: int | None = None) -> bool | None:
    return goal is TRUE or (goal is not FALSE and problem.is_possible(goal, generations))


def _fires(execution: Execution, rule: Rule) -> Term:
    return or_(*(run.guard for run in execution.trace.runs if run.rule is rule))


def _deciding(inquiry: Inquiry, root: Root, rules: Sequence[Rule]) -> Plan:
    """The rules of one save that decide whether these fire. Of those that refuse it, the ones that are cheap to run."""
    follows_write = any(not rule.trigger.phase.is_before_write for rule in rules)
    accesses = {rule: inquiry.graph.accesses(rule) for rule in inquiry.own_rules(root)}
    deciding = [
        rule
        for rule, each in accesses.items()
        if not each.aborts or (follows_write and not (each.saves or each.queried or each.opaque))
    ]
    return replace(full_plan(inquiry.footprints, ((rule,) for rule in rules), deciding), skips_scripts=True)


def _roots(inquiry: Inquiry, rule: Rule) -> Iterator[Root]:
    tables = inquiry.schema.family(rule.trigger.table) if rule.trigger.inherited else [rule.trigger.table]
    return (Root(Action(operation, table), True) for table in tables for operation in sorted(rule.trigger.operations))


def _earlier(inquiry: Inquiry, root: Root, rule: Rule) -> list[Rule]:
    ties = inquiry.graph.schedule.save(root.table, root.operation)
    return [other for tie in ties for other in tie if other is not rule and position(other) <= position(rule)]


def _runs(
    inquiry: Inquiry, problem: Problem, rule: Rule, alone: bool, aborts: bool
) -> Iterator[tuple[Execution, Performed]]:
    for root in _roots(inquiry, rule):
        yield problem.run(root, _likeliest(inquiry, root, rule, alone, aborts), order=None, for_proof=True)


def _ahead(inquiry: Inquiry, root: Root, rule: Rule) -> frozenset[Rule]:
    return inquiry.graph.cascade(_earlier(inquiry, root, rule)) & inquiry.reached(root)


def _likeliest(inquiry: Inquiry, root: Root, rule: Rule, alone: bool, aborts: bool) -> frozenset[Rule]:
    earlier = () if alone else _ahead(inquiry, root, rule)
    return inquiry.footprints.slice(earlier, keep=[rule], aborts=aborts, opaque=True)


def _is_refused_first(inquiry: Inquiry, problem: Problem, rule: Rule) -> bool:
    """Whether aborts keep an after rule from firing. A save that is always refused is a finding of its own."""
    return (
        not rule.trigger.phase.is_before_write
        and _can_fire(inquiry, problem, rule, alone=False, aborts=True) is False
        and any(problem.is_possible(performed.done) for _, performed in _runs(inquiry, problem, rule, False, True))
    )


def _can_fire(inquiry: Inquiry, problem: Problem, rule: Rule, alone: bool, aborts: bool = False) -> bool | None:
    """Alone, on any record that the rules can hand it; or in its turn, allowing for whatever is not understood."""

    def fires_in(execution: Execution, performed: Performed, heeds_doubts: bool = True) -> bool | None:
        doubts = (doubt.guard for doubt in problem.open_doubts(execution) if heeds_doubts)
        return _is_possible(problem, and_(performed.guard, or_(_fires(execution, rule), *doubts)))

    for execution, performed in _runs(inquiry, problem, rule, alone, aborts):
        if (possible := fires_in(execution, performed)) is not False:
            return possible
    # Few rules get this far, so only they pay for a run of all that bears on them.
    for root in _roots(inquiry, rule):
        rules = slices.rules_bearing_on(inquiry, _ahead(inquiry, root, rule), Footprint(), [root], [rule])
        if rules != _likeliest(inquiry, root, rule, alone, aborts):
            execution, performed = problem.run(root, rules, order=None, for_proof=True)
            if (possible := fires_in(execution, performed, heeds_doubts=not alone)) is not False:
                return possible
    return False


def _dead(
    rule: Rule,
    reason: str,
    places: Sequence[Place],
    fix: str,
    assumptions: tuple[str, ...] = (),
    severity: Severity = Severity.WARNING,
) -> Finding:
    message = f"{wording.quoted([rule])} is active but {reason}."
    return Finding(
        CODE,
        severity,
        message,
        rule.trigger.table,
        "",
        (rule.ref,),
        tuple(places),
        (),
        fix,
        Verdict.PROVED,
        assumptions,
    )


def _never_triggered(rule: Rule) -> Finding:
    place = Place(rule.span, "", rule.ref)
    if not rule.trigger.table and rule.trigger.operations:
        return _dead(rule, "names no table, so no save runs it", [place], "Choose its table, or deactivate it.")
    if rule.template or rule.aborts:
        reason = "has none of Insert, Update and Delete ticked, so no save runs it"
        return _dead(rule, reason, [place], "Tick the operations that it is meant for, or deactivate it.")
    reason = "has none of Insert, Update and Delete ticked, so only a scheduled job that calls it can run it"
    return _dead(rule, reason, [place], "If no job calls it, tick an operation or deactivate it.", (), Severity.NOTE)


def _conditions(rule: Rule) -> list[Place]:
    when = f"{wording.timing(rule)}, on {' and '.join(sorted(rule.trigger.operations))}"
    spans = [rule.filter_span] if rule.filter.alternatives else []
    spans += [rule.condition.span_at(0)] if rule.condition else []
    return [Place(span, when, rule.ref) for span in spans or [rule.span]]


def _assumptions(inquiry: Inquiry, rule: Rule) -> tuple[str, ...]:
    on_insert = (describe("P31"),) if Operation.INSERT in rule.trigger.operations else ()
    tested = [inquiry.schema.column(rule.trigger.table, term.path[0]).key for term in rule.filter.terms() if term.path]
    return (
        *inquiry.guessed_types(inquiry.graph.accesses(rule).current_reads if rule.condition else tested),
        *on_insert,
    )


def _contradictory(inquiry: Inquiry, rule: Rule) -> Finding:
    reason = f"can never fire: no {' or '.join(sorted(rule.trigger.operations))} meets its conditions"
    fix = "Correct its conditions or its operations, or deactivate it."
    # A field that only looks like a boolean may be a choice whose values are the words true and false.
    columns = (inquiry.schema.column(*key) for key in inquiry.graph.accesses(rule).current_reads)
    is_shaky = rule.condition and any(
        each.origin is Origin.INFERRED and each.type is FieldType.BOOLEAN for each in columns
    )
    severity = Severity.NOTE if is_shaky else Severity.WARNING
    return _dead(rule, reason, _conditions(rule), fix, _assumptions(inquiry, rule), severity)


def _refused_first(inquiry: Inquiry, rule: Rule) -> Finding:
    earlier = dict.fromkeys(other for root in _roots(inquiry, rule) for other in _earlier(inquiry, root, rule))
    refusals = [
        abort_place(other)
        for other in earlier
        if other.trigger.phase.is_before_write and inquiry.graph.accesses(other).aborts
    ]
    reason = "can never fire: every save that meets its conditions is refused before its turn"
    fix = "Correct its conditions or those of the rule that refuses the save, or deactivate it."
    assumptions = (*_assumptions(inquiry, rule), describe("P46"))
    return _dead(rule, reason, [*_conditions(rule), *refusals[:3]], fix, assumptions)


def _pre_empted(inquiry: Inquiry, rule: Rule) -> Finding:
    reads = inquiry.graph.accesses(rule).current_reads
    earlier = dict.fromkeys(other for root in _roots(inquiry, rule) for other in _earlier(inquiry, root, rule))
    writes = [
        Place(write.statement.span, f"{wording.timing(other)}: sets {write.key[1]} first", other.ref)
        for other in earlier
        for write in inquiry.graph.accesses(other).writes
        if write.key in reads
    ]
    reason = "can never fire: the rules before it always leave its conditions false"
    fix = "Run it before those rules, correct its conditions, or deactivate it."
    return _dead(rule, reason, [*_conditions(rule), *writes[:3]], fix, (*_assumptions(inquiry, rule), describe("P17")))
