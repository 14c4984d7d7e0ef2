import gc
import sys

import z3

from knockon.frontend.invariants.parsing import parse_goal
from knockon.planning.reach import reach
from tests.support.library import STATE, after, before, edit, library, notice, parsed

STRIKE = after("Strike", edit("row.u_strikes = row.u_strikes + 1;"), filter="u_daysVALCHANGES")
SET_DAYS = "update u_loan set u_days=?"


def answer(goal, rules, *actions, steps=3):
    built = library(*rules)
    return reach(built, parse_goal(goal, built.schema), parsed(built, actions), STATE, steps)


def strikes(count):
    return f"exists(m in u_member where m.u_strikes == {count})"


def test_the_answer_is_the_shortest_and_may_repeat_an_action():
    assert [len(answer(strikes(count), [STRIKE], SET_DAYS).witness.actions) for count in (0, 1, 2)] == [0, 1, 2]


def test_a_goal_that_needs_more_steps_is_unreachable():
    result = answer(strikes(3), [STRIKE], SET_DAYS, steps=2)
    assert (result.verdict, result.bounds["steps"]) == ("unreachable", 2)


def test_a_guarded_state_machine_is_walked_in_order():
    script = """
        var next = {asked: 'ready', ready: 'out'};
        if (next[previous.getValue('u_stage')] != current.getValue('u_stage')) current.setAbortAction(true);
    """
    goal = 'exists(l in u_loan where l.u_stage == "out")'
    witness = answer(goal, [before("In order", script)], "update u_loan set u_stage=?").witness
    assert [action.fields["u_stage"] for action in witness.actions] == ["ready", "out"]


def test_a_later_step_can_change_a_row_that_a_rule_inserted():
    goal = 'exists(n in u_notice where n.u_text == "due" and n.u_round == 2)'
    rules = [after("Remind", notice("row.u_text = 'due';"))]
    witness = answer(goal, rules, SET_DAYS, "update u_notice set u_round=?").witness
    assert [action.table for action in witness.actions] == ["u_loan", "u_notice"]


def test_with_no_actions_given_any_is_allowed():
    refuse = before("Refuse", table="u_member", on="insert update", filter="u_strikes>2", abort=True)
    assert [answer(strikes(count), [refuse]).verdict for count in (2, 3)] == ["reachable", "unreachable"]


def test_an_unknown_call_leaves_the_goal_open():
    result = answer(strikes(1), [after("Post", "new Ledger().post(current);")], SET_DAYS)
    assert result.verdict == "unknown"
    assert "Ledger" in result.reason


def test_an_answer_leaves_no_solver_behind():
    def solvers():
        return sum(type(each) is z3.Context for each in gc.get_objects())

    gc.collect()
    at_start = solvers()
    assert [answer(strikes(2), [STRIKE], SET_DAYS).verdict for _ in range(3)] == ["reachable"] * 3
    assert solvers() <= at_start


def test_an_answer_leaves_the_recursion_limit_as_it_was():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(3000)
    try:
        assert answer(strikes(2), [STRIKE], SET_DAYS).verdict == "reachable"
        assert sys.getrecursionlimit() == 3000
    finally:
        sys.setrecursionlimit(limit)
