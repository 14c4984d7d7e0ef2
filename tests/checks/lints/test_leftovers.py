"""What forms and habits leave behind, which does no harm, and slips that one edit mends."""

import pytest

import knockon
from knockon.checks.lint import run_lint
from tests.support import build
from tests.support.linting import AFTER, FILTER, OPEN, TABLES, cases, found

LOOP = f"{OPEN} gr.query(); while (gr.next()) {{ var o = new GlideRecord('u_order');"
WRITE = "o.query(); if (o.next()) { gr.u_tier = 'x'; gr.update(); } }"
READ = "gr.query(); while (gr.next()) gs.info(gr.u_tier);"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{LOOP} o.addQuery('u_buyer', gr.sys_id); {WRITE}", "note unfiltered-bulk-write u_customer"),
        (f"{LOOP} o.addQuery('u_note', 'x'); {WRITE}", "warning unfiltered-bulk-write u_customer"),
        (f"{OPEN} {FILTER} gr.addActiveQuery(); {READ}", "note unknown-field u_customer.active"),
        (f"{OPEN} gr.addActiveQuery(); {READ}", "warning unknown-field u_customer.active"),
        (f"{OPEN} {FILTER} gr.addActiveQuery(); gr.deleteMultiple();", "warning unknown-field u_customer.active"),
        ("current.u_buyer = 0;", "note wrong-value-type u_order.u_buyer"),
        ("current.u_buyer = 7;", "warning wrong-value-type u_order.u_buyer"),
    ],
)
def test_a_harmless_habit_is_a_note_and_its_look_alike_is_not(script, expected):
    assert expected in found(script)


@cases(
    ("", {**AFTER, "template": "undefined=^EQ"}),
    ("", {**AFTER, "template": "undefined=^u_note=x^EQ"}, "warning lost-write u_order.u_note"),
)
def test_an_empty_row_of_set_field_values_sets_nothing(script, declared, expected):
    assert found(script, **declared) == list(expected)


@pytest.mark.parametrize(
    ("setting", "value", "severity"), [("", "Drama", "note"), ("1", "Drama", "warning"), ("", "Music", "warning")]
)
def test_choice_rows_on_a_plain_string(setting, value, severity):
    table = build.table("u_show", u_kind={"choice": setting, "choices": {"music": "Live"}, "default_value": "film"})
    lines = found(f"current.u_kind = '{value}';", table, table="u_show")
    assert f"{severity} unknown-choice u_show.u_kind" in lines
    assert f"{'warning' if setting else 'note'} invalid-default u_show.u_kind" in lines


JOB = build.table("u_job", "task", state={"choices": {"01": "Pending", "04": "Stopped", "20": "Done"}})
STEP = build.table("u_step", "task", state={"choices": {"10": "Draft", "20": "Done"}})


def test_choices_are_listed_as_they_are_spelled():
    (finding,) = run_lint(build.program(JOB, build.rule("Rule", "u_job", "current.state = 7;"))).findings
    assert finding.message.endswith("Its values are 01, 04, 20.")


@pytest.mark.parametrize(
    ("script", "severity"),
    [
        ("if (current.state == 1) current.state = 10;", "note"),
        ("if (current.state == 3) current.state = 10;", "warning"),
        ("current.state = 1;", "warning"),
    ],
)
def test_a_comparison_with_the_inherited_default(script, severity):
    assert found(script, STEP, table="u_step") == [f"{severity} unknown-choice u_step.state"]


@pytest.mark.parametrize(
    ("on", "other", "severity"),
    [
        ("update", "gs.info('x');", "note"),
        ("insert update", "gs.info('x');", "warning"),
        ("update", "gs.eventQueue('saved', current);", "warning"),
    ],
)
def test_the_insert_of_a_copy(on, other, severity):
    table = build.table("x_acme_app_job", note="string")
    table[0].fields["sys_scope"] = "x_acme_app"
    rules = [
        build.rule(name, "x_acme_app_job", script, when="after", on=operations, sys_scope="x_acme_app")
        for name, script, operations in [("Copy", "current.insert();", on), ("Other", other, "insert update")]
    ]
    findings = run_lint(build.program(table, *rules)).findings
    assert [each.severity for each in findings if each.code == "recursive-update"] == [severity]


GET = f"{OPEN} if (gr.get(current.u_buyer)) {{\ngr.u_tier = 'a';\n"


@pytest.mark.parametrize(
    ("script", "findings", "causes"),
    [
        ("if (current.u_status == 'held')\ncurrent.u_status = 'lost';", 2, 1),
        (f"{GET}gr.setValue('sys_created_by', 'b');\n}}", 2, 1),
        (f"{GET}}}\n{GET.replace('gr', 'other').replace('u_tier', 'sys_created_by')}}}", 2, 2),
        (f"{OPEN}\ngr.addQuery('u_rank', 1);\ngr.deleteMultiple();", 2, 1),
        ("if (current.u_rush) gs.info(first);\nelse gs.info(second);", 2, 1),
    ],
)
def test_slips_that_one_edit_mends_have_one_cause(script, findings, causes):
    report = knockon.lint(build.program(TABLES, build.rule("Rule", "u_order", script)))
    loud = [each.cause for each in report.findings if each.severity != "note"]
    assert (len(loud), len(set(loud))) == (findings, causes)
