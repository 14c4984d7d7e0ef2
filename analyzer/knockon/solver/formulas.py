"""Invariants and goals as terms. `simulator.invariants` gives them the same meaning on concrete rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knockon.analysis.footprints import Footprint
from knockon.ir import formulas as ir
from knockon.ir.formulas import Bound, Formula, Invariant
from knockon.ir.schema import Column, FieldType, Origin, Schema
from knockon.servicenow.values import SECONDS_A_DAY
from knockon.solver.database.results import Results
from knockon.solver.database.store import Store
from knockon.solver.logic import terms, text
from knockon.solver.logic.axioms import ForEachRow
from knockon.solver.logic.terms import (
    EMPTY,
    FALSE,
    TRUE,
    ZERO,
    Sort,
    Term,
    and_,
    const,
    eq,
    free,
    implies,
    ite,
    not_,
    or_,
)
from knockon.solver.logic.values import is_true

Bindings = Mapping[str, Term]
_ARITHMETIC = {"+": terms.add, "-": terms.subtract, "*": terms.multiply, "/": terms.divide}
_TEXT_TESTS = {"contains": text.CONTAINS, "starts": text.STARTS, "ends": text.ENDS}


class Datum(NamedTuple):
    """A truth value, a number or a text. An empty number's term means nothing."""

    term: Term
    filled: Term = TRUE


class Evaluator:
    """`times` are the store's times before each action and after the last; a `state` indexes them."""

    def __init__(self, store: Store, times: Sequence[int], unknown_past: bool = False) -> None:
        self._store, self._times, self._unknown_past = store, times, unknown_past
        self._now = len(times) - 1
        # The rows that an `exists` finds, for a proof to follow them through loops.
        self.subjects: list[tuple[str, Term]] = []

    def truth(self, formula: Formula, bindings: Bindings | None = None, state: int | None = None) -> Term:
        term = self._value(formula, bindings or {}, self._now if state is None else state).term
        return FALSE if term is EMPTY else term

    def assumed(self, invariant: Invariant, bindings: Bindings | None = None) -> Term:
        """Asserting this makes the invariant hold at the start."""
        bindings, store = bindings or {}, self._store
        if len(bindings) == len(invariant.rows):
            return self.truth(invariant.body, bindings, 0)
        variable = invariant.rows[len(bindings)]
        root = store.schema.root(variable.table)

        def of_row(row: Term) -> Term:
            exists = store.exists(variable.table, row, self._times[0])
            return (
                TRUE if exists is FALSE else implies(exists, self.assumed(invariant, {**bindings, variable.name: row}))
            )

        holds = free(("assumed", invariant, *bindings.values()), Sort.BOOL)
        if holds not in store.world.axioms.universals:
            universal = ForEachRow(
                variable.table,
                lambda row: implies(holds, of_row(row)),
                tuple(store.world.given_rows(root)),
                is_essential=True,
            )
            store.world.axioms.for_each_row(holds, universal)
        return holds

    def broken(self, invariant: Invariant) -> Term:
        """Some binding of the invariant's rows makes it false now."""
        rows = {row.name: free(("subject", invariant.name, row.name), Sort.TEXT) for row in invariant.rows}
        self.subjects += [(row.table, rows[row.name]) for row in invariant.rows]
        states = [self._now, self._now - 1] if invariant.skips_new_rows else [self._now]
        there = (
            self._store.exists(row.table, rows[row.name], self._times[at]) for row in invariant.rows for at in states
        )
        return and_(*there, not_(self.truth(invariant.body, rows)))

    def _value(self, formula: Formula, bindings: Bindings, state: int) -> Datum:
        store, time = self._store, self._times[state]
        match formula:
            case ir.Constant(value):
                return Datum(EMPTY, FALSE) if value is None else Datum(const(value))
            case Bound(name):
                return Datum(bindings[name])
            case ir.Attribute(row, table, column):
                key = self._value(row, bindings, state).term
                if isinstance(row, ir.Attribute) and state and not store.probing:
                    self._note_referred(table, key, self._value(row, bindings, 0).term)
                stored = ite(store.exists(table, key, time), store.field(table, column.name, key, time), EMPTY)
                return _read(column, stored)
            case ir.IsIn(row, table):
                return Datum(store.exists(table, self._value(row, bindings, state).term, time))
            case ir.Old(operand):
                return self._value(operand, bindings, max(state - 1, 0))
            case ir.Earlier(operand):
                rows = (bindings[name] for name in sorted(ir.free_variables(operand)))
                long_ago = free(("earlier", operand), Sort.BOOL, *rows) if self._unknown_past else FALSE
                return Datum(or_(long_ago, *(self.truth(operand, bindings, past) for past in range(state))))
            case ir.Empty(operand):
                return Datum(not_(self._value(operand, bindings, state).filled))
            case ir.Not(operand):
                return Datum(not_(self.truth(operand, bindings, state)))
            case ir.Derived(function, operand):
                return _derived(function, self._value(operand, bindings, state))
            case ir.Binary(operator, left, right):
                return _binary(operator, self._value(left, bindings, state), self._value(right, bindings, state))
            case ir.Exists(variable, where):
                found, row_found = self._rows(variable, where, bindings, state).row(0)
                if state == self._now and not store.probing:
                    self.subjects.append((variable.table, row_found))
                return Datum(found)
            case ir.Sum(variable, summand, where):

                def share(each: Term) -> Term:
                    quantity, filled = self._value(summand, {**bindings, variable.name: each}, state)
                    return ite(filled, quantity, ZERO) if filled is not FALSE else ZERO

                return Datum(self._rows(variable, where, bindings, state).total(share))

    def _note_referred(self, table: str, row: Term, at_start: Term) -> None:
        """A row that a dot-walk passes through is followed too, unless the cascade itself decides which it is."""
        if row is at_start and (table, row) not in self.subjects:
            self.subjects.append((table, row))

    def _rows(self, variable: Bound, where: Formula, bindings: Bindings, state: int) -> Results:
        def test(row: Term) -> Term:
            return self.truth(where, {**bindings, variable.name: row}, state)

        return Results(self._store, variable.table, test, time=self._times[state])


