"""Simplifying a term while it is built must never change what it means."""

import itertools
import random
from fractions import Fraction

import pytest

from knockon.solver.logic import terms
from knockon.solver.logic.model import Model
from knockon.solver.logic.terms import FALSE, TRUE, Sort, and_, const, free, ite, not_, or_


@pytest.fixture(autouse=True)
def fresh_terms():
    terms.forget()


def random_formula(chance, atoms, depth):
    """A term, and the same formula as a function of the atoms' values."""
    if depth == 0:
        index = chance.randrange(len(atoms))
        return atoms[index], lambda values: values[index]
    (a, f), (b, g), (c, h) = (random_formula(chance, atoms, chance.randrange(depth)) for _ in range(3))
    return chance.choice(
        [
            (not_(a), lambda values: not f(values)),
            (and_(a, b, c), lambda values: f(values) and g(values) and h(values)),
            (or_(a, b), lambda values: f(values) or g(values)),
            (terms.join(a, b), lambda values: f(values) or g(values)),
            (ite(a, b, c), lambda values: g(values) if f(values) else h(values)),
            (and_(a, terms.given(b, a)), lambda values: f(values) and g(values)),
        ]
    )


def test_logic_keeps_its_meaning(fuzz_seed):
    chance, atoms = random.Random(fuzz_seed), [free(name, Sort.BOOL) for name in "pqr"]
    models = {
        values: Model(dict(zip(atoms, values, strict=True)), ())
        for values in itertools.product([False, True], repeat=3)
    }
    for _ in range(200):
        term, meaning = random_formula(chance, atoms, 5)
        assert all(model.holds(term) == meaning(values) for values, model in models.items())


def test_a_branch_and_its_opposite_join_to_the_guard_before_them():
    outer, test = free("outer", Sort.BOOL), and_(free("a", Sort.BOOL), free("b", Sort.BOOL))
    assert terms.join(and_(outer, test), and_(outer, not_(test))) is outer
    assert and_(test, not_(test)) is FALSE


def test_a_value_written_under_a_guard_is_plain_under_that_guard():
    guard, old = free("guard", Sort.BOOL), free("old", Sort.TEXT)
    value = ite(guard, const("new"), old)
    assert terms.given(value, and_(guard, free("more", Sort.BOOL))) is const("new")
    assert terms.given(value, not_(guard)) is old
    assert terms.given(value, TRUE) is value


@pytest.mark.parametrize("number", [-86_401, -7, -1, 0, 5, 86_399, 86_400])
def test_rounding_down_a_quotient_stays_in_whole_numbers(number):
    variable = free("n", Sort.INT)
    rounded = terms.floor(terms.add(terms.divide(variable, const(86_400)), const(Fraction(1, 3))))
    assert all(part.sort is Sort.INT for part in terms.reachable([rounded], set()))
    assert Model({variable: number}, ()).value(rounded) == (Fraction(number, 86_400) + Fraction(1, 3)) // 1
