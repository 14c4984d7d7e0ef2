from fractions import Fraction
from random import Random

import pytest

from knockon.solver.logic import numbers, terms, text
from knockon.solver.logic.model import Model
from knockon.solver.logic.terms import Sort, const, free, reachable


@pytest.fixture(autouse=True)
def fresh_terms():
    terms.forget()


def some_number(random):
    whole = random.choice([0, 1, 3, 49, random.randrange(10**6)]) * random.choice([1, -1])
    return Fraction(repr(whole / random.choice([1, 1, 2, 3, 10, 100, 10**7])))


@pytest.mark.parametrize("arithmetic", numbers.ROUNDED.values(), ids=lambda each: each.rounded.name)
def test_all_that_is_said_of_a_rounded_result_is_true_of_floats(arithmetic):
    random, first, second = Random(1), free("first", Sort.REAL), free("second", Sort.REAL)
    said = list(numbers.lemmas(reachable([numbers.compute(arithmetic, first, second, rounds=True)], set())))
    assert said
    for _ in range(1500):
        values = {first: some_number(random), second: some_number(random)}
        if values[second] or arithmetic in (numbers.SUM, numbers.PRODUCT):
            assert all(map(Model(values, ()).holds, said)), list(values.values())


@pytest.mark.parametrize(
    ("number", "written"),
    [("0.000001", "0.000001"), ("-0.00000015", "-1.5e-7"), ("1e20", "1" + "0" * 20), ("1e21", "1e+21"), ("0", "0")],
)
def test_a_number_is_written_as_a_script_writes_it(number, written):
    assert text.printed(const(Fraction(number))).data == written
