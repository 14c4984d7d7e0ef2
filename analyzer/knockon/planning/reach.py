"""Which actions lead to a state: the shortest sequence, replayed, or a proof that there is none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knockon.ir.actions import Action, State, Witness
from knockon.ir.findings import Reachability, Undecided
from knockon.ir.formulas import Formula
from knockon.ir.program import Program
from knockon.search import proofs
from knockon.search.claim import Claim, Confirmed, Goal, Impossible, Inconclusive, Way
from knockon.search.decide import Search
from knockon.search.inquiry import Inquiry
from knockon.search.jobs import Job
from knockon.search.replay import Replay
from knockon.search.running import run
from knockon.search.scopes import Scope, Stage, Variant, bearing_on
from knockon.simulator.invariants.judging import holds
from knockon.solver.execution.actions import Root
from knockon.solver.formulas import Evaluator, footprint_of, tables_of
from knockon.solver.logic.terms import and_, not_, or_
from knockon.solver.problem import Attempt, followed

REACHABLE, UNREACHABLE, UNKNOWN = "reachable", "unreachable", "unknown"


def reach(
    program: Program,
    goal: Formula,
    actions: Sequence[Action],
    state: State | None,
    steps: int,
    deadline: float | None = None,
) -> Reachability:
    """With no actions, any insert, update or delete is allowed."""
    question, budget = Undecided("Can the goal be reached?", ""), proofs.budget_for(0, goal)
    job = Job(_ask, (goal, actions, steps), question, (), budget, is_kept=False)
    (result,) = run(Inquiry(program, state), [job], deadline)[0].results
    return result if isinstance(result, Reachability) else Reachability(UNKNOWN, reason=result.reason)


def _ask(search: Search, goal: Formula, actions: Sequence[Action], steps: int) -> Iterator[Reachability]:
    inquiry, start = search.inquiry, search.inquiry.state or State()
    roots = tuple(inquiry.roots_of(actions) if actions else _useful_roots(inquiry, goal, steps))
    # In an open state the goal can simply be there from the start, which is no answer.
    if all(map(search.problem.world.is_given, tables_of(goal))) and holds(goal, inquiry.schema, [start]):
        yield Reachability(REACHABLE, Witness(start, ()))
        return
    reached = frozenset(rule for root in roots for rule in inquiry.reached(root))
    rules = bearing_on(inquiry, roots, reached, footprint_of(inquiry.schema, goal))
    variant, is_dear = Variant(inquiry, rules, None), len(rules) > search.budget.many_rules
    decision: Impossible | Inconclusive = Impossible()
    for length in range(1, steps + 1):
        stages = [Stage((variant,), refutes=length < steps, is_dear=is_dear)]
        stages += [Stage((variant,), for_proof=True)] if length == steps else []
        scope = Scope(roots, rules, stages.copy, length, formulas=(goal,))
        search.renew()
        if isinstance(answer := search.decide(Reaches(inquiry, scope, goal, length == steps)), Confirmed):
            yield Reachability(REACHABLE, answer.seen)
            return
        decision = answer
    if isinstance(decision, Inconclusive):
        yield Reachability(UNKNOWN, reason=decision.reason)
        return
    assumptions = list(decision.assumptions)
    if steps > 1:
        assumptions.append("Every step is taken by one user, at one moment and under the same system properties.")
    if any(action.where for action in actions):
        assumptions.append("A step changes one of the rows that a where selects.")
    assumptions += proofs.declarations(inquiry, roots if actions else ())
    bounds = {"steps": steps, **proofs.bounds_of(search.budget)}
    yield Reachability(UNREACHABLE, bounds=bounds, assumptions=tuple(assumptions))


@dataclass(eq=False)
class Reaches(Claim[Witness]):
    inquiry: Inquiry
    scope: Scope
    wanted: Formula
    prints_a_proof: bool

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        (attempt,), wanted = attempts, self.wanted
        evaluator = Evaluator(attempt.execution.store, attempt.times)
        if not attempt.execution.for_proof:
            return Goal([Way(evaluator.truth(wanted))], and_(attempt.is_taken, not_(evaluator.truth(wanted, state=0))))
        is_met = or_(*(evaluator.truth(wanted, state=index) for index in range(1, len(attempt.times))))
        start = not_(evaluator.truth(wanted, state=0))
        return Goal([Way(is_met)], and_(start, followed(attempt.execution, evaluator.subjects)))

    def can_start(self, state: State) -> bool:
        return not holds(self.wanted, self.inquiry.schema, [state])

    def shows(self, replay: Replay) -> Witness | None:
        schema, read = self.inquiry.schema, footprint_of(self.inquiry.schema, self.wanted).reads
        for length, outcome in enumerate(replay.outcomes if self.can_start(replay.witness.state) else (), 1):
            if any(not each.exact and schema.column(each.table, each.field).key in read for each in outcome.changes):
                return None
            if holds(self.wanted, schema, replay.history[: length + 1]):
                return replace(replay.witness, actions=tuple(each.action for each in replay.outcomes[:length]))
        return None


def _useful_roots(inquiry: Inquiry, goal: Formula, steps: int) -> list[Root]:
    """The actions that can change what the goal reads, or prepare the ground for one that can."""
    wanted, roots, tables = footprint_of(inquiry.schema, goal), list[Root](), set(tables_of(goal))
    for _ in range(steps):
        roots = proofs.roots_affecting(inquiry, wanted, tables)
        rules = inquiry.footprints.slice({rule for root in roots for rule in inquiry.reached(root)}, wanted)
        read = inquiry.footprints.of(rules)
        wanted = replace(wanted, reads=wanted.reads | read.reads, queried=wanted.queried | read.queried)
        tables.update((root.table for root in roots), *(inquiry.graph.accesses(rule).queried for rule in rules))
    return roots
