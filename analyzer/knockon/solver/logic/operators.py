"""The IR's operators on symbolic values."""

import re
from collections.abc import Callable, Hashable

from knockon.ir.expressions import Op, Returns
from knockon.ir.schema import FieldType
from knockon.solver.logic import numbers, terms, text, values
from knockon.solver.logic.terms import EMPTY, ZERO, Sort, Symbol, Term, and_, const, eq, free, ite, not_, or_
from knockon.solver.logic.values import Case, Kind, Value, as_number, as_text, boolean, choose, number, string, truthy

_WHOLE_START = re.compile(r"[+-]?(0x[\da-f]+|\d+)", re.ASCII | re.IGNORECASE)
_DECIMAL_START = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
# The texts that each way of making a number reads otherwise than a field does: '0x10' or ' ', and '1e3' or '.5'.
_MISLEADS_NUMBER = Symbol("misleads Number", Sort.BOOL, values.is_number_only_to_scripts)
_MISLEADS_PARSE_INT = Symbol(
    "misleads parseInt", Sort.BOOL, lambda written: bool(re.match(r"\s*[+-]?(0[xX]|\.|[\d.]+[eE])", written))
)
_MAKING_NUMBERS = (Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.REMAINDER, Op.NUMBER, Op.IS_NAN, Op.FLOOR)
_COMPARISONS = (Op.EQUAL, Op.LESS, Op.AT_MOST)
_TYPE_NAMES: dict[Kind | FieldType, str] = {
    Kind.UNDEFINED: "undefined",
    Kind.BOOLEAN: "boolean",
    Kind.NUMBER: "number",
    Kind.NAN: "number",
    Kind.TEXT: "string",
}


def unconstrained(name: Hashable, returns: Returns, *args: Term) -> Value:
    """A value about which nothing is known, but that the same name and arguments give it again."""
    if returns is Returns.BOOLEAN:
        return boolean(free(name, Sort.BOOL, *args))
    if returns is Returns.NUMBER:
        return number(free(name, Sort.REAL, *args), not_(free((name, "NaN"), Sort.BOOL, *args)))
    return values.of(Kind.TEXT if returns is Returns.TEXT else Kind.ANY, free(name, Sort.TEXT, *args))


def _arithmetic(arithmetic: numbers.Arithmetic, subtracts: bool = False) -> Callable[[Value, Value, bool], Value]:
    divides = arithmetic in (numbers.QUOTIENT, numbers.REMAINDER)

    def operate(first: Value, second: Value, rounds: bool) -> Value:
        (valid, left), (other_valid, right) = as_number(first), as_number(second)
        quantity = numbers.compute(arithmetic, left, numbers.negated(right) if subtracts else right, rounds)
        result = number(quantity, and_(valid, other_valid))
        return choose(eq(right, ZERO), unconstrained("by zero", Returns.ANY, left), result) if divides else result

    return operate


def _parsed_part(leaf: Term, whole: bool) -> Term:
    """Of a constant, the start that parseInt() or parseFloat() reads. Of a date, its year, which is not tracked."""
    if text.symbol_of(leaf) in (text.DATE, text.DATE_TIME):
        return text.numeral(free("year", Sort.INT, leaf))
    if leaf.op is not terms.Op.CONST:
        return leaf
    start = (_WHOLE_START if whole else _DECIMAL_START).match(leaf.data.strip())
    return const("" if not start else str(int(start[0], 16)) if "x" in start[0].lower() else start[0])


def _parse(value: Value, whole: bool) -> Value:
    source = text.at_leaves(("start", whole), as_text(value), lambda leaf: _parsed_part(leaf, whole))
    (valid, quantity), (leads, leading) = text.read(source, text.AS_NUMBER), text.read(source, text.AS_LEADING_NUMBER)
    if valid is not terms.TRUE and text.spelling(source) is not text.NUMERAL:
        valid, quantity = or_(valid, leads), ite(valid, quantity, leading)
    return number(terms.truncate(quantity) if whole else quantity, valid)


def _of_number(compute: Callable[[Term], Term]) -> Callable[[Value], Value]:
    def operate(value: Value) -> Value:
        valid, quantity = as_number(value)
        return number(compute(quantity), valid)

    return operate


def _spelled(spell: Callable[[Term], Term]) -> Callable[[Value], Value]:
    def operate(value: Value) -> Value:
        valid, seconds = as_number(value)
        return string(ite(valid, spell(seconds), EMPTY))

    return operate


def _seconds(value: Value) -> Value:
    valid, seconds = text.read(as_text(value), text.AS_MOMENT)
    return number(seconds, valid)


def _type_name(case: Case) -> Term:
    return (
        free("typeof", Sort.TEXT, case.term) if case.kind is Kind.ANY else const(_TYPE_NAMES.get(case.kind, "object"))
    )


