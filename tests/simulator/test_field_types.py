"""Durations, currency, lists, journals and decimals, as they are assigned, kept and shown."""

import pytest

from knockon.errors import InputError
from knockon.ir.actions import ADMIN_ID, Session
from knockon.ir.outcomes import UNKNOWN
from knockon.servicenow.values import DYNAMIC_ME
from tests.support.build import record, rule, table
from tests.support.simulation import Run, shop, state

JOBS = table(
    "u_job",
    u_note="string",
    u_count="integer",
    u_year={"internal_type": "integer", "attributes": "format=none"},
    u_due="glide_date_time",
    u_spent="glide_duration",
    u_starts="glide_time",
    u_cost="currency",
    u_rate="decimal",
    u_fine={"internal_type": "decimal", "attributes": "scale=4"},
    u_crew={"internal_type": "glide_list", "reference": "u_person"},
    u_notes={"internal_type": "journal_input", "column_label": "Notes"},
)
PEOPLE = {"a": {"u_name": "Ada"}, "b": {"u_name": "Bo"}}


def save(script="", *parts, action="update u_job j set u_count=1", job=None, **given):
    program = shop(JOBS, rule("Probe", "u_job", script, on="insert update"), *parts)
    return Run(program, action, state(u_job={"j": job or {}}, u_person=PEOPLE, **given))


def noted(expression, *parts, **given):
    run = save(f"var c = current; c.u_note = '' + ({expression});", *parts, **given)
    assert run.gaps == []
    return run.row("j")["u_note"]


@pytest.mark.parametrize(
    ("field", "given", "kept", "shown"),
    [
        ("u_spent", "'1 02:00:00'", "1970-01-02 02:00:00", "1 Day 2 Hours"),
        ("u_spent", "new GlideDuration(90000)", "1970-01-01 00:01:30", "1 Minute"),
        ("u_spent", "gs.dateDiff('2025-01-01', '2025-01-03', false)", "1970-01-03 00:00:00", "2 Days"),
        ("u_starts", "'08:30:00'", "1970-01-01 08:30:00", "08:30:00"),
        ("u_due", "'12/31/2024 10:30:00'", "2024-12-31 10:30:00", "2024-12-31 10:30:00"),
        ("u_cost", "'USD;1234.50'", "1234.5", "$1,234.50"),
        ("u_cost", "-2 / 3", "-0.6667", "-$0.6667"),
        ("u_count", "12345", "12345", "12,345"),
        ("u_year", "2025", "2025", "2025"),
        ("u_crew", "['a', 'b', 'x@example.com']", "a,b,x@example.com", "Ada, Bo, x@example.com"),
    ],
)
def test_a_value_is_kept_and_shown_by_the_type_of_its_field(field, given, kept, shown):
    run = save(f"current.{field} = {given}; current.u_note = current.{field}.getDisplayValue();")
    assert (run.change(field).new, run.change("u_note").new, run.gaps) == (kept, shown, [])


def test_the_database_rounds_a_decimal_and_the_record_in_hand_does_not():
    run = save("current.u_rate = current.u_fine = 1.005 + ''; current.u_note = current.u_rate;")
    assert [run.change(name).new for name in ("u_rate", "u_fine", "u_note")] == ["1.01", "1.005", "1.005"]


def test_rules_see_an_entered_decimal_as_it_will_be_kept():
    assert noted("c.u_rate", action="update u_job j set u_rate=0.004") == "0"


@pytest.mark.parametrize(
    ("field", "shown", "stored"),
    [
        ("u_spent", "3 08:00:00", "1970-01-04 08:00:00"),
        ("u_cost", "1,200", "1200"),
        ("u_count", "1,200", "1200"),
        ("u_crew", "Bo, Ada", "b,a"),
        ("u_starts", "08:00:00", "1970-01-01 16:00:00"),
    ],
)
def test_a_shown_text_can_be_assigned(field, shown, stored):
    session = Session(time_zone="US/Pacific")
    assert noted(f"(c.{field}.setDisplayValue('{shown}'), c.{field})", session=session) == stored


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("u_spent=2 Days 3 Hours", "1970-01-03 03:00:00"),
        ("u_spent=0 00:30:00", "1970-01-01 00:30:00"),
        ('u_crew="Ada, bo"', "a,b"),
        ("u_cost=EUR;12.50", "EUR;12.5"),
    ],
)
def test_an_action_takes_a_value_as_a_form_does(typed, stored):
    assert save(action=f"update u_job j set {typed}").change(typed.partition("=")[0]).new == stored


