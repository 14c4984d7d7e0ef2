"""Async rules, events and flows."""

import pytest

from knockon.ir.actions import Session
from knockon.ir.rules import RuleKind
from tests.support.build import record, rule, sys_id
from tests.support.simulation import Run, changed, log, shop, state


def script_action(name, script, event="paid", **fields):
    return record("sysevent_script_action", name, name=name, event_name=event, active=True, script=script, **fields)


@pytest.mark.parametrize(("order", "winner"), [((), "b"), ((sys_id("b"),), "a")])
def test_p12_async_rules_are_tied_whatever_their_order(order, winner):
    script = "current.setWorkflow(false); current.u_note = '{}'; current.update();"
    rules = [rule(name, "u_order", script.format(name), when="async", order=n) for name, n in (("a", 9), ("b", 1))]
    run = Run(shop(rules), start=state(Session(order=order)))
    assert (run.row()["u_note"], len(run.outcome.ties)) == (winner, 1)


def test_p13_p14_an_async_script_sees_the_stored_row_but_only_its_filter_sees_changes():
    seen = log("[current.u_note, previous === null, current.u_state.changes()]")
    edit = "var g = new GlideRecord('u_order'); g.get('o'); g.u_note = 'later'; g.update();"
    rules = [
        rule("job", "u_order", seen, when="async", filter="u_stateCHANGESTO6"),
        rule("edit", "u_order", edit, when="after"),
    ]
    assert Run(shop(rules)).logged == ["later,true,false"]


def test_a_job_is_never_interactive():
    assert Run(
        shop([rule(when, "u_order", log("gs.isInteractive()"), when=when) for when in ("after", "async")])
    ).logged == ["true", "false"]


def test_an_async_delete_rule_sees_the_deleted_row():
    program = shop(rule("job", "u_order", log("current.u_note"), when="async", on="delete"))
    assert Run(program, "delete u_order o", state(u_order={"o": {"u_note": "last"}})).logged == ["last"]


def test_p110_an_event_waits_for_the_cascade_and_outlives_an_abort():
    queue = f"gs.eventQueue('paid', current, 'card', 5); {log('1')} current.setAbortAction(true);"
    actions = [
        script_action("second", log("event.parm2"), order=200),
        script_action("first", log("event.parm1 + current.sys_id"), order=100),
        script_action("gated", log("'no'"), condition_script="event.parm1 == 'cash'"),
    ]
    run = Run(shop(rule("queue", "u_order", queue), actions))
    assert (run.logged, [firing.cause for firing in run.outcome.fired]) == (["1", "cardo", "5"], [None, 0, 0])


@pytest.mark.parametrize(("days", "fired"), [(3, ["first"]), (0, ["first", "next"])])
def test_a_reminder_that_schedules_its_next_is_no_runaway(days, fired):
    remind = f"var at = new GlideDateTime(); at.addDays({days}); gs.eventQueueScheduled('paid', current, '', '', at);"
    run = Run(shop(rule("first", "u_order", remind), script_action("next", remind)))
    assert (run.fired, run.effects("event")[-1]) == (fired, f"paid, scheduled for 2025-01-{15 + days} 12:00:00")


def test_p42_no_guard_holds_across_jobs():
    count = rule(
        "count", "u_order", "current.u_total += 1; current.update();", when="async", condition="current.u_total < 20"
    )
    assert Run(shop(count)).row()["u_total"] == "20"


def test_p114_a_flow_does_not_retrigger_itself_and_runs_three_times_at_most():
    flow = rule("flow", "u_order", "current.u_total += 1; current.update();", when="async")
    assert Run(changed(shop(flow), "flow", kind=RuleKind.FLOW)).row()["u_total"] == "1"
    touch = "var g = new GlideRecord('u_order'); g.get('o'); g.u_total += 1; g.update();"
    rules = [rule("flow", "u_order", log("1"), when="async"), rule("back", "u_log", touch, when="after", on="insert")]
    assert Run(changed(shop(rules), "flow", kind=RuleKind.FLOW)).fired.count("flow") == 3


@pytest.mark.parametrize("copies", [1, 3])
def test_an_event_that_queues_itself_is_a_runaway(copies):
    again = "gs.eventQueue('paid', current);"
    run = Run(shop(rule("queue", "u_order", again), script_action("echo", again * copies)))
    assert (run.outcome.runaway, run.outcome.gaps[0].rule.name) == (True, "echo")


@pytest.mark.parametrize(("value", "gaps"), [("true", 1), ("false", 0)])
def test_p14_a_second_test_of_an_async_rules_conditions_is_a_gap(value, gaps):
    start = state(sys_properties={"p": {"name": "glide.businessrule.async_condition_check", "value": value}})
    run = Run(shop(rule("later", "u_order", log("1"), when="async", filter="u_state=6")), start=start)
    assert (run.logged, len(run.gaps)) == (["1"], gaps)
