"""Writes that outlive a refused save (P47)."""

from collections.abc import Iterator, Sequence
from functools import partial

from knockon.analysis.routes import Route
from knockon.checks.questions import intent, wording
from knockon.checks.questions.aborts import abort_place
from knockon.checks.questions.inquiry import SPENT, Answers, Evidence, Inquiry, answers_of, establish
from knockon.checks.questions.replays import causes_of
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.ir.actions import Witness
from knockon.ir.findings import Finding, Place, Severity, Undecided, Verdict
from knockon.ir.outcomes import Change, Outcome
from knockon.ir.rules import Operation, Rule, RuleKind
from knockon.solver.execution.actions import Performed, Root
from knockon.solver.execution.cascade import SEARCH_LIMITS, Execution
from knockon.solver.execution.trace import Run
from knockon.solver.logic import text
from knockon.solver.logic.terms import FALSE, TRUE, Term, and_, not_, or_
from knockon.solver.plans import full_plan
from knockon.solver.problem import Problem

CODE = "write-survives-abort"
_REFUSERS_TRIED = 4


def routes_to_writers(inquiry: Inquiry, root: Root) -> list[Route]:
    """The before rules that save in a save which can be refused. One further down is its own table's to ask about."""
    graph, own = inquiry.graph, inquiry.own_rules(root)

    def is_exposed(rule: Rule) -> bool:
        beside = (other for other in inquiry.reached(root) if other.trigger.phase.is_before_write)
        return (
            rule.kind is RuleKind.BUSINESS_RULE
            and rule.trigger.phase.is_before_write
            and bool(graph.accesses(rule).saves)
            and any(
                graph.accesses(other).aborts and inquiry.schema.overlap(other.trigger.table, rule.trigger.table)
                for other in beside
            )
        )

    routes: dict[Rule, Route] = {rule: (rule,) for rule in own}
    for start in () if root.is_exact else own:
        for rule, ways in inquiry.footprints.routes.starting_at(start).items():
            routes[rule] = min(routes.get(rule, ways[0]), ways[0], key=len)
    return [route for rule, route in routes.items() if is_exposed(rule)]


def ask_survivors(inquiry: Inquiry, roots: Sequence[Root]) -> Answers:
    problem = Problem(inquiry.footprints, inquiry.state, SEARCH_LIMITS)
    found: dict[Rule, Finding] = {}
    undecided: list[Undecided] = []
    for root in roots:
        routes, reached = routes_to_writers(inquiry, root), inquiry.reached(root)
        execution, performed = problem.run(root, full_plan(inquiry.footprints, routes, reached))
        for route in routes:
            if (writer := route[-1]) in found and found[writer].verdict is Verdict.CONFIRMED:
                continue
            problem.renew_allowance()
            goals = _refusals_after(execution, performed, route)
            for refuser in problem.possible_among(list(goals), goals.__getitem__, _REFUSERS_TRIED):
                judge = partial(_judge, inquiry, writer, refuser)
                evidence = establish(problem, execution, [performed], goals[refuser], reached, judge)
                if evidence is None:
                    question = f"Can a write by {wording.quoted([writer])} outlive a refused save?"
                    undecided.append(Undecided(question, SPENT, CODE, (writer.ref, refuser.ref)))
                elif isinstance(evidence, Evidence) and (evidence.seen or writer not in found):
                    found[writer] = _finding(inquiry, writer, refuser, evidence)
                    if evidence.seen:
                        break
    return answers_of(problem, CODE, found.values(), undecided)


def _refusals_after(execution: Execution, performed: Performed, route: Route) -> dict[Rule, Term]:
    """For each rule, when it refuses a save in which the route's last rule changes another row."""
    goals: dict[Rule, Term] = {}
    for run in (run for run in execution.trace.runs if run.route == route):
        written = and_(or_(*_side_writes(execution, run)), TRUE if run.cause else not_(performed.done))
        for refusing, guard in execution.trace.aborts:
            if refusing.occasion is run.occasion and refusing.rule.trigger.phase.is_before_write:
                goals[refusing.rule] = or_(goals.get(refusing.rule, FALSE), and_(written, guard))
    return goals


def _side_writes(execution: Execution, run: Run) -> Iterator[Term]:
    for entry, cause in execution.trace.saves:
        if cause and run in cause.chain() and entry.table not in BOOKKEEPING_TABLES:
            is_update = entry.operation is Operation.UPDATE
            changes = or_(*(entry.sets(name)[0] for name in entry.fields)) if is_update else TRUE
            yield and_(entry.guard, changes, not_(text.same(entry.row, run.row)))


def _judge(inquiry: Inquiry, writer: Rule, refuser: Rule, witness: Witness) -> tuple[Change | None, Outcome]:
    outcome = inquiry.replay(witness)
    return next(_surviving(outcome, writer, refuser), None), outcome


def _surviving(outcome: Outcome, writer: Rule, refuser: Rule) -> Iterator[Change]:
    if any(gap.rule == refuser.ref for gap in outcome.gaps):
        return
    # A save is known by its row, and by the run of a rule that made it.
    refused = {(refusal.sys_id, refusal.cause) for refusal in outcome.refusals}
    refused &= {(firing.sys_id, firing.cause) for firing in outcome.fired if firing.rule == refuser.ref}
    for change in outcome.changes:
        chain = [] if change.firing is None else causes_of(outcome, outcome.fired[change.firing])
        if any(
            each.rule == writer.ref and (each.sys_id, each.cause) in refused and each.sys_id != change.sys_id
            for each in chain
        ):
            yield change


def _finding(inquiry: Inquiry, writer: Rule, refuser: Rule, evidence: Evidence[Change]) -> Finding:
    saves = [save for save in inquiry.graph.accesses(writer).saves if not save.on_current] or inquiry.graph.accesses(
        writer
    ).saves
    seen = [save for save in saves if evidence.seen and inquiry.schema.overlap(save.table, evidence.seen.table)]
    save = (seen or saves)[0]
    table = max(writer.trigger.table, refuser.trigger.table, key=lambda name: len(inquiry.schema.chain(name)))
    who = "it then" if refuser is writer else wording.quoted([refuser])
    finding = Finding(
        CODE,
        Severity.WARNING,
        f"{wording.quoted([writer])} writes to {save.table} before the save, "
        f"and that write stays when {who} refuses the save.",
        table,
        rules=tuple(dict.fromkeys((writer.ref, refuser.ref))),
        places=(
            Place(save.span, f"{wording.timing(writer)}: writes to {save.table}", writer.ref),
            abort_place(refuser),
        ),
        details=("The platform rolls nothing back when a save is aborted.",),
        fix="Move the write to an after rule, which runs only when the save has gone through.",
    )
    is_reused = evidence.seen and _is_found_next_time(inquiry, evidence.witness, writer, refuser)
    return intent.excused(
        evidence.graded(finding),
        "it only adds a row that the next try finds and uses" if is_reused else "",
        intent.needs_a_named_record((writer, refuser)),
    )


def _is_found_next_time(inquiry: Inquiry, witness: Witness, writer: Rule, refuser: Rule) -> bool:
    first, after = inquiry.simulator.step(witness.state, witness.actions[0])
    second = inquiry.simulator.step(after, witness.actions[0])[0]
    only_adds = all(change.sys_id in first.inserted for change in _surviving(first, writer, refuser))
    return only_adds and bool(second.refusals) and not any(_surviving(second, writer, refuser))
