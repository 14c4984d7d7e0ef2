"""Numbers as scripts compute them, which is in floating point, and as fields keep them.

A number is the decimal that it prints as, so comparing two is exact. So is arithmetic on whole numbers, halves and
quarters. In a proof, any other result is only known to lie close to the exact one.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from knockon.solver.logic import terms
from knockon.solver.logic.terms import ZERO, Op, Sort, Symbol, Term, and_, at_most, const, eq, implies, ite, less

INFINITY = 10**40
# Beside a constant of this size, an ordinary whole number can need more digits than a float has.
_LARGE = 10**13
_FINEST_EXACT_STEP = 1024
# Some thousand times the true bound, which leaves room for the operands' own distance from their decimals.
_ERROR = Fraction(1, 10**12)
_HUNDREDTHS = _MOST_PERCENT = 100


def _in_floats(name: str, compute: Callable[[float, float], float]) -> Symbol:
    def meaning(first: Fraction, second: Fraction) -> Fraction:
        try:
            result = compute(float(first), float(second))
        except (ZeroDivisionError, ValueError, OverflowError):
            return Fraction(0)
        return Fraction(repr(max(-float(INFINITY), min(result, float(INFINITY)))))

    return Symbol(name, Sort.REAL, meaning)


def _remainder(left: Term, right: Term) -> Term:
    return terms.subtract(left, terms.multiply(right, terms.truncate(terms.divide(left, right))))


class Arithmetic(NamedTuple):
    exact: Callable[[Term, Term], Term]
    rounded: Symbol


SUM = Arithmetic(terms.add, _in_floats("float sum", operator.add))
PRODUCT = Arithmetic(terms.multiply, _in_floats("float product", operator.mul))
QUOTIENT = Arithmetic(terms.divide, _in_floats("float quotient", operator.truediv))
REMAINDER = Arithmetic(_remainder, _in_floats("float remainder", math.fmod))
# The database divides the exact total, and only then rounds.
MEAN = Arithmetic(
    terms.divide, Symbol("mean", Sort.REAL, lambda total, count: Fraction(repr(float(total / count))) if count else 0)
)
ROUNDED = {each.rounded: each for each in (SUM, PRODUCT, QUOTIENT, REMAINDER, MEAN)}
# What a field keeps of a number with more than two decimals, given that number and the scale.
KEPT = Symbol("kept", Sort.REAL)


@terms.remembered
def step(number: Term) -> Fraction | None:
    """An amount of which the number is plainly a whole multiple."""
    if number.op is Op.CONST:
        return abs(Fraction(number.data))
    if number.op is Op.REAL:
        return step(number.args[0])
    if number.op not in (Op.ADD, Op.MULTIPLY, Op.ITE):
        return Fraction(1) if number.sort is Sort.INT else None
    first, second = map(step, number.args[-2:])
    if first is None or second is None:
        return None
    if number.op is Op.MULTIPLY:
        return first * second
    return Fraction(math.gcd(first.numerator, second.numerator), math.lcm(first.denominator, second.denominator))


def _comes_in(number: Term, parts_of_one: int) -> bool:
    return (amount := step(number)) is not None and parts_of_one % amount.denominator == 0


def is_exact(number: Term) -> bool:
    """Whether a float plainly holds it, and its sums with others of the kind, without any error."""
    return _comes_in(number, _FINEST_EXACT_STEP) and not (number.op is Op.CONST and abs(number.data) >= _LARGE)


def negated(number: Term) -> Term:
    return terms.multiply(const(-1), number)


def compute(arithmetic: Arithmetic, first: Term, second: Term, rounds: bool) -> Term:
    """Without `rounds` only constants are rounded. That suits a search, whose witnesses are replayed."""
    if first.op is Op.CONST and second.op is Op.CONST:
        return const(terms.apply(arithmetic.rounded, first, second).data)
    exact = arithmetic.exact(first, second)
    if (
        not rounds
        or exact in (first, second, negated(first), negated(second))
        or all(map(is_exact, (first, second, exact)))
    ):
        return exact
    return terms.apply(arithmetic.rounded, terms.real(first), terms.real(second))


@terms.remembered
def fits_a_field(number: Term) -> bool:
    """Whether it has at most two decimals, or comes from fields as it is."""
    if number.op is Op.ITE:
        return fits_a_field(number.args[1]) and fits_a_field(number.args[2])
    return _is_from_fields(number) or _comes_in(number, _HUNDREDTHS)


def _is_from_fields(term: Term) -> bool:
    return term.op is Op.APPLY and term.sort is Sort.REAL and (term.data.is_input or term.data is KEPT)


def _size(number: Term) -> Term:
    return ite(less(number, ZERO), negated(number), number)


def _is_whole(number: Term) -> Term:
    return const(True) if _comes_in(number, 1) else eq(number, terms.floor(number))


def lemmas(cone: Sequence[Term]) -> Iterator[Term]:
    calls = [term for term in cone if term.op is Op.APPLY and term.sort is Sort.REAL]
    for call in calls:
        if call.data in ROUNDED:
            yield from _about_rounding(call, ROUNDED[call.data])
            if call.data is QUOTIENT.rounded and call.args[1].op is not Op.CONST:
                yield from _about_shares(call, cone)
        elif call.data is KEPT:
            yield from _about_keeping(call, [each for each in calls if _is_from_fields(each) and each is not call])


def _about_rounding(result: Term, arithmetic: Arithmetic) -> Iterator[Term]:
    first, second = result.args
    exact, of_whole_numbers = arithmetic.exact(first, second), and_(_is_whole(first), _is_whole(second))
    if any(each.op is Op.CONST and abs(each.data) >= _LARGE for each in result.args):
        of_whole_numbers = terms.FALSE
    if arithmetic in (QUOTIENT, MEAN):
        alike = and_(eq(terms.floor(result), terms.floor(exact)), eq(_is_whole(result), _is_whole(exact)))
        yield implies(of_whole_numbers, alike)
    else:
        yield implies(of_whole_numbers, eq(result, exact))
    if arithmetic is REMAINDER:
        yield terms.or_(eq(second, ZERO), less(_size(result), _size(second)))
        yield ite(less(first, ZERO), at_most(result, ZERO), at_most(ZERO, result))
        return
    scale = terms.add(_size(first), _size(second)) if arithmetic is SUM else _size(exact)
    yield at_most(_size(terms.subtract(result, exact)), terms.multiply(const(_ERROR), scale))
    if arithmetic in (SUM, PRODUCT):
        yield eq(result, terms.unevaluated(result.data, second, first))
    yield eq(eq(result, ZERO), eq(exact, ZERO))
    # Rounding keeps the order of numbers, and leaves those alone that a float holds.
    for mark in (ZERO, first, second) if arithmetic is SUM else (first,):
        yield implies(at_most(mark, exact), at_most(mark, result))
        yield implies(at_most(exact, mark), at_most(result, mark))


def _about_shares(quotient: Term, cone: Sequence[Term]) -> Iterator[Term]:
    """What bounds a share of a count, said without the division, on which Z3 soon gives up."""
    part, whole = quotient.args
    mentioned = (term.data for term in cone if term.op is Op.CONST and term.sort in (Sort.INT, Sort.REAL))
    ordinary = sorted(
        {0, 1, *(number for number in mentioned if number.denominator == 1 and 0 < number <= _MOST_PERCENT)}
    )
    counts = and_(_is_whole(part), _is_whole(whole), less(ZERO, whole))
    for mark in map(const, ordinary):
        share = terms.multiply(mark, whole)
        yield implies(counts, eq(at_most(part, share), at_most(quotient, mark)))
        yield implies(counts, eq(at_most(share, part), at_most(mark, quotient)))


def _about_keeping(kept: Term, held: Sequence[Term]) -> Iterator[Term]:
    """It is rounded no further than to the next hundredth, and not past what another field holds."""
    number, _ = kept.args
    before, after = (terms.multiply(const(_HUNDREDTHS), each) for each in (number, kept))
    yield at_most(terms.floor(before), after)
    yield at_most(after, negated(terms.floor(negated(before))))
    for mark in held:
        yield implies(at_most(mark, number), at_most(mark, kept))
        yield implies(at_most(number, mark), at_most(kept, mark))
