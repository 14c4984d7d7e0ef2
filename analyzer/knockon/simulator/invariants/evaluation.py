"""Evaluates formulas on concrete states.

A formula is compiled to closures. A quantifier becomes a search that tests each condition as soon as its
variables are bound and follows equalities through a hash index, so a join costs the size of its result.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any, TypeAlias

from knockon.ir.actions import State
from knockon.ir.formulas import (
    Attribute,
    Binary,
    Bound,
    Constant,
    Derived,
    Earlier,
    Empty,
    Exists,
    Formula,
    IsIn,
    Not,
    Old,
    Sum,
    free_variables,
    operands,
)
from knockon.ir.schema import Column, FieldType, Origin, Schema
from knockon.servicenow.values import SECONDS_A_DAY, TRUE_TEXTS, length_of, number_of, seconds_of
from knockon.simulator.invariants.tables import TableView

# The sys_id that each variable stands for.
Bindings: TypeAlias = dict[str, str]
# Takes the bindings and an index into the history. Gives a truth value, a number, text, or None for empty.
Compiled: TypeAlias = Callable[[Bindings, int], Any]

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: Fraction(left, right) if right else None,
}
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "contains": operator.contains,
    "starts": str.startswith,
    "ends": str.endswith,
}
_DERIVATIONS: dict[str, Callable[[Any], Any]] = {
    "length": lambda text: length_of(text or ""),
    "lower": lambda text: text and text.lower(),
    # 1970 began on a Thursday.
    "weekday": lambda seconds: None if seconds is None else (seconds // SECONDS_A_DAY + 3) % 7 + 1,
}
_TEXTS = (FieldType.TEXT, FieldType.REFERENCE, FieldType.ID)
# After this many probes, one index of the whole table is cheaper than a part of it for each.
_MOST_PARTS = 200


def _plain(number: Fraction | None) -> Fraction | int | None:
    """Whole numbers as ints, which compare and add many times faster."""
    return number.numerator if number is not None and number.denominator == 1 else number


@lru_cache(maxsize=65_536)
def _number(text: str) -> Fraction | int | None:
    return _plain(number_of(text))


def _number_or_date(text: str) -> Fraction | int | None:
    number = _number(text)
    return seconds_of(text) if number is None else number


def _reader(column: Column) -> Callable[[str], Any]:
    if column.type is FieldType.BOOLEAN:
        return TRUE_TEXTS.__contains__
    if column.type.is_number:
        # That an undeclared field is ordered does not tell a number from a date.
        return _number_or_date if column.origin is Origin.INFERRED else _number
    return seconds_of if column.type.is_date else lambda text: text or None


def conjuncts(formula: Formula) -> Iterator[Formula]:
    match formula:
        case Binary("and", left, right):
            yield from conjuncts(left)
            yield from conjuncts(right)
        case Not(Binary("or", left, right)):
            yield from conjuncts(Binary("and", Not(left), Not(right)))
        case Not(Not(operand)):
            yield from conjuncts(operand)
        case _:
            yield formula


@dataclass
class _Level:
    """One variable of a search, with the conditions that can be tested once it is bound."""

    variable: str
    table: Callable[[int], TableView]
    # The only rows to try, if not all.
    among: Iterable[str] | None = None
    # Conditions on this variable alone, which are tested once, when the index is built.
    own: list[Compiled] = field(default_factory=list)
    # Each equality between this variable and outer ones gives a key of the index and its probe.
    keys: list[Compiled] = field(default_factory=list)
    probes: list[Compiled] = field(default_factory=list)
    others: list[Compiled] = field(default_factory=list)
    # A field that is one of the keys, and which. The index is then built in parts, each when it is probed.
    lookup: tuple[str, int] | None = None
    indexes: dict[tuple[int, str | None], dict[tuple[Any, ...], list[str]]] = field(default_factory=dict)

    def probe(self, bound: Bindings, time: int) -> tuple[Any, ...]:
        return tuple([probe(bound, time) for probe in self.probes])

    def candidates(self, bound: Bindings, time: int) -> Sequence[str]:
        probe = self.probe(bound, time)
        is_partial = self.lookup and len(self.indexes) < _MOST_PARTS
        part = (probe[self.lookup[1]] or "").lower() if self.lookup and is_partial else None
        if (time, part) not in self.indexes:
            index = self.indexes[time, part] = {}
            for sys_id in self._rows(self.table(time), part):
                alone = {self.variable: sys_id}
                if all(test(alone, time) for test in self.own):
                    index.setdefault(tuple([key(alone, time) for key in self.keys]), []).append(sys_id)
        return self.indexes[time, part].get(probe, ())

    def _rows(self, table: TableView, part: str | None) -> Iterable[str]:
        if self.among is not None:
            return filter(table.get, self.among)
        return table.having(self.lookup[0], part) if self.lookup and part is not None else table.sys_ids


@dataclass(frozen=True)
class Search:
    """The bindings of some variables that meet some conditions."""

    # Conditions that mention none of the variables.
    guards: list[Compiled]
    levels: list[_Level]

    def bindings(self, bound: Bindings, time: int) -> Iterator[Bindings]:
        """Yields one dictionary again and again, so read each answer before asking for the next."""
        if all(guard(bound, time) for guard in self.guards):
            yield from self._extend(dict(bound), time, 0)

    def _extend(self, bound: Bindings, time: int, depth: int) -> Iterator[Bindings]:
        if depth == len(self.levels):
            yield bound
            return
        level = self.levels[depth]
        for sys_id in level.candidates(bound, time):
            bound[level.variable] = sys_id
            if all(test(bound, time) for test in level.others):
                yield from self._extend(bound, time, depth + 1)


class Evaluator:
    def __init__(self, schema: Schema, history: Sequence[State]) -> None:
        self.table: Callable[[str, int], TableView] = cache(lambda name, time: TableView(schema, history[time], name))

    def compile(self, formula: Formula) -> Compiled:
        match formula:
            case Constant(value):
                constant = _plain(value) if isinstance(value, Fraction) else value
                return lambda bound, time: constant
            case Bound(name):
                return lambda bound, time: bound[name]
            case Attribute():
                return self._attribute(formula)
            case IsIn(row, table):
                sys_id = self.compile(row)
                return lambda bound, time: self.table(table, time).get(sys_id(bound, time)) is not None
            case Binary():
                return self._binary(formula)
            case Exists():
                return self._exists(formula)
            case Sum():
                return self._sum(formula)
        operand = self.compile(formula.operand)
        match formula:
            case Old():
                # Nothing is known to have changed before the first state.
                return lambda bound, time: operand(bound, max(time - 1, 0))
            case Earlier():
                return lambda bound, time: any(operand(bound, past) for past in range(time))
            case Empty():
                return lambda bound, time: operand(bound, time) is None
            case Not():
                return lambda bound, time: not operand(bound, time)
            case Derived(function):
                derive = _DERIVATIONS[function]
                return lambda bound, time: derive(operand(bound, time))

    def _attribute(self, formula: Attribute) -> Compiled:
        sys_id, table, name, read = (
            self.compile(formula.row),
            formula.table,
            formula.column.name,
            _reader(formula.column),
        )

        def value(bound: Bindings, time: int) -> Any:
            found = self.table(table, time).get(sys_id(bound, time))
            if found is None:
                return read("")
            return found[0] if name == "sys_class_name" else read(found[1].get(name, ""))

        return value

    def _binary(self, formula: Binary) -> Compiled:
        left, right = self.compile(formula.left), self.compile(formula.right)
        match formula.operator:
            case "and":
                return lambda bound, time: left(bound, time) and right(bound, time)
            case "or":
                return lambda bound, time: left(bound, time) or right(bound, time)
            case "==":
                return lambda bound, time: left(bound, time) == right(bound, time)
        apply = (_TESTS | _ARITHMETIC)[formula.operator]
        if_empty = False if formula.operator in _TESTS else None

        def value(bound: Bindings, time: int) -> Any:
            first, second = left(bound, time), right(bound, time)
            return if_empty if first is None or second is None else apply(first, second)

        return value

    def _exists(self, formula: Exists) -> Compiled:
        variables = [formula.variable]
        while isinstance(formula.where, Exists):
            formula = formula.where
            variables.append(formula.variable)
        search = self.search(variables, [formula.where])
        return lambda bound, time: next(search.bindings(bound, time), None) is not None

    def _sum(self, formula: Sum) -> Compiled:
        variables, conditions = [formula.variable], [formula.where]
        while isinstance(formula.value, Sum):
            formula = formula.value
            variables.append(formula.variable)
            conditions.append(formula.where)
        search, summand = self.search(variables, conditions), self.compile(formula.value)

        def total(bound: Bindings, time: int) -> Any:
            return sum(summand(each, time) or 0 for each in search.bindings(bound, time))

        level = search.levels[0]
        if len(variables) > 1 or level.others or not free_variables(formula.value) <= {level.variable}:
            return total
        # Rows that ask about the same group share its total, which keeps a large group from costing its square.
        totals: dict[tuple[Any, ...], Any] = {}

        def group_total(bound: Bindings, time: int) -> Any:
            group = time, level.probe(bound, time), all(guard(bound, time) for guard in search.guards)
            if group not in totals:
                totals[group] = total(bound, time)
            return totals[group]

        return group_total

    def search(self, variables: Sequence[Bound], conditions: Sequence[Formula]) -> Search:
        search = Search([], [_Level(variable.name, partial(self.table, variable.table)) for variable in variables])
        for condition in (conjunct for each in conditions for conjunct in conjuncts(each)):
            mentioned = free_variables(condition)
            level = next((level for level in reversed(search.levels) if level.variable in mentioned), None)
            if level is None:
                search.guards.append(self.compile(condition))
            elif len(mentioned) == 1:
                level.own.append(self.compile(condition))
            elif sides := join_sides(condition, level.variable):
                is_own_field = all(isinstance(row, Bound) for row in operands(sides[0]))
                if is_own_field and not level.lookup and all(map(indexed_field, sides)):
                    level.lookup = indexed_field(sides[0]), len(level.keys)
                level.keys.append(self.compile(sides[0]))
                level.probes.append(self.compile(sides[1]))
            else:
                level.others.append(self.compile(condition))
        return search


def indexed_field(formula: Formula) -> str:
    """The field whose stored text is the formula's value, if there is one."""
    match formula:
        case Bound():
            return "sys_id"
        case Attribute(_, _, column) if column.type in _TEXTS and column.name != "sys_class_name":
            return column.name
    return ""


def join_sides(condition: Formula, variable: str) -> tuple[Formula, Formula] | None:
    """For an equality between the variable alone and other variables: its side, then theirs."""
    match condition:
        case Binary("==", left, right):
            for own, other in ((left, right), (right, left)):
                if free_variables(own) == {variable} and variable not in free_variables(other):
                    return own, other
    return None
