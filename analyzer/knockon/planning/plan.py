"""Finds an order in which some actions are safe: none is refused or undone, and no invariant is broken."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from knockon.errors import InputError
from knockon.ir.actions import State
from knockon.ir.formulas import Invariant
from knockon.ir.program import Program
from knockon.ir.rules import Operation
from knockon.planning.plan_search import Attempt, Position, Search, Stopped
from knockon.planning.plan_steps import SAFE, UNKNOWN, UNSAFE, Judge, Move, gap_problem
from knockon.servicenow.assumptions import describe
from knockon.simulator.invariants.judging import violations


@dataclass(frozen=True, slots=True)
class Plan:
    # safe, unsafe or unknown
    verdict: str
    actions: tuple[Move, ...]
    # Indexes into `actions`, when the verdict is safe.
    order: tuple[int, ...] | None = None
    # When it is unknown: an order in which nothing was seen to go wrong, and why that is not enough.
    likely_order: tuple[int, ...] | None = None
    reason: str = ""
    attempts: tuple[Attempt, ...] = ()
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def plan(
    program: Program,
    actions: Sequence[Move],
    state: State,
    invariants: Sequence[Invariant] = (),
    *,
    past: Sequence[State] = (),
    deadline: float | None = None,
) -> Plan:
    """Keeps the order given if it is safe. `past` holds the states before `state`, for `earlier(...)`."""
    if not actions:
        raise InputError("There is nothing to plan. Give at least one action.")
    judge, history = Judge(program, invariants), (*past, state)
    search = Search(judge, actions, history, deadline)
    end, reason = None, ""
    try:
        end = search.run()
    except Stopped as stop:
        reason = str(stop)
    if end is None and not reason:
        _refuse_unknown_records(search, actions)
        if search.has_doubts:
            reason = "no order is sure to be safe, since some steps could not be judged"
            with suppress(Stopped):
                end = Search(judge, actions, history, deadline, past_doubts=True).run()
    if program.gaps and not reason:
        reason = f"part of the export was not read: {gap_problem(program.gaps[0]).message}"
    order = None if end is None else end.order
    return Plan(
        UNKNOWN if reason else UNSAFE if end is None else SAFE,
        tuple(actions),
        order=None if reason else order,
        likely_order=order if reason else None,
        reason=reason,
        attempts=search.attempts,
        assumptions=_assumptions(end),
        notes=tuple(
            f'"{invariant.name}" is already broken in the starting state. Only further harm counts.'
            for invariant in invariants
            if violations(invariant, program.schema, [state])
        ),
    )


def _refuse_unknown_records(search: Search, actions: Sequence[Move]) -> None:
    """A name that no order can look up is a mistake in the action, unless an insert that failed might have made it."""
    blocked = (action for index in search.resolved - search.passed for action in actions[index])
    if all(action.operation is not Operation.INSERT for action in blocked):
        for attempt in search.attempts:
            if attempt.order[-1] not in search.resolved:
                raise InputError(attempt.problems[0].message)


def _assumptions(end: Position | None) -> tuple[str, ...]:
    outcomes = (outcome for step in (end.steps if end else ()) for outcome in step.outcomes)
    return tuple(dict.fromkeys(describe(key) for outcome in outcomes for key in outcome.assumptions))
