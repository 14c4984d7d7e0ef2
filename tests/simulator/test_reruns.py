"""A run that is repeated without the engine must be the run that the engine would have made."""

from dataclasses import replace

import pytest

from knockon.ir.actions import Session
from knockon.simulator.engine import Simulator
from knockon.simulator.sandbox import Sandbox
from tests.support.build import include, rule
from tests.support.simulation import Run, log, shop, state

ITEMS = {"i": {"u_order": "o", "u_price": "2"}, "j": {"u_order": "o", "u_price": "3"}}
TOTAL = """(function () {
  var item = new GlideRecord('u_item'), total = 0;
  item.addQuery('u_order', current.sys_id);
  item.query();
  while (item.next()) { total += item.u_price; item.u_sold = true; item.update(); }
  current.u_total = total;
})();"""


def in_turn(rules, *starts):
    """The last step of one simulator that takes these states in turn. Each step must be that of a new simulator."""
    run = Run(shop(*rules), start=starts[0])
    for start in (starts[0], *starts):
        run.outcome, run.state = run.simulator.step(start, run.action)
        assert (run.outcome, run.state) == Simulator(run.simulator.program).step(start, run.action)
    return run


def noted(text):
    return state(u_order={"o": {"u_text": text}})


def test_a_script_that_queries_and_saves_is_repeated_without_the_engine(monkeypatch):
    rules = [rule("sum", "u_order", TOTAL), rule("mark", "u_item", "current.u_name = gs.getUserID(); // this")]
    run = in_turn(rules, state(u_item=ITEMS))
    monkeypatch.setattr(Sandbox, "_call", None)
    assert run.simulator.step(run.start, run.action) == (run.outcome, run.state)
    assert (run.row()["u_total"], run.fired) == ("5", ["sum", "mark", "mark"])


def test_the_engine_takes_over_at_a_new_answer_and_saves_nothing_twice():
    dearer = ITEMS | {"j": {"u_order": "o", "u_price": "7"}}
    rules = [rule("sum", "u_order", TOTAL), rule("count", "u_item", "current.u_name += 'x';")]
    run = in_turn(rules, state(u_item=ITEMS), state(u_item=dearer))
    assert (run.row()["u_total"], run.row("i")["u_name"]) == ("9", "x")


def test_a_repeat_follows_the_clock_and_the_session():
    script = "current.u_note = new GlideDateTime().getValue() + gs.getUserID();"
    later = Session(user="ann", now="2030-02-03 04:05:06")
    run = in_turn([rule("stamp", "u_order", script)], state(), state(replace(later, now=None)), state(later))
    assert run.row()["u_note"] == "2030-02-03 04:05:06ann"


@pytest.mark.parametrize(
    ("setting", "reading", "seen"),
    [
        ("flag = 1;", "typeof flag", "number"),
        ("Flags.on;", "typeof flag", "number"),
        ("parseInt = () => 'own';", "parseInt('1')", "own"),
        ("current.myFlag = 1;", "current.myFlag", "1"),
        ("String.prototype.trim = () => 'own';", "' a'.trim()", "own"),
    ],
)
def test_a_repeat_sees_what_an_earlier_rule_has_set_for_the_first_time(setting, reading, seen):
    setter = rule("set", "u_order", setting, filter="u_text=set", order=1)
    reader = rule("read", "u_order", f"current.u_note = {reading};")
    run = in_turn([setter, reader, include("Flags", "var Flags = {}; flag = 1;")], noted(""), noted("set"))
    assert run.row()["u_note"] == seen


@pytest.mark.parametrize(
    ("setting", "reading", "seen"),
    [
        ("flag = 1;", "typeof flag", "number"),
        ("current.myFlag = 1;", "entry.myFlag", "1"),
        ("String.prototype.trim = () => 'own';", "' a'.trim()", "own"),
    ],
)
def test_a_repeat_sees_what_a_rule_that_it_sets_off_has_set_for_the_first_time(setting, reading, seen):
    setter = rule("set", "u_log", setting, on="insert", condition="gs.hasRole('setter')")
    reader = rule("read", "u_order", f"(function () {{ {log('1')} current.u_note = {reading}; }})();")
    run = in_turn([setter, reader], state(Session(roles=())), state(Session(roles=("setter",))))
    assert run.row()["u_note"] == seen


def test_a_guess_in_a_rule_that_a_loop_s_test_sets_off_does_not_end_the_loop():
    script = (
        "(function () { var n = 0; while (n < 3 && new GlideRecord('u_log').insert()) n++; current.u_total = n; })()"
    )
    run = in_turn(
        [rule("loop", "u_order", script), rule("guess", "u_log", "if (Math.random()) ;", on="insert")], state()
    )
    assert run.row()["u_total"] == "3"
