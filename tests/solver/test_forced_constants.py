import pytest

from knockon.solver.logic import terms, text
from knockon.solver.logic.forced_constants import LinkedTexts
from knockon.solver.logic.terms import Sort, const, eq, free, ite, reachable


@pytest.fixture(autouse=True)
def fresh_terms():
    terms.forget()


def field(name, row="row"):
    return free(name, Sort.TEXT, free(row, Sort.TEXT))


def constants(subject, *conditions):
    return {each.data for each in LinkedTexts(reachable([subject, *conditions], set())).constants(subject)} - {""}


def test_a_shared_constant_makes_no_link():
    desk, stage = field("desk"), field("stage")
    assert constants(desk, eq(desk, const("a")), eq(stage, const("a")), eq(stage, const("b"))) == {"a"}


def test_comparisons_choices_and_other_rows_pass_constants_on():
    chosen = ite(free("test", Sort.BOOL), const("chosen"), field("stage"))
    elsewhere = eq(field("stage", "other row"), const("stored"))
    assert constants(field("desk"), eq(field("desk"), chosen), elsewhere) == {"chosen", "stored"}


def test_a_join_is_linked_to_a_piece_only_if_the_rest_can_be_empty():
    desk, is_north = field("desk"), eq(field("desk"), const("north"))
    assert constants(text.join(desk, field("stage")), is_north) == {"north"}
    assert constants(text.join(desk, const("!")), is_north) == {"!"}
