"""No proof rests on a date that the simulator would compute otherwise."""

import pytest

from knockon.ir.actions import Session, State
from tests.support.build import record
from tests.support.proving import is_proved, on_trip

NOON = "var d = new GlideDateTime('2025-01-15 12:00:00');"
TOKYO = "Asia/Tokyo"


def notes(expression, expected, *parts, state=None):
    rule = on_trip(f"{NOON} current.u_note = {expression};", on="insert")
    return is_proved(f'for t in u_trip: t.u_note == "{expected}"', rule, *parts, action="insert u_trip", state=state)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("new GlideDateTime('12/31/2024 10:30:00')", "2024-12-31 10:30:00"),
        ("(d.addDaysUTC(1.9), d.add(500), d.add(500), d)", "2025-01-16 12:00:01"),
        ("new GlideDuration('1 02:00:00').getValue()", "1970-01-02 02:00:00"),
        ("d.getDisplayValue()", "2025-01-15 12:00:00"),
    ],
)
def test_a_plain_date_is_worked_out(expression, expected):
    assert notes(expression, expected)


@pytest.mark.parametrize(
    ("parts", "state"),
    [
        ([], State(session=Session(time_zone=TOKYO))),
        ([], State({"sys_user": [{"sys_id": "a"}, {"sys_id": "b", "time_zone": TOKYO}]})),
        ([record("sys_properties", "zone", name="glide.sys.default.tz", value=TOKYO)], None),
        ([record("sys_properties", "format", name="glide.sys.date_format", value="dd/MM/yyyy")], None),
    ],
)
def test_a_shown_date_is_not_taken_for_the_stored_one_where_a_session_can_see_it_otherwise(parts, state):
    assert not notes("d.getDisplayValue()", "2025-01-15 12:00:00", *parts, state=state)
    assert notes("d.getValue()", "2025-01-15 12:00:00", *parts, state=state)
    assert notes("gs.nowDateTime() == '' ? 'empty' : 'filled'", "filled", *parts, state=state)


@pytest.mark.parametrize(
    ("expression", "wrong"),
    [
        (f"(d.setTimeZone('{TOKYO}'), d.getDisplayValue() == d.getValue())", "true"),
        (f"(gs.getSession().setTimeZoneName('{TOKYO}'), d.getDisplayValue())", "2025-01-15 12:00:00"),
        ("new GlideDateTime('2025-01-15T12:00:00Z').getValue()", ""),
        ("new GlideDateTime(current.u_name + '/31/2024').isValid()", "false"),
        ("new GlideDate().getNumericValue() % 86400000", "0"),
    ],
)
def test_what_the_solver_does_not_follow_proves_nothing(expression, wrong):
    assert not notes(expression, wrong)
