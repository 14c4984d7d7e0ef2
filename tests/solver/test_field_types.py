"""Proofs about fields whose values are converted, rounded or shown otherwise than they are stored."""

import pytest

from knockon.servicenow.values import DYNAMIC_ME
from tests.support.build import rule, table
from tests.support.proving import is_proved

JOBS = table(
    "u_job",
    u_note="string",
    u_count="integer",
    u_spent="glide_duration",
    u_planned="glide_duration",
    u_cost="currency",
    u_rate="decimal",
    u_other="decimal",
    u_notes="journal_input",
    u_crew="glide_list",
)


def ensures(script, claim):
    rules = JOBS, rule("Probe", "u_job", script, on="insert")
    return is_proved(f"for j in u_job: {claim}", *rules, action="insert u_job")


@pytest.mark.parametrize(
    ("script", "claim"),
    [
        ("current.u_spent = '1 02:00:00';", 'j.u_spent == "1970-01-02 02:00:00"'),
        ("current.u_spent = current.u_planned;", "j.u_spent == j.u_planned"),
        ("current.u_cost = 'USD;12.5';", "j.u_cost == 12.5"),
        ("current.u_rate = 2.345 + '';", "j.u_rate == 2.35"),
        ("current.u_rate = current.u_other;", "j.u_rate == j.u_other"),
        ("current.u_cost = current.u_rate;", "j.u_cost == j.u_rate"),
        ("current.u_count = 999; current.u_note = current.u_count.getDisplayValue();", 'j.u_note == "999"'),
    ],
)
def test_what_holds_is_proved(script, claim):
    assert ensures(script, claim)


@pytest.mark.parametrize(
    ("script", "claim"),
    [
        ("current.u_spent = current.u_note;", "j.u_spent == j.u_note"),
        ("current.u_rate = current.u_cost;", "j.u_rate == j.u_cost"),
        ("current.u_cost = 'EUR;1'; current.u_note = isNaN(parseFloat(current.u_cost));", 'j.u_note == "true"'),
        ("current.u_count = 1000; current.u_note = current.u_count.getDisplayValue();", 'j.u_note == "1000"'),
        ("current.u_notes = 'a'; current.u_note = current.u_notes.getDisplayValue();", 'j.u_note == "a"'),
    ],
)
def test_what_the_simulator_contradicts_is_not(script, claim):
    assert not ensures(script, claim)


def test_me_may_be_one_of_several_in_a_list():
    script = f"""current.u_crew = 'a,' + gs.getUserID();
        current.u_note = GlideFilter.checkRecord(current, 'u_crewDYNAMIC{DYNAMIC_ME}');"""
    assert not ensures(script, 'j.u_note == "false"')
