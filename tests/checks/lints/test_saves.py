"""Edge cases of the checks on saves, aborts and their timing."""

from dataclasses import replace

import pytest

from knockon.checks.lint import run_lint
from knockon.ir.actions import Action
from knockon.ir.rules import Operation
from knockon.simulator.rollout import predict
from tests.support import build
from tests.support.linting import AFTER, ASYNC, OPEN, cases, found


@cases(
    ("var record = current; record.update();", "warning recursive-update u_order"),
    ("current.update();", {"on": "insert"}, "error recursive-update u_order"),
    (
        "if (current.operation() == 'update') current.update();",
        {"on": "insert update"},
        "warning recursive-update u_order",
    ),
    ("current.setWorkflow(false); current.update(); current.setWorkflow(true);", AFTER),
    (
        "current.setWorkflow(false); current.setWorkflow(true); current.update();",
        AFTER,
        "warning recursive-update u_order",
    ),
    ("current.u_note = 'x'; current.update();", ASYNC, "warning recursive-update u_order"),
    ("current.u_note = 'x'; current.update();", ASYNC | {"on": "insert"}),
    ("// current.update();\ncurrent.u_note = 'x';", AFTER, "warning lost-write u_order.u_note"),
    ("", AFTER | {"set": "u_note=x"}, "warning lost-write u_order.u_note"),
    ("current.setWorkflow(false); current.update(); current.u_note = 'x';", AFTER, "warning lost-write u_order.u_note"),
    ("current.u_note = 'x'; new Elsewhere().save(current);", AFTER),
    ("current.u_note = 'x';", {"on": "delete"}, "warning lost-write u_order.u_note"),
    ("current.u_note = 'x';", {"when": "display"}),
    (f"{OPEN} if (gr.get(current.u_buyer)) gr.u_tier = 'x';", "warning lost-write u_customer.u_tier"),
    (f"{OPEN} if (gr.get(current.u_buyer)) {{ gr.u_tier = 'x'; if (current.u_rush) gr.update(); }}",),
    ("current.u_note = 'a'; if (current.u_rush) current.u_note = 'b';",),
    ("current.u_note = 'a'; current.u_note += 'b';",),
    ("current.u_note = ''; current.u_note = 'b';",),
    ("current.u_note = 'a'; current.setDisplayValue('u_note', 'A');",),
    ("current.u_note = '';", {"set": "u_note="}),
    ("current.setAbortAction(true);", ASYNC, "warning ineffective-abort u_order"),
    ("current.setAbortAction(false);", AFTER),
    ("gs.info(previous.u_note);", ASYNC, "error previous-in-async u_order"),
    ("gs.info(current.u_note);", ASYNC | {"condition": "current.u_note != previous.u_note"}),
    ("", {"abort": True, "filter": "u_total<0"}),
    ("gs.addErrorMessage('No');", {"abort": True, "filter": "u_total<0"}, "note script-never-runs u_order"),
    ("current.skipSync = true; if (current.skipAll === true) gs.info('x');", AFTER | {"table": "u_case"}),
    ("current.u_note = current.u_status; current.setValue('u_note', current.getValue('u_status'));",),
    ("current.setWorkflow(false); current.update();", {"when": "display"}, "note display-rule-writes u_order"),
)
def test_saves_and_their_timing(script, declared, expected):
    assert found(script, **declared) == list(expected)


def test_a_write_is_not_lost_when_a_later_rule_saves_it():
    def saver(order):
        return build.rule("Save", "u_order", "current.setWorkflow(false); current.update();", when="after", order=order)

    assert found("current.u_note = 'x';", saver(200), when="after") == []
    assert found("current.u_note = 'x';", saver(50), when="after") == ["warning lost-write u_order.u_note"]


def test_deeply_nested_loops_are_followed_to_the_end():
    script = "current.u_note = 'x';"
    for depth in range(6):
        rows = f"var r{depth} = new GlideRecord('u_customer'); r{depth}.setLimit(2); r{depth}.query();"
        script = f"{rows} while (r{depth}.next()) {{ {script} }}"
    assert found(script, when="after") == ["warning lost-write u_order.u_note"]


@pytest.mark.parametrize(
    ("table", "scope", "is_ignored"),
    [
        ("incident", "x_shop", True),
        ("x_shop_order", "global", True),
        ("x_shop_order", "x_shop", False),
        ("incident", "global", False),
        ("csm_consumer", "x_shop", False),
    ],
)
def test_lint_and_the_simulator_agree_on_an_abort_from_another_scope(table, scope, is_ignored):
    own = [
        replace(each, fields={**each.fields, "sys_scope": "x_shop"})
        for each in build.table("x_shop_order", u_ok="boolean")
    ]
    built = build.program(
        own, build.rule("No", table, "current.setAbortAction(!current.u_ok);", on="insert", sys_scope=scope)
    )
    assert any(each.code == "ineffective-abort" for each in run_lint(built).findings) is is_ignored
    assert predict(built, None, [Action(Operation.INSERT, table)]).steps[0].aborted is not is_ignored
