"""Checks the names and values in an invariant against the schema."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import Any, TypeAlias

from lark import Token, Tree

from knockon.ir.formulas import Attribute, Constant, Derived, Empty, Formula, Not, Old
from knockon.ir.schema import VARIABLE_POOLS, VARIABLE_PREFIX, Column, FieldType, Origin, Schema
from knockon.readers.suggestions import did_you_mean, slip_hint
from knockon.servicenow.values import is_sys_id, number_of, number_text, seconds_of

Node: TypeAlias = Tree[Any] | Token

_CUSTOM_PREFIX = re.compile(r"u_|x_[a-z0-9]+_[a-z0-9]+_")
_TRUTH_SPELLINGS = {"true": True, "1": True, "false": False, "0": False}
# How alike two spellings must be before an unknown one is taken for a typing slip.
_SLIP = 0.8
_DATE_HINT = ' Write "2025-01-31" or "2025-01-31 17:00:00".'
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Mistake(Exception):
    """Something wrong in a part of the text, which the caller turns into a line and column."""

    def __init__(self, message: str, node: Node) -> None:
        super().__init__(message)
        place = node if isinstance(node, Token) else node.meta
        self.message, self.start, self.end = message, place.start_pos or 0, place.end_pos or 0


class Kind(StrEnum):
    TRUTH = "true or false"
    NUMBER = "a number"
    DATE = "a date"
    TEXT = "text"


_KINDS = {
    FieldType.BOOLEAN: Kind.TRUTH,
    FieldType.INTEGER: Kind.NUMBER,
    FieldType.DECIMAL: Kind.NUMBER,
    FieldType.DATE: Kind.DATE,
    FieldType.DATE_TIME: Kind.DATE,
}
_GUESSES = {Kind.TRUTH: FieldType.BOOLEAN, Kind.NUMBER: FieldType.DECIMAL, Kind.DATE: FieldType.DATE_TIME}


@dataclass(frozen=True, slots=True)
class Typed:
    formula: Formula
    kind: Kind
    node: Node
    # For a row or a reference, the table that it points into.
    table: str = ""

    @property
    def column(self) -> Column | None:
        """The column, if this is the value of one field, now or before."""
        formula = _timeless(self.formula)
        return formula.column if isinstance(formula, Attribute) else None

    @property
    def function(self) -> str:
        """The function that this is the result of, if it is one."""
        formula = _timeless(self.formula)
        return formula.function if isinstance(formula, Derived) else ""

    @property
    def is_literal(self) -> bool:
        return isinstance(self.formula, Constant)

    @property
    def name(self) -> str:
        return self.column.name if self.column else "this"


def _timeless(formula: Formula) -> Formula:
    return _timeless(formula.operand) if isinstance(formula, Old) else formula


def _with_column(formula: Formula, column: Column) -> Formula:
    if isinstance(formula, Old):
        return Old(_with_column(formula.operand, column))
    assert isinstance(formula, Attribute)
    return replace(formula, column=column)


class Typing:
    """The schema, and the types that invariants have so far given to the fields that it leaves open."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._guesses: dict[tuple[str, str], Column] = {}

    def table(self, token: Token) -> str:
        """Exports are partial, so an unknown name is a mistake only if the export should have had it."""
        name, known = token.lower(), self._schema.tables
        if name in known:
            return name
        slip = slip_hint(name, known)
        prefix = _CUSTOM_PREFIX.match(name)
        if slip or (prefix and any(table.complete and key.startswith(prefix[0]) for key, table in known.items())):
            hint = slip or did_you_mean(name, known)
            remedy = "If it exists, add its definition to the export."
            raise Mistake(f"the export has no table {name}.{hint} {remedy}", token)
        return name

    def attribute(self, row: Typed, token: Token, node: Node) -> Typed:
        if isinstance(pool := row.formula, Attribute) and pool.column.name in VARIABLE_POOLS:
            column = self._schema.column(pool.table, VARIABLE_PREFIX + token)
            column = self._guesses.get(column.key, column)
            return Typed(replace(pool, column=column), _KINDS.get(column.type, Kind.TEXT), node, "")
        name, table = token.lower(), row.table or self._unknown_target(row, token)
        if self._schema.lacks(table, name):
            fields = [field for field in self._schema.columns(table) if not self._schema.lacks(table, field)]
            hint = did_you_mean(name, fields) or f" Its fields are {', '.join(fields) or 'only the system ones'}."
            raise Mistake(f"{table} has no field {name}.{hint}", token)
        known = self._schema.field_names(table)
        if name not in known and (hint := slip_hint(name, known)):
            remedy = "If it exists, add its dictionary entry (sys_dictionary) to the export."
            raise Mistake(f"nothing in the export defines or uses {table}.{name}.{hint} {remedy}", token)
        column = self._schema.column(table, name)
        column = self._guesses.get(column.key, column)
        return Typed(Attribute(row.formula, table, column), _KINDS.get(column.type, Kind.TEXT), node, column.reference)

    def _unknown_target(self, row: Typed, token: Token) -> str:
        column = row.column
        if column is None or row.kind is not Kind.TEXT or (column.type is FieldType.TEXT and not _is_open(column)):
            hint = " Write length(...)." if token.lower() == "length" and row.kind is Kind.TEXT else ""
            raise Mistake(f"{row.name} is {row.kind}, not a reference, so it has no field {token}.{hint}", row.node)
        return self._schema.walk(column.table, (column.name, token))[0].reference

    def truth(self, value: Typed) -> Formula:
        if value.table:
            return Not(Empty(value.formula))
        return self.convert(value, Kind.TRUTH).formula

    def number(self, value: Typed) -> Typed:
        """An operand of arithmetic: a number or a date."""
        return value if value.kind is Kind.DATE else self.convert(value, Kind.NUMBER)

    def date(self, value: Typed) -> Typed:
        if not isinstance(value.formula, Constant) or value.kind is not Kind.TEXT:
            return self.convert(value, Kind.DATE)
        if (seconds := seconds_of(spelled := str(value.formula.value or ""))) is None:
            raise Mistake(f'"{spelled}" is not a date.{_DATE_HINT}', value.node)
        return Typed(Constant(Fraction(seconds)), Kind.DATE, value.node)

    def text(self, value: Typed) -> Formula:
        """A text to look inside."""
        if value.table:
            field = f"{value.name if value.column else 'x'}.{self._schema.display_field(value.table) or 'name'}"
            raise Mistake(f"a record stands for its sys_id. Use one of its fields, such as {field}.", value.node)
        return self.convert(value, Kind.TEXT).formula

    def part(self, value: Typed, whole: Typed) -> Formula:
        """A text to look for. A record will do, since a list field holds sys_ids."""
        if isinstance(value.formula, Constant):
            if value.kind is not Kind.TEXT:
                raise Mistake(f"this is {value.kind}, but text is needed here. Put it in quotes.", value.node)
            if value.formula.value is None:
                raise Mistake("a test with empty text is always false. Use empty(...).", value.node)
            _refuse_capitals(str(value.formula.value), whole, value.node)
        return self.convert(value, Kind.TEXT).formula

    def convert(self, value: Typed, kind: Kind) -> Typed:
        if value.kind is kind:
            return value
        if not self._can_become(value, kind):
            hint = " Compare it with something, or use empty(...)." if kind is Kind.TRUTH else ""
            raise Mistake(f"{value.name} is {value.kind}, but {kind} is needed here.{hint}", value.node)
        assert value.column is not None
        column = self._guesses[value.column.key] = replace(value.column, type=_GUESSES[kind])
        return Typed(_with_column(value.formula, column), kind, value.node)

    def _can_become(self, value: Typed, kind: Kind) -> bool:
        column = value.column
        if column is None or column.type is not FieldType.TEXT or value.table:
            return False
        # Choice lists often keep numbers in a text column.
        numbered = bool(column.choices) and all(number_of(choice.value) is not None for choice in column.choices)
        return _is_open(column) or (kind is Kind.NUMBER and numbered)

    def comparable(self, left: Typed, right: Typed, *, ordered: bool) -> tuple[Formula, Formula]:
        """The two sides of a comparison, brought to one kind."""
        if left.is_literal and not right.is_literal:
            second, first = self.comparable(right, left, ordered=ordered)
            return first, second
        if ordered and left.kind is not Kind.DATE:
            spells_date = isinstance(right.formula, Constant) and seconds_of(str(right.formula.value)) is not None
            left = self.convert(left, Kind.DATE if spells_date or right.kind is Kind.DATE else Kind.NUMBER)
        if isinstance(right.formula, Constant):
            if right.kind is not Kind.TEXT and left.column and _is_open(left.column):
                left = self.convert(left, right.kind)
            return left.formula, Constant(self._literal(right.formula.value, left, right.node))
        self._refuse_strangers(left, right)
        if left.kind is Kind.TEXT:
            return self.convert(left, right.kind).formula, right.formula
        return left.formula, self.convert(right, left.kind).formula

    def _refuse_strangers(self, left: Typed, right: Typed) -> None:
        tables = left.table, right.table
        if all(map(self._schema.is_complete, tables)) and not self._schema.overlap(*tables):
            raise Mistake(f"a row of {left.table} is never a row of {right.table}.", right.node)

    def _literal(self, value: bool | Fraction | str | None, other: Typed, node: Node) -> bool | Fraction | str | None:
        """A literal as a value of the kind that it is compared with."""
        if value is None and other.kind is not Kind.TRUTH:
            return None
        if isinstance(value, bool):
            text = str(value).lower()
        else:
            text = number_text(value) if isinstance(value, Fraction) else value or ""
        text = _choice_value(text, other, node)
        if other.kind is Kind.TEXT:
            self._refuse_display_value(text, other, node)
            _refuse_capitals(text, other, node)
            return text
        if other.function == "weekday":
            return _weekday(text, node)
        seconds = seconds_of(text)
        converted = {
            Kind.TRUTH: _TRUTH_SPELLINGS.get(text.lower()),
            Kind.NUMBER: value if isinstance(value, Fraction) else number_of(text),
            Kind.DATE: None if seconds is None else Fraction(seconds),
        }[other.kind]
        if converted is None:
            hint = _DATE_HINT if other.kind is Kind.DATE else ""
            raise Mistake(f'"{text}" cannot be compared with {other.kind}.{hint}', node)
        return converted

    def _refuse_display_value(self, text: str, other: Typed, node: Node) -> None:
        if other.table and not is_sys_id(text):
            field = self._schema.display_field(other.table) or "name"
            hint = f'Compare one of its fields, as in {other.name if other.column else "x"}.{field} == "{text}".'
            raise Mistake(f'a record stands for its sys_id, and "{text}" is not one. {hint}', node)


