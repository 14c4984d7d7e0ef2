"""Which actions lead to a state: the shortest sequence, replayed, or a proof that there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knockon.checks.questions import proofs, slices
from knockon.checks.questions.agenda import roots_of
from knockon.checks.questions.inquiry import SPENT, Evidence, Inquiry, establish
from knockon.errors import InputError
from knockon.ir.actions import Action, State, Witness
from knockon.ir.findings import Reachability
from knockon.ir.formulas import Formula
from knockon.ir.outcomes import Outcome
from knockon.ir.program import Program
from knockon.ir.rules import Operation, Rule
from knockon.runtime.workers import run_jobs
from knockon.simulator.invariants.judging import holds
from knockon.solver.execution.actions import Performed, Root, perform
from knockon.solver.execution.cascade import Execution
from knockon.solver.formulas import Evaluator, footprint_of, tables_of
from knockon.solver.logic import terms
from knockon.solver.logic.terms import Sort, Term, and_, const, eq, free, not_, or_
from knockon.solver.problem import Problem

REACHABLE, UNREACHABLE, UNKNOWN = "reachable", "unreachable", "unknown"


@dataclass(frozen=True, slots=True)
class _Walk:
    """Some steps, each of them any one of the allowed actions."""

    execution: Execution
    performed: list[Performed]
    # Every step's action has a row to act on.
    is_taken: Term
    times: list[int]


def reach(program: Program, goal: Formula, actions: Sequence[Action], state: State | None, steps: int) -> Reachability:
    """With no actions, any insert, update or delete is allowed."""
    # As a job, which takes its turn among threads and puts the recursion limit back.
    return run_jobs(_answer, Inquiry(program, state), [(goal, actions, steps)], workers=1)[0]


def _answer(inquiry: Inquiry, question: tuple[Formula, Sequence[Action], int]) -> Reachability:
    try:
        return _reach(inquiry, *question)
    finally:
        terms.forget()


def _reach(inquiry: Inquiry, goal: Formula, actions: Sequence[Action], steps: int) -> Reachability:
    read = footprint_of(inquiry.schema, goal)
    roots = roots_of(inquiry, actions) if actions else _useful_roots(inquiry, goal, steps)
    reached = frozenset(rule for root in roots for rule in inquiry.reached(root))
    problem = Problem(inquiry.footprints, inquiry.state, proofs.limits_for(0, goal))
    rules = slices.rules_bearing_on(inquiry, reached, read, roots)
    unconfirmed = ""
    # In an open state the goal can simply be there from the start, which is no answer.
    for length in range(steps + 1):
        walk = _walk(problem, roots, rules, length, for_proof=False)
        evidence = _search(inquiry, problem, walk, goal, reached)
        if isinstance(evidence, Evidence) and evidence.seen:
            return Reachability(REACHABLE, evidence.seen)
        if evidence is not False and not unconfirmed:
            unconfirmed = evidence.why_unconfirmed if isinstance(evidence, Evidence) else SPENT

    walk = _walk(problem, roots, rules, steps, for_proof=True)
    evaluator = Evaluator(walk.execution.store, walk.times)
    is_met = or_(*(evaluator.truth(goal, state=index) for index in range(1, steps + 1)))
    start = not_(evaluator.truth(goal, state=0))
    reason, _ = proofs.obstacles(inquiry, problem, walk.execution, evaluator, start, is_met)
    if reason or unconfirmed:
        return Reachability(UNKNOWN, reason=reason or unconfirmed)
    assumptions = proofs.assumptions_of(inquiry, walk.execution, (root.table for root in roots))
    if steps > 1:
        assumptions.append("Every step is taken by one user, at one moment and under the same system properties.")
    if any(action.where for action in actions):
        assumptions.append("A step changes one of the rows that a where selects.")
    assumptions += proofs.declarations(inquiry, roots if actions else ())
    return Reachability(
        UNREACHABLE, bounds={"steps": steps, **proofs.bounds_of(problem.limits)}, assumptions=tuple(assumptions)
    )


def _useful_roots(inquiry: Inquiry, goal: Formula, steps: int) -> list[Root]:
    """The actions that can change what the goal reads, or prepare the ground for one that can."""
    wanted, roots = footprint_of(inquiry.schema, goal), list[Root]()
    tables = tables_of(goal)
    for _ in range(steps):
        roots = proofs.roots_affecting(inquiry, wanted, tables)
        rules = inquiry.footprints.slice({rule for root in roots for rule in inquiry.reached(root)}, wanted)
        read = inquiry.footprints.of(rules)
        wanted = replace(wanted, reads=wanted.reads | read.reads, queried=wanted.queried | read.queried)
        tables = sorted(
            {
                *tables,
                *(root.table for root in roots),
                *(table for rule in rules for table in inquiry.graph.accesses(rule).queried),
            }
        )
    return roots


def _walk(problem: Problem, roots: Sequence[Root], rules: frozenset[Rule], length: int, for_proof: bool) -> _Walk:
    execution = problem.execution(rules, None, for_proof)
    performed: list[Performed] = []
    taken, times = [], [0]
    for step in range(length):
        choice = free(("choice", step), Sort.INT)
        options = [perform(execution, root, step, index, eq(choice, const(index))) for index, root in enumerate(roots)]
        performed += options
        taken.append(or_(*(option.guard for option in options)))
        times.append(execution.store.time)
    return _Walk(execution, performed, and_(*taken), times)


def _search(
    inquiry: Inquiry, problem: Problem, walk: _Walk, goal: Formula, reached: frozenset[Rule]
) -> Evidence[Witness] | bool | None:
    evaluator = Evaluator(walk.execution.store, walk.times)
    if len(walk.times) == 1:
        is_closed = all(map(problem.world.is_given, tables_of(goal)))
        start = inquiry.state or State()
        return (
            Evidence(Witness(start, ()), Witness(start, ()))
            if is_closed and holds(goal, inquiry.schema, [start])
            else False
        )

    def judge(witness: Witness) -> tuple[Witness | None, Outcome]:
        history, outcomes = [witness.state], list[Outcome]()
        for action in witness.actions:
            try:
                outcome, after = inquiry.simulator.step(
                    history[-1], _on_real_rows(action, history[0], history[-1], witness)
                )
            except InputError:
                return None, outcomes[-1] if outcomes else Outcome(action)
            history.append(after)
            outcomes.append(outcome)
        is_exact = all(
            change.exact
            for outcome in outcomes
            for change in outcome.changes
            if inquiry.schema.column(change.table, change.field).key in read.reads
        )
        replayed = replace(witness, actions=tuple(outcome.action for outcome in outcomes))
        return replayed if is_exact and holds(goal, inquiry.schema, history) else None, outcomes[-1]

    read = footprint_of(inquiry.schema, goal)
    wanted = and_(walk.is_taken, not_(evaluator.truth(goal, state=0)), evaluator.truth(goal))
    return establish(problem, walk.execution, walk.performed, wanted, reached, judge)


def _on_real_rows(action: Action, start: State, now: State, witness: Witness) -> Action:
    """The solver cannot know the sys_id that a rule's insert will get, so such a row is taken to be the newest."""
    known = {row.get("sys_id") for rows in start.tables.values() for row in rows}
    known.update(each.record for each in witness.actions if each.operation is Operation.INSERT)
    inserted = [row["sys_id"] for row in now.tables.get(action.table, ()) if row["sys_id"] not in known]
    return replace(action, record=inserted[-1]) if inserted and action.record not in known else action
