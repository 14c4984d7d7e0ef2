"""Whether a record meets an encoded query: as a rule's filter (P18, P76), or in the database (P75)."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from knockon.frontend.encoded_query import parse_query
from knockon.ir.actions import Row
from knockon.ir.outcomes import UNKNOWN
from knockon.ir.queries import APART_OPERATORS, CHANGE_OPERATORS, FIELD_OPERATORS, SCRIPT_PREFIX, Operator, Query, Term
from knockon.ir.schema import FieldType
from knockon.ir.source import GapKind
from knockon.servicenow.queries import listed
from knockon.servicenow.values import DYNAMIC_ME, SECONDS_A_DAY, number_of, seconds_of, stored
from knockon.simulator.records import OpenRecord
from knockon.simulator.step import Field, Step

_ORDERINGS: dict[Operator, Callable[[Any, Any], bool]] = {
    Operator.LESS: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.GREATER: operator.gt,
    Operator.AT_LEAST: operator.ge,
}
_TEXT_TESTS: dict[Operator, Callable[[str, str], bool]] = {
    Operator.LIKE: operator.contains,
    Operator.STARTS_WITH: str.startswith,
    Operator.ENDS_WITH: str.endswith,
}
_NEGATIONS = {
    Operator.NOT_EQUALS: Operator.EQUALS,
    Operator.NOT_IN: Operator.IN,
    Operator.NOT_LIKE: Operator.LIKE,
    Operator.NOT_ON: Operator.ON,
}
_EMPTINESS = frozenset({Operator.IS_EMPTY, Operator.EMPTY_STRING, Operator.IS_NOT_EMPTY})
_EQUALITIES = frozenset({Operator.EQUALS, Operator.NOT_EQUALS})
_OF_NO_VALUE = frozenset({Operator.ANYTHING, Operator.RELATED})
_RELATIVE = {
    Operator.RELATIVE_GREATER: operator.gt,
    Operator.RELATIVE_LESS: operator.lt,
    Operator.RELATIVE_AT_LEAST: operator.ge,
    Operator.RELATIVE_AT_MOST: operator.le,
}
_RELATED = re.compile(r"(\w+)\.(\w+),(<=|>=|<|>|=)(\d{1,9})(?:\^(.*))?", re.DOTALL)
_SECONDS_IN = {"minute": 60, "hour": 3600, "day": SECONDS_A_DAY, "dayofweek": SECONDS_A_DAY, "week": 7 * SECONDS_A_DAY}


@lru_cache(maxsize=4096)
def sort_key(kind: FieldType, value: str) -> tuple[int, Fraction | int, str]:
    """Empty first, then numbers and dates by size, then text."""
    size = number_of(value) if kind.is_number else seconds_of(value) if kind.is_date else None
    # Integers compare many times faster than fractions.
    size = size.numerator if size is not None and size.denominator == 1 else size
    return (2 if value else 0, 0, value) if size is None else (1, size, "")


def is_computed(term: Term[str]) -> bool:
    return SCRIPT_PREFIX in term.value or (term.value == DYNAMIC_ME and term.operator is Operator.DYNAMIC)


class Matcher:
    """A term that cannot be decided is a gap, and counts as met."""

    def __init__(self, step: Step, evaluate: Callable[[str], str]) -> None:
        self._step = step
        self._evaluate = evaluate

    def value_of(self, term: Term[str]) -> Term[str]:
        """The term with the scripts and the dynamic option in its value worked out."""
        if not is_computed(term):
            return term
        if term.value == DYNAMIC_ME:
            return Term(term.path, Operator.EQUALS, self._step.user)
        is_range = term.operator in (Operator.BETWEEN, Operator.ON, Operator.NOT_ON)
        parts = term.value.split("@") if is_range else [term.value]
        values = (self._evaluate(p.removeprefix(SCRIPT_PREFIX)) if p.startswith(SCRIPT_PREFIX) else p for p in parts)
        return replace(term, value="@".join(values))

    def filter_holds(self, query: Query[str], record: OpenRecord) -> bool:
        return _meets(query, lambda term: self._filter_term(self.value_of(term), record))

    def query_holds(self, query: Query[str], table: str, row: Row) -> bool:
        """For a query whose values have been through `value_of`."""
        return _meets(query, lambda term: self._term(term, lambda path: self._step.read(table, row, path), True))

    def _filter_term(self, term: Term[str], record: OpenRecord) -> bool:
        step = self._step
        if term.path and step.schema.lacks(record.table, term.path[0]):
            step.doubt(GapKind.MISSING_FIELD, f"filters on {term.path[0]}, which {record.table} does not have")
            return True
        if term.operator not in CHANGE_OPERATORS:
            return self._term(term, lambda path: step.read_record(record, path), False)
        if len(term.path) > 1:
            return self._undecided(term)
        column, value = step.read_record(record, term.path)
        old = record.baseline.get(column.name, "")
        if column.type is FieldType.JOURNAL and value:
            step.assume("P34")
        if value == old or term.operator is Operator.CHANGES:
            return value != old
        side = Field(column, value if term.operator is Operator.CHANGES_TO else old)
        return self._term(replace(term, operator=Operator.EQUALS), lambda _: side, False)

    def _term(self, term: Term[str], read: Callable[[tuple[str, ...]], Field], in_database: bool) -> bool:
        test, wanted = term.operator, term.value
        if test in _OF_NO_VALUE:
            return test is Operator.ANYTHING or self._related(term, read(("sys_id",)).value)
        if not term.path:
            return self._undecided(term)
        if test in APART_OPERATORS:
            return self._apart(term, read)
        field = read(term.path)
        kind, value = field.column.type, field.value
        if test in FIELD_OPERATORS:
            test, wanted = FIELD_OPERATORS[test], read(tuple(wanted.split("."))).value
            if kind is FieldType.BOOLEAN:
                wanted = wanted or "0"
            elif in_database and not (value and wanted):
                return False
            elif not wanted and test is Operator.NOT_EQUALS:
                return bool(value)
        if _NEGATIONS.get(test, test) in _TEXT_TESTS and kind is FieldType.REFERENCE:
            kind, value = FieldType.TEXT, self._step.display(field)
        if UNKNOWN in value or UNKNOWN in wanted:
            self._step.doubt(GapKind.UNSUPPORTED, f"tests {'.'.join(term.path)} against a value that is not known")
            return True
        if test in _EMPTINESS:
            return bool(value) == (test is Operator.IS_NOT_EMPTY)
        if test in _EQUALITIES and not stored(kind, wanted):
            return bool(value) == (test is Operator.NOT_EQUALS)
        if not value and kind is FieldType.BOOLEAN:
            value = "0"
        if test in _NEGATIONS and not value:
            if not in_database:
                self._step.assume("P76")
            return not in_database and self._step.platform.negation_matches_empty
        result = self._compare(_NEGATIONS.get(test, test), kind, value, wanted, in_database)
        return self._undecided(term) if result is None else result != (test in _NEGATIONS)

    def _compare(self, test: Operator, kind: FieldType, value: str, wanted: str, in_database: bool) -> bool | None:
        fold = str.lower if in_database and kind is FieldType.TEXT else str
        value = fold(value)
        if test is Operator.EQUALS:
            return value == fold(stored(kind, wanted))
        if test is Operator.IN:
            return bool(value) and any(value == fold(stored(kind, item)) for item in listed(wanted))
        if test in _TEXT_TESTS:
            return bool(value) and _TEXT_TESTS[test](value, fold(wanted))
        if test in _ORDERINGS:
            # A bound keeps its fraction and its time of day, whatever the field can hold.
            bound = fold(wanted if kind.is_number or kind.is_date else stored(kind, wanted))
            left, right = sort_key(kind, value), sort_key(kind, bound)
            return bool(value and bound) and left[0] == right[0] and _ORDERINGS[test](left, right)
        if test in (Operator.BETWEEN, Operator.ON):
            bounds = wanted.split("@")
            low, high = bounds[-2:] if len(bounds) > 1 else (wanted[:10], f"{wanted[:10]} 23:59:59")
            tests = ((Operator.AT_LEAST, low), (Operator.AT_MOST, high))
            return all(self._compare(each, kind, value, bound, in_database) for each, bound in tests)
        if test is Operator.INSTANCE_OF:
            return self._step.schema.extends(value, wanted)
        return self._relative(test, value, wanted) if test in _RELATIVE else None

    def _relative(self, test: Operator, value: str, wanted: str) -> bool | None:
        match wanted.split("@"):
            case ["", unit, "ago" | "ahead" as direction, count] if unit in _SECONDS_IN and count.isdecimal():
                offset = _SECONDS_IN[unit] * int(count) * (-1 if direction == "ago" else 1)
                seconds = seconds_of(value)
                return seconds is not None and bool(_RELATIVE[test](seconds, self._step.seconds + offset))
        return None

    def _apart(self, term: Term[str], read: Callable[[tuple[str, ...]], Field]) -> bool:
        """`due MORETHAN opened@day@after@3`. Less than three days after is still after."""
        match term.value.split("@"):
            case [other, unit, "before" | "after" as side, count] if unit in _SECONDS_IN and count.isdecimal():
                texts = [read(path).value for path in (term.path, tuple(other.split(".")))]
                own, others = map(seconds_of, texts)
                if own is None or others is None:
                    return UNKNOWN in "".join(texts) and self._undecided(term)
                distance, bound = own - others if side == "after" else others - own, _SECONDS_IN[unit] * int(count)
                return distance > bound if term.operator is Operator.MORE_THAN else 0 < distance < bound
        return self._undecided(term)

    def _related(self, term: Term[str], sys_id: str) -> bool:
        """A test on the number of rows that refer to this one (P74)."""
        parts = _RELATED.fullmatch(term.value)
        if not parts or SCRIPT_PREFIX in term.value:
            return self._undecided(term)
        table, field, sign, bound, conditions = parts.groups("")
        self._step.require(table)
        query, rows = parse_query(conditions), self._step.store.select(table, field, [sys_id])
        count = sum(self.query_holds(query, found.table, found.row) for found in rows)
        return count == int(bound) if sign == "=" else _ORDERINGS[Operator(sign)](count, int(bound))

    def _undecided(self, term: Term[str]) -> bool:
        self._step.doubt(GapKind.BAD_QUERY, f"has the condition {term_text(term)}, which is not simulated")
        return True


def term_text(term: Term[str]) -> str:
    return term.value if term.operator is Operator.UNKNOWN else f"{'.'.join(term.path)}{term.operator}{term.value}"


def _meets(query: Query[str], holds: Callable[[Term[str]], bool]) -> bool:
    # Plain loops, since this runs for every rule of every save.
    for clauses in query.alternatives:
        for clause in clauses:
            if not any(map(holds, clause)):
                break
        else:
            return True
    return not query.alternatives
