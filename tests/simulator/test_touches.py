"""Orders of tied rules are skipped only where they must give the same result."""

import itertools
import random
from dataclasses import replace

import pytest

from knockon.ir.actions import Session
from knockon.simulator.rollout import _results
from tests.support.build import include, record, rule
from tests.support.simulation import Run, log, shop, state

ITEM = "var g = new GlideRecord('u_item'); g.get('i');"
LOGS = "var g = new GlideRecord('u_log'); g.query();"
SCRIPTS = [
    "current.u_note = 'a';",
    "current.u_note = 'b';",
    "current.u_text = current.u_note;",
    "if (current.u_note.changes()) current.u_total = 1;",
    "if (current.u_total) current.setAbortAction(true);",
    "current.setAbortAction(true);",
    "current.setAbortAction(false);",
    "current.setWorkflow(false);",
    "current.update();",
    f"if (current.isActionAborted()) {{ {log('1')} }}",
    log("'x'"),
    log("current.u_note"),
    LOGS + "current.u_rate = g.getRowCount();",
    ITEM + "g.u_price = g.u_price + 1; g.update();",
    ITEM + "g.u_name = 'n'; g.update();",
    ITEM + "g.deleteRecord();",
    ITEM + "current.u_name = g.sys_mod_count;",
    "var g = new GlideRecord('u_item'); g.query('u_name', 'n'); current.u_paid = g.hasNext();",
    "shared = 1;",
    "shared = 2;",
    "if (typeof shared != 'undefined') current.u_total = shared;",
    "current.u_rate = ++Counter.n;",
    "Counter.n = 5;",
    "current.myMark = 1;",
    "if (current.myMark === 1) current.u_name = 'marked';",
    "gs.eventQueue('e', current, 'p');",
    "gs.eventQueue('e', current, 'q');",
]
LATER = [
    include("Counter", "var Counter = {n: 0};"),
    rule("first log", "u_order", LOGS + f"if (g.next()) {{ {log('g.u_text')} }}", when="after", order=200),
    rule("last shared", "u_order", "if (typeof shared != 'undefined') current.u_parent = shared;", order=200),
    record(
        "sysevent_script_action",
        "h",
        name="h",
        event_name="e",
        script=ITEM + "g.u_name = event.parm1; g.update();",
        active="true",
    ),
]
START = state(u_item={"i": {"u_price": "1"}})


def tied(scripts, *others, when="before"):
    rules = [rule(f"r{number}", "u_order", script, when=when) for number, script in enumerate(scripts)]
    return Run(shop(rules, *others), start=START)


def ends(outcomes):
    return {frozenset(_results(outcome).items()) for outcome in outcomes}


@pytest.mark.parametrize(("size", "trials"), [(3, 60), (5, 12)])
def test_the_orders_tried_give_every_result_that_any_order_gives(size, trials):
    choose, sensitive = random.Random(5), 0
    for _ in range(trials):
        scripts = choose.sample(SCRIPTS, size)
        # An async rule that saves its own record never ends.
        phases = ["before", "before", "after"] + ["async"] * ("current.update();" not in scripts)
        run = tied(scripts, LATER, when=choose.choice(phases))
        sys_ids = [each.sys_id for each in run.simulator.program.rules if each.name[0] == "r"]
        starts = (replace(START, session=Session(order=order)) for order in itertools.permutations(sys_ids))
        expected = ends(run.simulator.step(start, run.action)[0] for start in starts)
        assert ends(outcome for _, outcome in run.simulator.tie_orders(START, run.action, 120)) == expected, scripts
        sensitive += len(expected) > 1
    assert sensitive


@pytest.mark.parametrize(
    "scripts",
    [
        ["current.u_note = current.u_state;", "current.u_text = current.u_state;"],
        [log("'a'"), log("'b'")],
        ["current.setAbortAction(true);"] * 2,
        [ITEM + "g.u_price = 2; g.update();", ITEM + "g.u_name = 'n'; g.update();"],
        ["scratch = 1; current.u_total = scratch;", "scratch = 2; current.u_rate = scratch;"],
    ],
)
def test_rules_that_leave_each_other_alone_are_run_once(scripts):
    run = tied(scripts)
    assert (run.outcome.contested, "P5" in run.outcome.assumptions) == ((), False)
    assert len(list(run.simulator.tie_orders(START, run.action, 24))) == 1


def test_only_the_rules_that_clash_are_reordered():
    run = tied(["current.u_total = 1;", "current.u_note = 'a';", log("1"), "current.u_note = 'b';"])
    assert len(list(run.simulator.tie_orders(START, run.action, 24))) == 2