def _on_text(name: str, returns: Returns, compute: Callable[..., Value]) -> Callable[..., Value]:
    """A string method. An unknown receiver may be a list, whose method of that name does something else."""

    def operate(receiver: Value, *arguments: Value) -> Value:
        texts = [as_text(argument) for argument in arguments]
        return values.merge(
            (
                case.guard,
                unconstrained(name, returns, case.term, *texts)
                if case.kind is Kind.ANY
                else compute(as_text(values.of(case.kind, case.term)), *texts),
            )
            for case in receiver
        )

    return operate


def _recase(symbol: Symbol) -> Callable[[Value], Value]:
    return lambda value: string(text.recased(symbol, as_text(value)))


def _test(symbol: Symbol) -> Callable[[Value, Value], Value]:
    return lambda value, part: boolean(text.has(symbol, as_text(value), as_text(part)))


_ARITHMETIC: dict[Op, Callable[[Value, Value, bool], Value]] = {
    Op.ADD: values.plus,
    Op.SUBTRACT: _arithmetic(numbers.SUM, subtracts=True),
    Op.MULTIPLY: _arithmetic(numbers.PRODUCT),
    Op.DIVIDE: _arithmetic(numbers.QUOTIENT),
    Op.REMAINDER: _arithmetic(numbers.REMAINDER),
}
_OPERATORS: dict[Op, Callable[..., Value]] = {
    Op.NOT: lambda value: boolean(not_(truthy(value))),
    Op.AND: lambda first, second: choose(truthy(first), second, first),
    Op.OR: lambda first, second: choose(truthy(first), first, second),
    Op.CHOOSE: lambda test, then, otherwise: choose(truthy(test), then, otherwise),
    Op.EQUAL: lambda first, second: boolean(values.equal(first, second)),
    Op.IDENTICAL: lambda first, second: boolean(values.identical(first, second)),
    Op.LESS: lambda first, second: boolean(values.before(first, second, or_equal=False)),
    Op.AT_MOST: lambda first, second: boolean(values.before(first, second, or_equal=True)),
    Op.TEXT: lambda value: string(as_text(value)),
    Op.NUMBER: _of_number(lambda quantity: quantity),
    Op.PARSE_INT: lambda value, *_: _parse(value, whole=True),
    Op.PARSE_FLOAT: lambda value: _parse(value, whole=False),
    Op.IS_NAN: lambda value: boolean(not_(as_number(value)[0])),
    Op.FLOOR: _of_number(terms.floor),
    Op.TYPE_OF: lambda value: string(values.fold(value, _type_name)),
    Op.NIL: lambda value: boolean(values.is_nil(value)),
    Op.LENGTH: _on_text("length", Returns.NUMBER, lambda subject: number(text.length(subject))),
    Op.INDEX_OF: _on_text("indexOf", Returns.NUMBER, lambda subject, part: number(text.index_of(subject, part))),
    Op.STARTS_WITH: _test(text.STARTS),
    Op.ENDS_WITH: _test(text.ENDS),
    Op.LOWER: _recase(text.LOWER),
    Op.UPPER: _recase(text.UPPER),
    Op.TRIM: _recase(text.TRIM),
    Op.SECONDS: _seconds,
    Op.DATE_TIME: _spelled(text.date_time),
    Op.DATE: _spelled(text.date),
}


@terms.remembered
def operate(op: Op, for_proof: bool, *operands: Value) -> Value:
    """A proof allows for rounding, and for oddly written numbers. A search has no use for either."""
    if for_proof and op is Op.PARSE_INT:
        operands = (_oddly_written(string(as_text(operands[0])), _MISLEADS_PARSE_INT),)
    elif for_proof and (op in _MAKING_NUMBERS or (op in _COMPARISONS and any(map(values.is_a_number, operands)))):
        operands = tuple(_oddly_written(operand, _MISLEADS_NUMBER) for operand in operands)
    return _ARITHMETIC[op](operands[0], operands[1], for_proof) if op in _ARITHMETIC else _OPERATORS[op](*operands)


def _oddly_written(value: Value, misleads: Symbol) -> Value:
    """The value, with any text at all in place of each open one that misleads."""

    def of_leaf(leaf: Term) -> Term:
        symbol = text.symbol_of(leaf)
        if not symbol or symbol.is_id or symbol in (text.NUMERAL, text.DATE, text.DATE_TIME):
            return leaf
        is_odd = terms.apply(misleads, leaf)
        if misleads is _MISLEADS_NUMBER:
            is_odd = and_(is_odd, not_(text.read(leaf, text.AS_NUMBER)[0]))
        return ite(is_odd, free(misleads.name, Sort.TEXT, leaf), leaf)

    return tuple(
        case._replace(term=text.at_leaves(misleads, case.term, of_leaf))
        if case.kind in (Kind.TEXT, FieldType.TEXT)
        else case
        for case in value
    )
