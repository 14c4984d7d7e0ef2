"""A plan is not called safe on the strength of something that was not examined."""

import pytest

import knockon
from knockon.frontend.actions import parse_action
from knockon.frontend.invariants.parsing import parse_invariants
from knockon.ir.actions import State
from knockon.planning.plan import plan
from knockon.simulator import rollout
from tests.support.assets import FREEZE, TWO_EACH, planned, world
from tests.support.build import program, rule, sys_id


def messages(result):
    return [problem.message for attempt in result.attempts for problem in attempt.problems]


def with_tied(scripts):
    rules = [rule(f"Rule {n}", "u_asset", script) for n, script in enumerate(scripts)]
    verdict = "if (current.notes == '314052') current.holder = ''; current.notes = '';"
    return planned([*rules, rule("Last", "u_asset", verdict, order=200)], world("ada"), ["update u_asset a0"])


def test_the_one_order_of_six_tied_rules_that_differs_is_found():
    result = with_tied(f"current.notes += '{n}';" for n in range(6))
    assert result.verdict == "unknown"
    assert messages(result) == ["the platform leaves the order of tied rules open, and it decides u_asset.holder"]


def test_orders_that_were_not_tried_are_a_gap(monkeypatch):
    monkeypatch.setattr(rollout, "MOST_ORDERS", 5)
    result = with_tied("current.notes += 'x';" for _ in range(4))
    assert result.verdict == "unknown"
    assert "only 6 of their orders were tried" in messages(result)[0]


def test_rules_that_only_read_need_no_order_among_themselves(monkeypatch):
    monkeypatch.setattr(rollout, "MOST_ORDERS", 2**6)
    assert (
        with_tied(["current.notes = 'x';", *["if (current.notes == 'y') current.holder = '';"] * 6]).verdict == "safe"
    )


def test_a_row_that_is_over_a_limit_may_come_down_but_not_go_up():
    start = world("ada ada ada ada -")
    assert planned([FREEZE], start, ["delete u_asset a0"], TWO_EACH).verdict == "safe"
    result = planned([FREEZE], start, ["update u_asset a4 set holder=ada"], TWO_EACH)
    assert result.verdict == "unsafe"
    assert messages(result)[0].endswith("further for u_person ada")


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("for i in incident: empty(i.zzqq)", "incident.zzqq"),
        ("for i in incident: i is not qqzzww", "qqzzww"),
        ("for i in incident: empty(i.u_in_state)", None),
        ("for i in incident: empty(i.u_in_rule) and empty(i.assigned_to)", None),
    ],
)
def test_a_name_that_nothing_knows_is_said(body, name):
    built = program(rule("Clear", "incident", "current.u_in_rule = '';"))
    start = State({"incident": [{"sys_id": sys_id("i"), "u_in_state": ""}]})
    action = parse_action(f"update incident {sys_id('i')} set short_description=x", built.schema)
    result = plan(built, [[action]], start, parse_invariants(f'invariant "it": {body}', built.schema))
    assert result.verdict == ("unknown" if name else "safe")
    assert [f"reads {name}, which is not in the export" in each for each in messages(result)] == [True] * bool(name)


def test_check_and_reach_note_a_name_that_nothing_knows(tmp_path):
    built, action = program(rule("Clear", "incident", "current.u_known = '';")), "update incident set u_known=?"
    (policy := tmp_path / "policy.inv").write_text('invariant "it": for i in incident: empty(i.zzqq)')
    [checked] = knockon.check(built, actions=action, invariants=policy, workers=1).notes
    [reached] = knockon.reach(built, "exists(i in incident where i.zzqq == i.u_known)", actions=action, steps=1).notes
    assert checked.startswith('The invariant "it" reads incident.zzqq, which is not in the export')
    assert reached.startswith("The goal reads incident.zzqq, which is not in the export")
