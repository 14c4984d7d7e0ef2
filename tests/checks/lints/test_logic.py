"""Edge cases of the checks on a script's logic and its names."""

from dataclasses import replace

import pytest

from knockon.checks.lint import run_lint
from tests.support import build, examples
from tests.support.linting import OPEN, cases, found


@pytest.mark.parametrize(
    ("script", "is_broken"),
    [
        ("if (current.u_note == 'a' || 'b') gs.info('x');", True),
        ("if (current.u_note != 'a' || current.u_note != 'b') gs.info('x');", True),
        ("if (current.u_note != 'a' && current.u_note != 'b') gs.info('x');", False),
        ("gs.info(current.u_note || 'none');", False),
        ("if (current.u_note != current.u_note) gs.info('x');", True),
        ("if (current.u_rush) gs.info('a'); else if (current.u_rush) gs.info('b');", True),
        ("current.u_note == 'x';", True),
        ("if (current.u_note.changes) gs.info('x');", True),
        ("if (current.u_note.changes && current.u_note.changes()) gs.info('x');", False),
        (f"{OPEN} gr.get(current.u_buyer); if (gr.next) gs.info('x');", True),
        ("var page = JSON.parse(current.u_note); if (page.next) gs.info('x');", False),
        ("return; gs.info('x');", True),
        ("if (!current.u_note == 'a') gs.info('x');", True),
        ("if (!current.u_total === 0) gs.info('x');", True),
        ("if (!current.u_note == '') gs.info('x');", False),
        ("if (!current.u_total == 1) gs.info('x');", False),
        ("if (!(current.u_note == 'a')) gs.info('x');", False),
    ],
)
def test_slips_in_tests(script, is_broken):
    assert ("warning broken-logic u_order" in found(script)) == is_broken


def test_a_condition_may_be_a_bare_comparison():
    assert found("gs.info('x');", condition="current.u_note == 'x'") == []


def test_a_function_that_nothing_calls():
    def codes(**fields):
        rule = build.rule("Rule", "u_order", **fields)
        rule.fields["script"] = "function onBefore(current) { current.u_note = 'x'; }"
        return [finding.code for finding in run_lint(build.program(rule)).findings]

    assert codes() == ["script-never-runs"]
    assert codes(execute_function=True) == []


@cases(
    ("gs.info(totl);", "warning undefined-name u_order"),
    ("if (typeof batch != 'undefined') gs.info(batch);",),
    ("current.u_note = getNextObjNumberPadded() + hr.TABLE;",),
    ("gs.info(lookup);", {"on": ""}),
)
def test_names_that_the_export_may_not_show(script, declared, expected):
    assert found(script, **declared) == list(expected)


def test_a_whole_application_has_no_functions_outside_the_export():
    application = examples.program("""
        table x_shop_order, scope x_shop: ref string
        rule "A": before insert on x_shop_order, scope x_shop
            script: global.elsewhere(); misspelt();
    """)
    assert [finding.message for finding in run_lint(application).findings] == ["Nothing declares misspelt."]


def test_a_stock_application_may_have_includes_that_the_export_lacks():
    definition, *columns = build.table("sn_desk_case", note="string")
    scoped = replace(definition, fields={**definition.fields, "sys_scope": "sn_desk"})
    own = build.rule("Rule", "sn_desk_case", "gs.info(desk.ROLE);", sys_scope="sn_desk")
    for rule, expected in ((own, True), (replace(own, hints={"sys_package.source": "sn_desk"}), False)):
        findings = run_lint(build.program(scoped, *columns, rule)).findings
        assert any(each.code == "undefined-name" for each in findings) is expected