def _is_open(column: Column) -> bool:
    return column.origin is Origin.INFERRED and column.type is FieldType.TEXT


def _refuse_capitals(text: str, other: Typed, node: Node) -> None:
    if other.function == "lower" and text != text.lower():
        raise Mistake(f'lower(...) has no capitals. Write "{text.lower()}".', node)


def _weekday(text: str, node: Node) -> Fraction:
    for number, name in enumerate(_WEEKDAYS, 1):
        if text.lower() in (name, str(number)):
            return Fraction(number)
    raise Mistake(f'"{text}" is not a weekday. They go from 1 or "Monday" to 7 or "Sunday".', node)


def _choice_value(text: str, other: Typed, node: Node) -> str:
    """The stored value that a choice's value or label means. A script can store others, so those may pass."""
    column = other.column
    if column is None or not column.choices or any(choice.value == text for choice in column.choices):
        return text
    if other.kind is Kind.NUMBER and number_of(text) is not None:
        return text
    folded = text.casefold()
    meant = sorted({each.value for each in column.choices if folded in (each.label.casefold(), each.value.casefold())})
    if len(meant) == 1:
        return meant[0]
    if meant:
        raise Mistake(f'"{text}" is the label of {" and of ".join(meant)}. Write the value.', node)
    spellings = [spelling for choice in column.choices for spelling in (choice.label, choice.value)]
    if other.kind is Kind.NUMBER or (column.origin is Origin.EXPORT and did_you_mean(text, spellings, cutoff=_SLIP)):
        listed = ", ".join(f'{choice.value} "{choice.label}"' for choice in column.choices)
        hint = did_you_mean(f'"{text}"', (f'"{spelling}"' for spelling in spellings)) or f" Its choices are {listed}."
        raise Mistake(f'{column.name} has no choice "{text}".{hint}', node)
    return text
