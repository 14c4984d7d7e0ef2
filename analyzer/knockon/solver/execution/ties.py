"""Runs tied rules: in one given order, or in every order at once.

Only rules that interfere need to be permuted. Each gets a priority that the solver chooses, and a group of
n is laid out as 2^n - 1 guarded runs, of which the priorities pick n.
"""

from collections.abc import Callable, Sequence
from itertools import product

from knockon.ir.rules import Rule
from knockon.ir.source import Gap, GapKind
from knockon.servicenow.order import tie_key
from knockon.solver.execution.context import Context
from knockon.solver.execution.cursor import Cursor
from knockon.solver.logic import text
from knockon.solver.logic.terms import FALSE, Sort, Term, and_, free, ite, less, not_

MAX_PERMUTED = 5
# A group above this size is worth asking the solver which of its pairs commute after all.
_WORTH_SPLITTING = 3


def in_some_order(
    execution: Context,
    items: Sequence[Sequence[Rule]],
    guard: Term,
    run: Callable[[int, Term], None],
    current: Cursor | None = None,
) -> None:
    """Each item is a rule, or a job's rules. `run` takes an item's index and the guard of its turn."""
    if guard is FALSE:
        return
    ranked = sorted(range(len(items)), key=lambda index: tie_key(items[index][0], execution.order or ()))
    if execution.order is not None or len(items) == 1:
        for index in ranked:
            run(index, guard)
        return

    def interfere(first: int, second: int) -> bool:
        pairs = product(items[first], items[second])
        return any(execution.footprints.interfere(one, other, execution.for_proof) for one, other in pairs)

    def really_interfere(first: int, second: int) -> bool:
        is_in_save = current is not None
        return interfere(first, second) and not (is_in_save and execution.commute(items[first][0], items[second][0]))

    for rough in _groups(ranked, interfere):
        for group in _groups(rough, really_interfere) if len(rough) > _WORTH_SPLITTING else [rough]:
            if len(group) <= MAX_PERMUTED:
                _permute(group, {index: execution.priority(items[index][0]) for index in group}, guard, run)
                continue
            for index in group:
                run(index, guard)
            if execution.for_proof:
                _allow_any_result(execution, [rule for index in group for rule in items[index]], guard, current)


def _groups(members: Sequence[int], linked: Callable[[int, int], bool]) -> list[list[int]]:
    """The connected groups, each in the members' order."""
    groups: list[list[int]] = []
    for member in members:
        joined = [group for group in groups if any(linked(other, member) for other in group)]
        merged = sorted((index for group in joined for index in group), key=members.index)
        groups = [*(group for group in groups if group not in joined), [*merged, member]]
    return groups


def _permute(group: list[int], priorities: dict[int, Term], guard: Term, run: Callable[[int, Term], None]) -> None:
    """`guard` is narrowed for each item apart, so the recursion carries one guard an item."""

    def lay_out(turns: list[tuple[int, Term]]) -> None:
        if not turns:
            return
        (pivot, turn), *rest = turns
        ahead = [(index, when, less(priorities[index], priorities[pivot])) for index, when in rest]
        lay_out([(index, and_(when, is_ahead)) for index, when, is_ahead in ahead])
        run(pivot, turn)
        lay_out([(index, and_(when, not_(is_ahead))) for index, when, is_ahead in ahead])

    lay_out([(index, guard) for index in group])


def _allow_any_result(execution: Context, rules: list[Rule], guard: Term, current: Cursor | None) -> None:
    """Too many to permute. Rules that only set fields of `current` may leave anything there; others are a doubt."""
    reason = f"is one of {len(rules)} tied rules that affect each other, too many to try in every order"
    gap = execution.located(Gap(GapKind.LIMIT, reason, rules[0].span), rules[0])
    accesses = [execution.graph.accesses(rule) for rule in rules]
    if current is None or any(each.saves or each.events or each.opaque or each.switches_rules for each in accesses):
        execution.doubt_cascade(rules, guard, gap)
        return

    def guess(name: object, sort: str) -> Term:
        variable = free((name, execution.unique()), sort)
        execution.world.guesses[variable] = gap
        return variable

    for name in dict.fromkeys(write.key[1] for each in accesses for write in each.writes):
        kind = execution.schema.column(current.table, name).type
        current.write(name, text.stored(kind, guess(name, Sort.TEXT)), guard)
    if any(each.aborts for each in accesses):
        current.aborted = ite(current.local(guard), guess("aborted", Sort.BOOL), current.aborted)
