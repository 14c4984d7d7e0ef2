"""Whether two executions of one action, from one start, store different things."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest
from typing import NamedTuple

from knockon.analysis.graph.accesses import FieldKey
from knockon.ir.rules import Operation
from knockon.ir.statements import Option
from knockon.solver.database.store import Store
from knockon.solver.execution.actions import Performed
from knockon.solver.execution.trace import Trace
from knockon.solver.logic import text
from knockon.solver.logic.terms import (
    EMPTY,
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Op,
    Term,
    and_,
    const,
    eq,
    given,
    ite,
    not_,
    or_,
    total,
)

# What is compared for a table as a whole: which of its rows there are.
ROWS = ""


class _NewRow(NamedTuple):
    exists: Term
    value: Term


_ABSENT = _NewRow(FALSE, EMPTY)


def changed_fields(*stores: Store) -> list[FieldKey]:
    """Everything that either execution may have changed, by the table that was saved and the field."""
    keys: set[FieldKey] = set()
    for store in stores:
        for entry in store.log:
            keys.update((entry.table, name) for name in entry.fields)
            if entry.operation is not Operation.UPDATE:
                keys.add((entry.table, ROWS))
    return sorted(keys)


def end_differently(
    one: Store, done: Performed, other: Store, other_done: Performed, counts: Callable[[FieldKey], bool] = bool
) -> Term:
    """In whether the action is refused, or in a field that counts."""
    alike = eq(done.done, other_done.done)
    for key in (key for key in changed_fields(one, other) if counts(one.schema.column(*key).key)):
        # Where the rows differ, so does each of their fields, and that need not be said again.
        if and_(alike, difference := differs(one, other, key, done.row)) is not FALSE:
            alike = and_(alike, not_(difference))
    return and_(done.guard, not_(alike))


def leave_differently(first: Performed, second: Performed) -> Term:
    """Whether the rules that follow would be handed a different `current`."""
    one, other = first.record, second.record
    names = dict.fromkeys((*one.assigned, *other.assigned))
    switches = (not_(eq(one.options[option], other.options[option])) for option in (Option.WORKFLOW, Option.ENGINES))
    return and_(first.guard, or_(*switches, *(not_(text.same(one.read(n), other.read(n))) for n in names)))


def call_differently(first: Trace, second: Trace, sys_id: str) -> Term:
    """Whether a rule's n-th call of some name is made in only one of two runs, or with other arguments."""
    named: list[dict[str, list[tuple[Term, list[Term]]]]] = [{}, {}]
    for calls, trace in zip(named, (first, second), strict=True):
        for _, name, guard, arguments in (call for call in trace.calls if call[0].sys_id == sys_id):
            calls.setdefault(name, []).append((guard, arguments))
    unlike: list[Term] = []
    for name in {**named[0], **named[1]}:
        for (one, own), (other, theirs) in zip_longest(*(each.get(name, ()) for each in named), fillvalue=(FALSE, [])):
            are_same = and_(*(text.same(*pair) for pair in zip_longest(own, theirs, fillvalue=EMPTY)))
            unlike += (not_(eq(one, other)), and_(one, not_(are_same)))
    return or_(*unlike)


def differs(first: Store, second: Store, key: FieldKey, target: Term) -> Term:
    table, name = key
    # Each row that is saved, and when. At other times its term may name any row, which would only slow Z3.
    touched: dict[Term, Term] = {}
    for _, entry in (*first.entries(table), *second.entries(table)):
        touched[entry.row] = or_(touched.get(entry.row, FALSE), entry.guard)

    def old_row_differs(row: Term) -> Term:
        if (was_there := or_(text.same(row, target), first.world.exists(table, row))) is FALSE:
            return FALSE
        if name == ROWS:
            return and_(was_there, not_(eq(first.exists(table, row), second.exists(table, row))))
        if (is_same := text.same(first.field(table, name, row), second.field(table, name, row))) is TRUE:
            return FALSE
        return and_(was_there, first.exists(table, row), second.exists(table, row), not_(is_same))

    new_rows_differ = _bags_differ(_new_rows(first, key, target), _new_rows(second, key, target))
    return or_(*(and_(when, old_row_differs(row)) for row, when in touched.items()), new_rows_differ)


def _new_rows(store: Store, key: FieldKey, target: Term) -> dict[Term, _NewRow]:
    def anonymous(leaf: Term) -> Term:
        return target if leaf.op is Op.NEW_ID else leaf

    table, name = key
    found = {}
    for row in store.inserted(table):
        if row is not target:
            exists = store.exists(table, row)
            value = const("a row") if name == ROWS else given(store.field(table, name, row), exists)
            found[row] = _NewRow(exists, text.at_leaves(("anonymous", target), value, anonymous))
    return found


def _bags_differ(first: Mapping[Term, _NewRow], second: Mapping[Term, _NewRow]) -> Term:
    """Rows that rules insert have no identity across executions, so they are compared as a bag of values."""
    # What both executions insert alike cannot tell them apart.
    one, other = Counter(first.values()), Counter(second.values())
    bags = list((one - other).elements()), list((other - one).elements())

    def tally(bag: Iterable[_NewRow], wanted: Term) -> Term:
        return total(ite(and_(each.exists, text.same(each.value, wanted)), ONE, ZERO) for each in bag)

    def is_unlike(here: _NewRow, there: _NewRow) -> Term:
        return or_(not_(eq(here.exists, there.exists)), and_(here.exists, not_(text.same(here.value, there.value))))

    samples = dict.fromkeys(each.value for bag in bags for each in bag)
    tallies = (and_(text.is_filled(each), not_(eq(tally(bags[0], each), tally(bags[1], each)))) for each in samples)
    # The tallies imply that some row is unlike its namesake, and Z3 rules that out far sooner.
    unlike = (is_unlike(first.get(row, _ABSENT), second.get(row, _ABSENT)) for row in {**first, **second})
    return and_(or_(*unlike), or_(*tallies))
