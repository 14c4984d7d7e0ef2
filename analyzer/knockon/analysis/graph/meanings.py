"""What an expression says about fields: which it is computed from, and which it pins to particular values."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple, TypeAlias

from knockon.ir.expressions import UNDEFINED, Const, Op
from knockon.ir.queries import Operator, Query, Term

# A record's name and a path from it. With the empty path it stands for the row itself.
Location: TypeAlias = tuple[str, tuple[str, ...]]
Locations: TypeAlias = frozenset[Location]
# The locations known to hold particular values. None where that outcome is impossible.
Pins: TypeAlias = Locations | None

NOWHERE: Locations = frozenset()

_RULES_OUT = frozenset({
    Operator.NOT_EQUALS, Operator.NOT_IN, Operator.NOT_LIKE, Operator.IS_NOT_EMPTY, Operator.NOT_SAME_AS,
    Operator.NOT_ON, Operator.DOES_NOT_HAVE, Operator.EXCLUDING,
})  # fmt: skip
_SAYS_NOTHING = frozenset({
    Operator.ANYTHING, Operator.CHANGES, Operator.CHANGES_FROM, Operator.TEXT_SEARCH, Operator.RELATED,
    Operator.UNKNOWN,
})  # fmt: skip
# A test on the result of one of these is a test on its operand.
_CONVERSIONS = frozenset({
    Op.TEXT, Op.NUMBER, Op.PARSE_INT, Op.PARSE_FLOAT, Op.FLOOR, Op.LOWER, Op.UPPER, Op.TRIM, Op.SECONDS, Op.DATE,
    Op.DATE_TIME, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE,
})  # fmt: skip
_COMPARISONS: dict[Op, Callable[[float, float], bool]] = {
    Op.EQUAL: float.__eq__,
    Op.IDENTICAL: float.__eq__,
    Op.LESS: float.__lt__,
    Op.AT_MOST: float.__le__,
}


class Meaning(NamedTuple):
    inputs: Locations = NOWHERE
    if_true: Pins = NOWHERE
    if_false: Pins = NOWHERE
    # The field whose present value this is, give or take a conversion, under each of its names.
    subject: Locations = NOWHERE
    # That field is a boolean, so ruling one value out pins the other.
    two_valued: bool = False
    # The field whose earlier value this is. Comparing the two is a test for change.
    former: Locations = NOWHERE
    constant: Const | None = None
    # For `indexOf` and `length`: a telling result, what is pinned at that result, and what at any other.
    landmark: tuple[float, Locations, Locations] | None = None

    def negated(self) -> "Meaning":
        return Meaning(self.inputs, self.if_false, self.if_true)

    def given(self, known: Pins) -> "Meaning":
        """This value, on a path where `known` holds as well."""
        if known == NOWHERE:
            return self
        return self._replace(if_true=both(self.if_true, known), if_false=both(self.if_false, known))


def both(first: Pins, second: Pins) -> Pins:
    return None if first is None or second is None else first | second


def either(first: Pins, second: Pins) -> Pins:
    if first is None or second is None:
        return second if first is None else first
    return first & second


def inputs_of(meanings: Iterable[Meaning]) -> Locations:
    return NOWHERE.union(*(meaning.inputs for meaning in meanings))


def constant(value: Const) -> Meaning:
    truthy = value.value is not UNDEFINED and bool(value.value) and value.value == value.value
    return Meaning(NOWHERE, NOWHERE if truthy else None, None if truthy else NOWHERE, constant=value)


def one_of(first: Meaning, second: Meaning, chosen_by: Locations) -> Meaning:
    """The value is either of these."""
    # A constant alternative is a default, as in `field || ''`: a test on the whole still tests the field.
    variable = [meaning for meaning in (first, second) if meaning.constant is None]
    return Meaning(
        first.inputs | second.inputs | chosen_by,
        either(first.if_true, second.if_true),
        either(first.if_false, second.if_false),
        subject=variable[0].subject & variable[-1].subject if variable else NOWHERE,
        two_valued=first.two_valued and second.two_valued,
        former=first.former | second.former,
    )


def applied(op: Op, operands: list[Meaning]) -> Meaning:
    inputs, first = inputs_of(operands), operands[0]
    match op:
        case Op.NOT:
            return first.negated()
        case Op.AND:
            return reduce(lambda a, b: one_of(a._replace(if_true=None), b.given(a.if_true), NOWHERE), operands)
        case Op.OR:
            return reduce(lambda a, b: one_of(a._replace(if_false=None), b.given(a.if_false), NOWHERE), operands)
        case Op.CHOOSE:
            return one_of(operands[1].given(first.if_true), operands[2].given(first.if_false), inputs)
        case Op.NIL | Op.STARTS_WITH | Op.ENDS_WITH:
            return Meaning(inputs, first.subject)
        case Op.LENGTH:
            return Meaning(inputs, NOWHERE, first.subject, landmark=(0.0, first.subject, NOWHERE))
        case Op.INDEX_OF:
            return Meaning(inputs, landmark=(-1.0, NOWHERE, _compared_fields(first, operands[1])))
    if op in _COMPARISONS:
        return _comparison(op, first, operands[1])
    variable = [operand for operand in operands if operand.inputs]
    if op in _CONVERSIONS and len(variable) == 1:
        only = variable[0]
        return Meaning(inputs, NOWHERE, only.subject, only.subject, only.two_valued, only.former)
    return Meaning(inputs)


def _compared_fields(left: Meaning, right: Meaning) -> Locations:
    return (left.subject - right.former - right.subject) | (right.subject - left.former - left.subject)


def _comparison(op: Op, left: Meaning, right: Meaning) -> Meaning:
    inputs, is_equality = left.inputs | right.inputs, op in (Op.EQUAL, Op.IDENTICAL)
    tested, other = (right, left) if left.constant else (left, right)
    value = other.constant.value if other.constant else None
    if tested.landmark and isinstance(value, int | float):
        mark, there, elsewhere = tested.landmark
        holds_there = _COMPARISONS[op](*((mark, float(value)) if tested is left else (float(value), mark)))
        return Meaning(inputs, there, elsewhere) if holds_there else Meaning(inputs, elsewhere, there)
    if is_equality and isinstance(value, bool) and not tested.subject:
        outcome = tested if value else tested.negated()
        return Meaning(inputs, outcome.if_true, outcome.if_false)
    fields = _compared_fields(left, right)
    return Meaning(inputs, fields, fields if not is_equality or tested.two_valued else NOWHERE)


def pins_of_term(term: Term[object], field: Meaning) -> Locations:
    if term.operator in _SAYS_NOTHING or (term.operator in _RULES_OUT and not field.two_valued):
        return NOWHERE
    return field.subject


def pins_of_query(query: Query[object], field_at: Callable[[tuple[str, ...]], Meaning]) -> Locations:
    """The fields that hold particular values in every row that matches."""

    def common(sets: Iterable[Locations]) -> Locations:
        return reduce(either, sets, None) or NOWHERE

    return common(
        NOWHERE.union(*(common(pins_of_term(term, field_at(term.path)) for term in clause) for clause in clauses))
        for clauses in query.alternatives
    )