def _read(column: Column, stored: Term) -> Datum:
    if column.type is FieldType.BOOLEAN:
        return Datum(is_true(stored))
    if not (reading := text.reading_of(column.type)):
        return Datum(stored, text.is_filled(stored))
    filled, quantity = text.read(stored, reading)
    if column.type.is_number and column.origin is Origin.INFERRED:
        # That an undeclared field is ordered does not tell a number from a date.
        is_date, seconds = text.read(stored, text.AS_MOMENT)
        return Datum(ite(filled, quantity, seconds), or_(filled, is_date))
    return Datum(quantity, filled)


def _derived(function: str, operand: Datum) -> Datum:
    if function == "length":
        return Datum(text.length(operand.term))
    if function == "lower":
        return Datum(text.recased(text.LOWER, operand.term), operand.filled)
    # Days are counted from the Monday before 1970 began.
    days = terms.add(terms.floor(terms.divide(operand.term, const(SECONDS_A_DAY))), const(3))
    in_whole_weeks = terms.multiply(const(7), terms.floor(terms.divide(days, const(7))))
    return Datum(terms.add(terms.subtract(days, in_whole_weeks), const(1)), operand.filled)


def _binary(operator: str, left: Datum, right: Datum) -> Datum:
    both = and_(left.filled, right.filled)
    if operator in ("and", "or"):
        return Datum((and_ if operator == "and" else or_)(left.term, right.term))
    if operator == "==":
        if left.term.sort is Sort.TEXT and right.term.sort is Sort.TEXT:
            return Datum(text.same(left.term, right.term))
        neither = and_(not_(left.filled), not_(right.filled))
        return Datum(neither if both is FALSE else or_(neither, and_(both, eq(left.term, right.term))))
    if operator in _TEXT_TESTS:
        return Datum(and_(both, text.has(_TEXT_TESTS[operator], left.term, right.term)))
    if operator in ("<", "<="):
        compare = terms.less if operator == "<" else terms.at_most
        return Datum(FALSE if both is FALSE else and_(both, compare(left.term, right.term)))
    if both is FALSE:
        return Datum(ZERO, FALSE)
    defined = and_(both, not_(eq(right.term, ZERO))) if operator == "/" else both
    return Datum(_ARITHMETIC[operator](left.term, right.term), defined)


def tables_of(*formulas: Formula) -> list[str]:
    found = (part.table for part in ir.parts(*formulas) if isinstance(part, Bound | ir.Attribute | ir.IsIn))
    return sorted(set(found))


def footprint_of(schema: Schema, *formulas: Formula) -> Footprint:
    attributes = (part for part in ir.parts(*formulas) if isinstance(part, ir.Attribute))
    reads = frozenset(schema.column(part.table, part.column.name).key for part in attributes)
    return Footprint(reads, queried=frozenset(map(schema.root, tables_of(*formulas))))
