"""The solver chooses catalog variables for a witness, and proves nothing from one that a row does not give."""

import pytest

from knockon.ir.actions import State
from tests.support.build import record, rule, sys_id
from tests.support.proving import counterexample, is_proved, on_trip

NEVER_LATE = "for t in u_trip: not t.u_late"
LATE = "current.u_late = true;"
RESET = rule("Reset", "u_trip", "current.u_late = false;", order=1)


@pytest.mark.parametrize(
    "made",
    [
        on_trip(LATE, filter="variables.speed=slow"),
        on_trip(f"if (current.variables.speed == 'slow') {LATE}"),
        on_trip(f"if (current.variables['speed'].nil()) {LATE}"),
    ],
)
def test_a_witness_gives_the_variable(made):
    assert "variables.speed" in str(counterexample(NEVER_LATE, RESET, made))
    assert not is_proved(NEVER_LATE, RESET, made)


def test_a_variable_has_one_value_however_it_is_named():
    declared = record("item_option_new", "speed", name="speed", type=6)
    made = on_trip(f"if (current.variables.speed == 'fast') {LATE}", filter=f"variables.{sys_id('speed')}=slow")
    assert is_proved(NEVER_LATE, RESET, declared, made)
    assert not is_proved(NEVER_LATE, RESET, made)


def test_a_later_rule_sees_what_an_earlier_one_set():
    assert is_proved(
        NEVER_LATE, RESET, on_trip(f"current.variables.speed = 'fast'; if (current.variables.speed == 'slow') {LATE}")
    )


@pytest.mark.parametrize(("fields", "holds"), [({"variables.speed": "fast"}, True), ({}, False)])
def test_a_given_row_decides_only_if_it_has_the_variable(fields, holds):
    given = State({"u_trip": [{"sys_id": "t", **fields}]})
    made = on_trip(LATE, filter="variables.speed=slow")
    assert is_proved(NEVER_LATE, RESET, made, action="update u_trip t set u_name=x", state=given) == holds


def test_a_record_may_lack_the_variable():
    assert not is_proved(NEVER_LATE, RESET, on_trip(f"if (typeof current.variables.speed == 'undefined') {LATE}"))


def test_an_invariant_reads_one_as_a_field_of_its_record():
    claim = 'for t in u_trip: t.variables.seatRow != "last"'
    assert "variables.seatRow" in counterexample(claim).actions[0].fields
    assert is_proved(claim, on_trip("current.variables.seatRow = 'first';"))
