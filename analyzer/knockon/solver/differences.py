"""Whether two executions of one action, from one start, store different things."""

from collections import Counter
from collections.abc import Iterable

from knockon.graph.accesses import FieldKey
from knockon.ir.rules import Operation
from knockon.solver import text
from knockon.solver.store import Store
from knockon.solver.terms import EMPTY, ONE, TRUE, ZERO, Op, Term, and_, eq, ite, not_, or_, total

# What is compared for a table as a whole: which of its rows there are.
ROWS = ""


def changed_fields(*stores: Store) -> list[FieldKey]:
    """Everything that either execution may have changed, by the table that was saved and the field."""
    keys: set[FieldKey] = set()
    for store in stores:
        for entry in store.log:
            keys.update((entry.table, name) for name in entry.fields)
            if entry.operation is not Operation.UPDATE:
                keys.add((entry.table, ROWS))
    return sorted(keys)


def differs(first: Store, second: Store, key: FieldKey, target: Term) -> Term:
    """Rows that rules insert have no identity across executions, so they are compared as a bag of values."""
    table, name = key
    new_rows = [[row for row in store.inserted(table) if row is not target] for store in (first, second)]
    touched = dict.fromkeys(entry.row for store in (first, second) for _, entry in store.entries(table))

    def value(store: Store, row: Term) -> Term:
        return EMPTY if name == ROWS else store.field(table, name, row)

    def same_row_differs(row: Term) -> Term:
        here, there = first.exists(table, row), second.exists(table, row)
        was_there = or_(text.same(row, target), first.world.exists(table, row))
        if name == ROWS:
            return and_(was_there, not_(eq(here, there)))
        return and_(was_there, here, there, not_(text.same(value(first, row), value(second, row))))

    def anonymous(store: Store, row: Term) -> Term:
        def of_leaf(leaf: Term) -> Term:
            return target if leaf.op is Op.NEW_ID else leaf

        return text.at_leaves(("anonymous", target), value(store, row), of_leaf)

    # What both executions insert alike cannot tell them apart.
    one, other = (
        Counter((store.exists(table, row), anonymous(store, row)) for row in rows)
        for store, rows in zip((first, second), new_rows, strict=True)
    )
    bags = list((one - other).elements()), list((other - one).elements())

    def tally(bag: Iterable[tuple[Term, Term]], wanted: Term) -> Term:
        return total(ite(and_(exists, text.same(held, wanted)), ONE, ZERO) for exists, held in bag)

    bags_differ = (
        and_(text.is_filled(sample) if name != ROWS else TRUE, not_(eq(tally(bags[0], sample), tally(bags[1], sample))))
        for sample in dict.fromkeys(held for bag in bags for _, held in bag)
    )

    def new_row_differs(row: Term) -> Term:
        here, there = first.exists(table, row), second.exists(table, row)
        return or_(not_(eq(here, there)), and_(here, not_(text.same(anonymous(first, row), anonymous(second, row)))))

    # The tallies imply it, but Z3 rules it out far sooner than it does them.
    any_differs = or_(*map(new_row_differs, dict.fromkeys((*new_rows[0], *new_rows[1]))))
    return or_(*map(same_row_differs, touched), and_(any_differs, or_(*bags_differ)))