@pytest.mark.parametrize(("typed", "said"), [("u_spent=a while", "is not a duration"), ("u_crew=Adda", "Did you mean")])
def test_an_action_with_a_value_that_does_not_fit_is_refused(typed, said):
    with pytest.raises(InputError, match=said):
        save(action=f"update u_job j set {typed}")


def test_a_duration_field_gives_a_duration():
    job = {"u_spent": "1970-01-03 12:00:00"}
    assert noted("[c.u_spent.getGlideObject().getDayPart(), c.u_spent.getDurationValue()]", job=job) == "2,2 12:00:00"


def test_an_amount_in_another_currency_is_known_only_as_it_was_entered():
    entered = "[c.u_cost.getCurrencyCode(), c.u_cost.getCurrencyValue(), c.u_cost.getCurrencyString()]"
    assert noted(entered, job={"u_cost": "EUR;12.5"}) == "EUR,12.5,EUR;12.5"
    assert noted(entered, job={"u_cost": "3"}) == "USD,3,USD;3"
    doubled = save("current.u_rate = current.u_cost * 2;", job={"u_cost": "EUR;12.5"})
    assert not doubled.change("u_rate").exact
    assert "converted from EUR" in doubled.gaps[0]


def test_under_another_locale_the_currency_is_not_guessed():
    german = record("sys_properties", "locale", name="glide.system.locale", value="de.DE")
    for method in ("getCurrencyCode", "getDisplayValue"):
        run = save(f"current.u_note = current.u_cost.{method}();", german, job={"u_cost": "3"})
        assert (run.change("u_note").new, len(run.gaps)) == (UNKNOWN, 1)


@pytest.mark.parametrize("assignment", ["u_spent = 5000", "u_due = 'Jan 5, 2025'", "u_cost = 'USD;much'"])
def test_a_format_that_is_not_modelled_is_a_gap(assignment):
    run = save(f"current.{assignment};")
    assert not run.change(assignment.split()[0]).exact
    assert "format" in run.gaps[0]


def test_the_entry_that_is_being_added_has_its_heading():
    given = {"action": "update u_job j set u_notes=Hello", "sys_user": {ADMIN_ID: {"name": "Root"}}}
    assert noted("c.u_notes.getJournalEntry(1)", **given) == "2025-01-15 12:00:00 - Root (Notes)\nHello\n\n"


@pytest.mark.parametrize("call", ["getJournalEntry(-1)", "getDisplayValue()"])
def test_earlier_entries_are_not_known(call):
    given = {"action": "update u_job j set u_notes=Hello", "sys_user": {ADMIN_ID: {"name": "Root"}}}
    run = save(f"current.u_note = current.u_notes.{call};", **given)
    assert UNKNOWN in run.change("u_note").new
    assert len(run.gaps) == 1


@pytest.mark.parametrize(("crew", "count"), [(f"a,{ADMIN_ID}", "1"), ("a,b", "0")])
def test_me_is_looked_for_among_the_items_of_a_list(crew, count):
    mine = f"u_crewDYNAMIC{DYNAMIC_ME}"
    query = f"(g = new GlideRecord('u_job'), g.addEncodedQuery('{mine}'), g.query(), g.getRowCount())"
    assert noted(query, job={"u_crew": crew}) == count
    assert save("", rule("Mine", "u_job", filter=mine), job={"u_crew": crew}).fired.count("Mine") == int(count)


def test_outside_utc_an_undeclared_field_that_spells_a_time_is_not_shown_by_a_guess():
    shower = rule("Show", "u_other", "current.u_note = current.u_at.getDisplayValue();")
    start = state(Session(time_zone="US/Pacific"), u_other={"x": {"u_at": "2025-01-01 08:00:00"}})
    assert Run(shop(shower), "update u_other x set u_note=a", start).change("u_note").new == UNKNOWN
