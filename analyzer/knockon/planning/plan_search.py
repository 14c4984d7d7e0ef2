"""Searches the orders of some actions for one in which every step is safe.

Each action starts as a group of its own, which is searched alone from the starting state. Groups are merged when
one was seen to write what another was seen to read. Once no two meet, every interleaving of the groups does what
the groups did apart, so their orders can be joined, and one group without a safe order settles the matter.
"""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from knockon.ir.actions import State
from knockon.ir.formulas import Earlier, parts
from knockon.planning.plan_footprints import Footprint, Footprints, Key, Version, names_of_new_rows
from knockon.planning.plan_steps import UNKNOWN, Judge, Move, MoveResult, Problem
from knockon.runtime.deadlines import has_passed
from knockon.runtime.pool import OUT_OF_TIME

# Enough to try each of 12 actions after every subset of the others.
MOST_STEPS = 30_000


class Stopped(Exception):
    """The search ran out of steps or time. The message says which."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """The start of an order, whose last step goes wrong."""

    order: tuple[int, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class Position:
    order: tuple[int, ...]
    history: tuple[State, ...]
    steps: tuple[MoveResult, ...] = ()
    changed: Mapping[str, Version] = field(default_factory=dict)
    # The order-independent name of each inserted row, by sys_id.
    names: Mapping[str, str] = field(default_factory=dict)


@dataclass
class _Group:
    actions: tuple[int, ...]
    order: tuple[int, ...] | None = None
    # Every state that its actions can safely reach was visited, so `reads` and `touches` are complete.
    exhausted: bool = False
    reads: set[Key] = field(default_factory=set)
    touches: set[Key] = field(default_factory=set)

    def meets(self, other: "_Group") -> bool:
        return not (self.reads.isdisjoint(other.touches) and other.reads.isdisjoint(self.touches))


class Search:
    def __init__(
        self,
        judge: Judge,
        actions: Sequence[Move],
        history: tuple[State, ...],
        deadline: float | None,
        *,
        past_doubts: bool = False,
    ) -> None:
        """With `past_doubts`, a step may have gaps or ties as long as nothing is seen to go wrong in it."""
        self._judge, self._actions, self._past_doubts = judge, actions, past_doubts
        self._start, self._footprints = Position((), history), Footprints(judge, history[-1])
        # Two orders that end in the same rows still differ for an invariant that recalls the past.
        self._recalls = any(isinstance(part, Earlier) for each in judge.invariants for part in parts(each.body))
        # For each action, by the rows that it read and what it saw of them: its footprint, and whether it passed.
        self._known: list[dict[frozenset[Key], dict[frozenset[Version], tuple[Footprint, bool]]]] = [
            {} for _ in actions
        ]
        self._attempts: dict[tuple[int, tuple[Problem, ...]], Attempt] = {}
        self.steps, self._deadline = 0, deadline
        self.has_doubts = False
        # The actions that, in some order, found the records that they name; and those that went through.
        self.resolved: set[int] = set()
        self.passed: set[int] = set()

    @property
    def attempts(self) -> tuple[Attempt, ...]:
        """One for each action and way of going wrong: the first that was met."""
        return tuple(self._attempts.values())

    def run(self) -> Position | None:
        """The end of a safe order. Raises OutOfSteps."""
        everything = tuple(range(len(self._actions)))
        end, _ = self._follow(everything)
        groups = [_Group((index,)) for index in everything]
        while len(end.order) < len(everything):
            groups = self._independent(groups)
            if any(group.order is None for group in groups):
                return None
            joined = tuple(heapq.merge(*(group.order or () for group in groups)))
            end, failure = self._follow(joined)
            if failure:
                # Groups that are each safe can break an invariant together, such as a limit on a count.
                failed = next(group for group in groups if joined[len(end.order)] in group.actions)
                failed.reads |= failure.reads
                merged = _merged(groups)
                groups = merged if len(merged) < len(groups) else [_Group(everything)]
        return end

    def _follow(self, order: Iterable[int]) -> tuple[Position, Footprint | None]:
        """How far an order gets, and the footprint of the step that stops it."""
        position = self._start
        for index in order:
            following, footprint = self._take(position, index)
            if following is None:
                return position, footprint
            position = following
        return position, None

    def _independent(self, groups: list[_Group]) -> list[_Group]:
        """Searches and merges the groups until no two meet."""
        while True:
            for group in groups:
                if group.order is None and not group.exhausted:
                    self._search(group, exhaustively=False)
            merged = _merged(groups)
            if len(merged) == len(groups) and any(group.order is None for group in groups):
                # Another group could still come to its rescue, from a state that no search has needed so far.
                for group in groups:
                    if not group.exhausted:
                        self._search(group, exhaustively=True)
                merged = _merged(groups)
            if len(merged) == len(groups):
                return groups
            groups = merged

    def _search(self, group: _Group, *, exhaustively: bool) -> None:
        """Depth first, trying the actions in the order given. Each set of rows is visited once."""
        visited = set[object]()
        stack = [(self._start, iter(group.actions))]
        while stack:
            position, untried = stack[-1]
            index = next((each for each in untried if each not in position.order), None)
            if index is None:
                stack.pop()
            elif following := self._visit(group, position, index, visited):
                if len(following.order) == len(group.actions):
                    group.order = group.order or following.order
                    if not exhaustively and len(group.actions) > 1:
                        return
                stack.append((following, iter(group.actions)))
        group.exhausted = True

    def _visit(self, group: _Group, position: Position, index: int, visited: set[object]) -> Position | None:
        """Where the action leads, unless it is unsafe there or leads nowhere new."""
        following = None
        footprint, passes = self._recalled(position, index) or (None, True)
        if footprint is None or (passes and self._identity(position, index, footprint) not in visited):
            following, footprint = self._take(position, index)
            passes = following is not None
        group.reads |= footprint.reads
        if passes:
            group.touches |= footprint.touches
        if following is None or (identity := self._identity(position, index, footprint)) in visited:
            return None
        visited.add(identity)
        return following

    def _identity(self, position: Position, index: int, footprint: Footprint) -> object:
        if self._recalls:
            return (*position.order, index)
        return frozenset((*position.order, index)), frozenset({**position.changed, **footprint.writes}.values())

    def _recalled(self, position: Position, index: int) -> tuple[Footprint, bool] | None:
        for results in self._known[index].values():
            example, _ = next(iter(results.values()))
            if result := results.get(example.view(position.changed)):
                return result
        return None

    def _take(self, position: Position, index: int) -> tuple[Position | None, Footprint]:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Stopped(f"the search was stopped after {MOST_STEPS:,} steps")
        if has_passed(self._deadline):
            raise Stopped(OUT_OF_TIME.reason)
        action, order = self._actions[index], (*position.order, index)
        step = self._judge.take(position.history, action)
        names = {**position.names, **names_of_new_rows(index, step)}
        footprint = self._footprints.of(action, step, position.history, names)
        passes = len(step.problems) == (step.doubts if self._past_doubts else 0)
        if not self._recalls:
            self._known[index].setdefault(footprint.reads, {})[footprint.view(position.changed)] = footprint, passes
        self.has_doubts |= step.verdict == UNKNOWN
        if step.found_its_records:
            self.resolved.add(index)
        if not passes:
            self._attempts.setdefault((index, step.problems), Attempt(order, step.problems))
            return None, footprint
        self.passed.add(index)
        changed = {**position.changed, **footprint.writes}
        return Position(order, (*position.history, step.state), (*position.steps, step), changed, names), footprint


def _merged(groups: Sequence[_Group]) -> list[_Group]:
    merged: list[_Group] = []
    for group in groups:
        if met := [other for other in merged if other.meets(group)]:
            merged = [other for other in merged if not other.meets(group)]
            members = [*met, group]
            group = _Group(
                tuple(sorted(index for member in members for index in member.actions)),
                reads=set().union(*(member.reads for member in members)),
                touches=set().union(*(member.touches for member in members)),
            )
        merged.append(group)
    return merged
