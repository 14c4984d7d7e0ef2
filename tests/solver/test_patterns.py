import pytest

from knockon.solver.logic import patterns
from knockon.solver.logic.terms import FALSE, TRUE, Sort, const, free


@pytest.mark.parametrize("literal", [r"/^[A-Z]{2}-\d{3,}$/", r"/^(?:ab|c)x?$/i", r"/^\w+@\w+\.(org|net)$/", "/a|b/"])
def test_the_examples_of_an_expression_match_it(literal):
    call = patterns.test(const(literal), free("subject", Sort.TEXT))
    assert {call.data.meaning(example) for example in patterns.examples_for(call.data)} == {True}


def test_the_end_is_the_very_end_as_in_javascript():
    assert [patterns.test(const("/a$/"), const(subject)) for subject in ("a", "a\n")] == [TRUE, FALSE]


@pytest.mark.parametrize("literal", ["/^a$/m", r"/\Aa/", "/(a+)+b/", "/a(?=b)/", "/[^]/", "/(/"])
def test_an_expression_that_python_might_read_otherwise_is_left_open(literal):
    assert patterns.test(const(literal), const("a")) is None
