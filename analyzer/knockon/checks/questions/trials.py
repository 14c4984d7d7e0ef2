"""Runs two tied rules in both orders, in the solver and then in the simulator."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from knockon.analysis.routes import Route
from knockon.checks.questions.inquiry import Evidence, Inquiry, Seen, establish
from knockon.checks.questions.meetings import Pair
from knockon.ir.actions import Witness
from knockon.ir.outcomes import Outcome
from knockon.ir.rules import Rule
from knockon.servicenow.order import position, tie_key
from knockon.solver.execution.actions import Performed, Root
from knockon.solver.execution.cascade import Execution
from knockon.solver.logic.terms import Term, and_, or_
from knockon.solver.plans import Plan
from knockon.solver.problem import Problem

Order = tuple[str, ...]
Reverse = Callable[[], Outcome]


@dataclass(frozen=True, slots=True)
class Trial:
    """The pair in both orders, among some of the other rules."""

    root: Root
    # What runs ahead of the pair: in the solver's run, and then in each further way to replay its witness.
    aheads: tuple[Order, ...]
    attempts: tuple[tuple[Execution, Performed], tuple[Execution, Performed]]
    # The two cascades both get as far as where they meet.
    meets: Term
    is_lean: bool


class PairTrials:
    def __init__(self, inquiry: Inquiry, problem: Problem, pair: Pair) -> None:
        self._inquiry, self._problem, self._pair = inquiry, problem, pair
        self._outcomes: dict[Order, list[tuple[Witness, Outcome]]] = {}

    def aheads(self, rules: Iterable[Rule]) -> tuple[Order, ...]:
        """What runs ahead of the pair, for two places in its tie: where the rest are least in its way, and last."""
        footprints, pair = self._inquiry.footprints, self._pair
        rivals = [rule for rule in rules if position(rule) == position(pair[0]) and rule not in pair]
        both = footprints.of(pair)
        apart = (rule for rule in rivals if not (footprints.own(rule).feeds(both) or both.feeds(footprints.own(rule))))
        return tuple(dict.fromkeys((_order_of(apart), _order_of(rivals))))

    def _order(self, ahead: Order, index: int) -> Order:
        return (*ahead, self._pair[index].sys_id, self._pair[1 - index].sys_id)

    def run(self, root: Root, plan: Plan, sides: list[list[Route]], aheads: tuple[Order, ...]) -> Trial:
        one, other = (self._problem.run(root, plan, self._order(aheads[0], index)) for index in (0, 1))
        # A witness must settle every input that either order reads.
        one[1].open_values = other[1].open_values = one[1].open_values | other[1].open_values
        meets = and_(*(or_(one[0].trace.reaches(side), other[0].trace.reaches(side)) for side in sides))
        return Trial(root, aheads, (one, other), meets, plan.is_lean)

    def _replay(self, witness: Witness, order: Order) -> Outcome:
        """One witness often serves several of a pair's questions."""
        known = self._outcomes.setdefault(order, [])
        if (outcome := next((outcome for replayed, outcome in known if replayed == witness), None)) is None:
            known.append((witness, outcome := self._inquiry.replay(witness, order)))
        return outcome

    def establish(
        self, trial: Trial, index: int, goal: Term, shows: Callable[[Witness, Outcome, Reverse], Seen | None]
    ) -> Evidence[Seen] | bool | None:
        """`shows` is given the outcome of the order at `index`, and a way to get that of the other."""
        inquiry, (execution, performed) = self._inquiry, trial.attempts[index]
        shown_in: list[Order] = []

        def judge(witness: Witness) -> tuple[Seen | None, Outcome]:
            for ahead in trial.aheads:
                taken = self._replay(witness, order := self._order(ahead, index))
                reverse = partial(self._replay, witness, self._order(ahead, 1 - index))
                if (seen := shows(witness, taken, reverse)) is not None:
                    shown_in.append(order)
                    break
            return seen, taken

        found = establish(self._problem, execution, [performed], goal, inquiry.reached(trial.root), judge)
        if isinstance(found, Evidence) and found.seen:
            return replace(found, witness=inquiry.in_order(found.witness, shown_in[-1]))
        return found


def _order_of(rules: Iterable[Rule]) -> Order:
    return tuple(rule.sys_id for rule in sorted(rules, key=tie_key))
