"""Lowers the parse tree of an invariant to the few kinds of formula that the evaluators know."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any, Literal

from lark import Token, Tree

from knockon.frontend.invariants.types import Kind, Mistake, Node, Typed, Typing
from knockon.ir.formulas import (
    Binary,
    Bound,
    Constant,
    Derived,
    Earlier,
    Empty,
    Exists,
    Formula,
    Invariant,
    IsIn,
    Not,
    Old,
    Sum,
    TextTest,
    parts,
)
from knockon.ir.source import Span
from knockon.readers.suggestions import did_you_mean
from knockon.servicenow.values import SECONDS_A_DAY

_TRUE = Constant(True)
_STEP_FUNCTIONS = frozenset({"old", "changed", "inserted", "earlier"})
# A definition can take the name of any other function, so that a new one never breaks a file.
_RESERVED = _STEP_FUNCTIONS | {"empty", "exists", "count", "sum", "all"}
_SECONDS_IN = {"minutes_between": 60, "hours_between": 3600, "days_between": SECONDS_A_DAY}
_FUNCTIONS = _RESERVED | {"length", "lower", "weekday", *_SECONDS_IN}
# By the token of the verb.
_TEXT_TESTS: dict[str, TextTest] = {
    "CONTAINS": "contains",
    "CONTAIN": "contains",
    "STARTS": "starts",
    "START": "starts",
    "ENDS": "ends",
    "END": "ends",
}
_OTHER_SPELLINGS = {
    **dict.fromkeys(("contains", "includes", "indexof", "like"), ("contains", "does not contain")),
    **dict.fromkeys(("starts", "startswith"), ("starts with", "does not start with")),
    **dict.fromkeys(("ends", "endswith"), ("ends with", "does not end with")),
}
# Definitions that each use the last one twice would otherwise double without end.
_LARGEST = 100_000


def unquote(token: str) -> str:
    return re.sub(r"""\\(["'\\])""", r"\1", token[1:-1])


def operator_hint(word: str, negated: bool = False) -> str:
    """How to write a test of text that was spelled as in a script or a query, with a space before it."""
    phrases = _OTHER_SPELLINGS.get(word.lower().replace("_", ""))
    return f' Write it as in `x {phrases[negated]} "text"`.' if phrases else ""


def _joined(operator: Literal["and", "or"], operands: Sequence[Formula]) -> Formula:
    """A balanced tree, so that a list of a thousand values does not nest a thousand deep."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return Binary(operator, _joined(operator, operands[:half]), _joined(operator, operands[half:]))


def _implies(premise: Formula, conclusion: Formula) -> Formula:
    return conclusion if premise is _TRUE else Binary("or", Not(premise), conclusion)


def _exists(variables: Sequence[Bound], where: Formula) -> Formula:
    for variable in reversed(variables):
        where = Exists(variable, where)
    return where


def _sum(variables: Sequence[Bound], value: Formula, where: Formula) -> Formula:
    for variable in reversed(variables):
        value, where = Sum(variable, value, where), _TRUE
    return value


class Lowering:
    """Lowers one invariant or goal. Each `_lower_` method takes the children of the grammar rule of its name."""

    def __init__(self, typing: Typing, definitions: Iterable[Tree[Any]] = ()) -> None:
        self._typing = typing
        self._definitions: dict[str, Tree[Any]] = {}
        for definition in definitions:
            name = definition.children[0]
            assert isinstance(name, Token)
            if name.lower() in (*_RESERVED, *self._definitions):
                raise Mistake(f"there is a function {name} already. Give this one another name.", name)
            self._definitions[name.lower()] = definition
        self._variables: dict[str, Typed] = {}
        # The definitions being expanded, outermost first.
        self._expanding: list[str] = []
        self._called: set[str] = set()

    def invariant(self, name: str, tree: Node, span: Span) -> Invariant:
        rows, body = self._leading_rows(tree)
        # An invariant that asks about inserted rows would be pointless if it skipped them.
        skips_new_rows = bool(self._called & {"old", "changed"}) and "inserted" not in self._called
        return Invariant(name, rows, body, bool(self._called & _STEP_FUNCTIONS), skips_new_rows, span)

    def condition(self, tree: Node) -> Formula:
        return self._typing.truth(self._value(tree))

    def _leading_rows(self, tree: Node) -> tuple[tuple[Bound, ...], Formula]:
        if not isinstance(tree, Tree) or tree.data != "every":
            return (), self.condition(tree)
        rows, rest = tree.children
        with self._binding(rows) as (variables, where):
            further, body = self._leading_rows(rest)
        return (*variables, *further), _implies(where, body)

    @contextmanager
    def _binding(self, rows: Tree[Any]) -> Iterator[tuple[list[Bound], Formula]]:
        *bindings, where = rows.children
        outer, variables = dict(self._variables), []
        for binding in bindings:
            *names, table = binding.scan_values(bool)
            for name in names:
                if name in self._variables:
                    raise Mistake(f"{name} already stands for a row here. Give this one another name.", name)
                # A definition's own variables must not capture those in its arguments.
                variable = Bound(".".join([*self._expanding, name]), self._typing.table(table))
                self._variables[name] = Typed(variable, Kind.TEXT, name, variable.table)
                variables.append(variable)
        yield variables, _TRUE if where is None else self.condition(where)
        self._variables = outer

    def _value(self, tree: Node) -> Typed:
        assert isinstance(tree, Tree)
        lowered: Typed | Formula = getattr(self, f"_lower_{tree.data}")(tree, *tree.children)
        return lowered if isinstance(lowered, Typed) else Typed(lowered, Kind.TRUTH, tree)

    def _lower_every(self, _: Node, rows: Tree[Any], body: Node) -> Formula:
        with self._binding(rows) as (variables, where):
            return Not(_exists(variables, Not(_implies(where, self.condition(body)))))

    def _lower_all(self, node: Node, body: Node, rows: Tree[Any]) -> Formula:
        return self._lower_every(node, rows, body)

    def _lower_exists(self, _: Node, rows: Tree[Any]) -> Formula:
        with self._binding(rows) as (variables, where):
            return _exists(variables, where)

    def _lower_count(self, node: Node, rows: Tree[Any]) -> Typed:
        with self._binding(rows) as (variables, where):
            return Typed(_sum(variables, Constant(Fraction(1)), where), Kind.NUMBER, node)

    def _lower_total(self, node: Node, value: Node, rows: Tree[Any]) -> Typed:
        with self._binding(rows) as (variables, where):
            summand = self._typing.convert(self._value(value), Kind.NUMBER)
            return Typed(_sum(variables, summand.formula, where), Kind.NUMBER, node)

    def _lower_implication(self, _: Node, premise: Node, conclusion: Node) -> Formula:
        return _implies(self.condition(premise), self.condition(conclusion))

    def _lower_disjunction(self, _: Node, *operands: Node) -> Formula:
        return _joined("or", [self.condition(operand) for operand in operands])

    def _lower_conjunction(self, _: Node, *operands: Node) -> Formula:
        return _joined("and", [self.condition(operand) for operand in operands])

    def _lower_denial(self, _: Node, operand: Node) -> Formula:
        return Not(self.condition(operand))

    def _lower_chain(self, _: Node, *items: Node) -> Formula:
        values = [self._value(item) for item in items[::2]]
        links = zip(values, items[1::2], values[1:], strict=False)
        return _joined("and", [self._compare(left, str(comparator), right) for left, comparator, right in links])

    def _compare(self, left: Typed, comparator: str, right: Typed) -> Formula:
        first, second = self._typing.comparable(left, right, ordered=comparator not in ("==", "!="))
        meanings: dict[str, Formula] = {
            "==": Binary("==", first, second),
            "!=": Not(Binary("==", first, second)),
            "<": Binary("<", first, second),
            "<=": Binary("<=", first, second),
            ">": Binary("<", second, first),
            ">=": Binary("<=", second, first),
        }
        return meanings[comparator]

    def _lower_membership(self, _: Node, subject: Node, negated: Token | None, *items: Node) -> Formula:
        value = self._value(subject)
        among = _joined("or", [self._compare(value, "==", self._value(item)) for item in items])
        return Not(among) if negated else among

    def _lower_text_match(self, _: Node, left: Node, phrase: Tree[Any], right: Node) -> Formula:
        words = [word.type for word in phrase.scan_values(bool)]
        whole, operator = self._value(left), next(_TEXT_TESTS[word] for word in words if word in _TEXT_TESTS)
        test = Binary(operator, self._typing.text(whole), self._typing.part(self._value(right), whole))
        return Not(test) if "NEGATED" in words else test

    def _lower_class_test(self, _: Node, subject: Node, negated: Token | None, table: Token) -> Formula:
        value = self._value(subject)
        # Operators on the platform read "is empty", and no table has that name.
        if table.lower() == "empty":
            test = self._empty(value)
        elif value.kind is Kind.TEXT and not value.is_literal:
            test = IsIn(value.formula, self._typing.table(table))
        else:
            raise Mistake(f"`is` asks which table a record is in, but {value.name} is {value.kind}. Use ==.", subject)
        return Not(test) if negated else test

    def _lower_arithmetic(self, node: Node, left: Node, sign: Token, right: Node) -> Typed:
        sides = [self._value(left), self._value(right)]
        if sign == "-" and any(side.kind is Kind.TEXT and side.is_literal for side in sides):
            # As in `opened_at - "2025-01-01"`.
            sides = [side if side.kind is Kind.NUMBER else self._typing.date(side) for side in sides]
        first, second = map(self._typing.number, sides)
        # A date moved by some seconds is a date; the distance between two dates is a number.
        kind = Kind.NUMBER if first.kind is second.kind else Kind.DATE
        return Typed(Binary(sign.value, first.formula, second.formula), kind, node)

    def _lower_negative(self, node: Node, _: Token, operand: Node) -> Typed:
        number = self._typing.convert(self._value(operand), Kind.NUMBER).formula
        if isinstance(number, Constant) and isinstance(number.value, Fraction):
            return Typed(Constant(-number.value), Kind.NUMBER, node)
        return Typed(Binary("-", Constant(Fraction(0)), number), Kind.NUMBER, node)

    def _lower_attribute(self, node: Node, row: Node, name: Token) -> Typed:
        owner = self._value(row)
        if name.lower() == "sys_id" and isinstance(owner.formula, Bound):
            return Typed(owner.formula, Kind.TEXT, node)
        return self._typing.attribute(owner, name, node)

    def _lower_number(self, node: Node, digits: Token) -> Typed:
        return Typed(Constant(Fraction(digits)), Kind.NUMBER, node)

    def _lower_text(self, node: Node, quoted: Token) -> Typed:
        return Typed(Constant(unquote(quoted) or None), Kind.TEXT, node)

    def _lower_truth(self, _: Node, word: Token) -> Formula:
        return Constant(word.lower() == "true")

    def _lower_variable(self, node: Node, name: Token) -> Typed:
        if variable := self._variables.get(name):
            return replace(variable, node=node)
        if name.lower() in ("null", "nil", "none", "empty"):
            raise Mistake(f"there is no value called {name}. Use empty(...).", name)
        row = next(reversed(self._variables), None)
        reading = f"For a field write {row}.{name}" if row else f"Bind it with exists({name} in TABLE where ...)"
        hint = did_you_mean(name, self._variables) or f' {reading}; for text, "{name}".'
        raise Mistake(f"{name} is not a variable here.{hint}", name)

    def _lower_call(self, node: Node, name: Token, *arguments: Node) -> Typed | Formula:
        function, known = name.lower(), sorted({*_FUNCTIONS, *self._definitions})
        if function not in known:
            hint = operator_hint(name) or did_you_mean(name, known) or f" The functions are {', '.join(known)}."
            raise Mistake(f"there is no function {name}.{hint}", name)
        definition = self._definitions.get(function)
        wanted = len(definition.children) - 2 if definition else 2 if function in _SECONDS_IN else 1
        if len(arguments) != wanted:
            raise Mistake(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {len(arguments)}.", node)
        values = [self._value(argument) for argument in arguments]
        if definition:
            return self._expanded(definition, values, node)
        if function in _SECONDS_IN:
            start, end = (self._typing.date(value).formula for value in values)
            unit = Constant(Fraction(_SECONDS_IN[function]))
            return Typed(Binary("/", Binary("-", end, start), unit), Kind.NUMBER, node)
        return self._built_in(function, values[0], node)

    def _expanded(self, definition: Tree[Any], values: Sequence[Typed], node: Node) -> Typed:
        name, *parameters, body = definition.children
        if name in self._expanding:
            raise Mistake(f"{name} is defined in terms of itself.", node)
        outer, self._variables = self._variables, dict(zip(map(str, parameters), values, strict=True))
        self._expanding.append(str(name))
        value = self._value(body)
        self._expanding.pop()
        self._variables = outer
        if next(islice(parts(value.formula), _LARGEST, None), None):
            raise Mistake(f"{name} grows too large when it is written out. Simplify it.", node)
        return replace(value, node=node)

    def _built_in(self, function: str, value: Typed, node: Node) -> Typed | Formula:
        self._called.add(function)
        match function:
            case "old":
                return replace(value, formula=value.formula if value.is_literal else Old(value.formula), node=node)
            case "changed":
                return Not(Binary("==", Old(value.formula), value.formula))
            case "earlier":
                return Earlier(self._typing.truth(value))
            case "length":
                return Typed(Derived("length", self._typing.text(value)), Kind.NUMBER, node)
            case "lower":
                return Typed(Derived("lower", self._typing.text(value)), Kind.TEXT, node)
            case "weekday":
                return Typed(Derived("weekday", self._typing.date(value).formula), Kind.NUMBER, node)
            case "inserted" if isinstance(value.formula, Bound):
                return Not(Old(IsIn(value.formula, value.table)))
            case "inserted":
                raise Mistake("inserted takes a variable that stands for a row.", value.node)
        return self._empty(value)

    def _empty(self, value: Typed) -> Formula:
        if value.kind is Kind.TRUTH:
            raise Mistake(f"{value.name} is true or false, and empty counts as false. Use `not`.", value.node)
        return Empty(value.formula)
