"""Edge cases of the checks on tables, fields and their values."""

from dataclasses import replace

import pytest

from knockon.checks.lint import run_lint
from tests.support import build
from tests.support.linting import OPEN, TABLES, cases, found


@cases(
    ("gs.info(current.u_buyer.u_teir);", "warning unknown-field u_customer.u_teir"),
    (
        "",
        {"filter": "u_totl>1", "set": "u_nte=x"},
        "warning unknown-field u_order.u_totl",
        "warning unknown-field u_order.u_nte",
    ),
    (f"{OPEN} gr.get(current.u_buyer); if (gr.next) gs.info('x');", "warning broken-logic u_order"),
    ("gs.info(current.u_courier + current.sys_created_on);",),
    ("current.u_unheard_of = 1;", {"table": "u_case"}),
    ("current.u_status = 'Finished';", "warning unknown-choice u_order.u_status"),
    ("if (current.getValue('u_status') === 'undefined') current.u_note = 'x';",),
    ("current.u_status = 'undefined';", "warning unknown-choice u_order.u_status"),
    ("current.u_status = '';", {"filter": "u_statusINopen,done"}),
    ("current.state = 99;", {"table": "incident"}, "note unknown-choice incident.state"),
    ("current.u_total = 'many';", "warning wrong-value-type u_order.u_total"),
    ("current.u_buyer = current.getUniqueValue();", "warning wrong-value-type u_order.u_buyer"),
    (
        "current.assignment_group = current.opened_by;",
        {"table": "u_case"},
        "warning wrong-value-type u_case.assignment_group",
    ),
    ("current.parent = current.sys_id; current.assigned_to = current.opened_by;", {"table": "u_case"}),
    ("var gr = new GlideRecord('u_unknown'); if (gr.get(current.u_note)) current.u_buyer = gr.sys_id;",),
    ("current.u_rush = false;", {"set": "u_rush=false"}),
    ("current.u_rush = true;", {"set": "u_rush=false"}, "warning overwritten-write u_order.u_rush"),
    ("if (current.u_buyer == 'Acme') gs.info('x');", "warning wrong-value-type u_order.u_buyer"),
    ("var note = current.u_note; if (note !== 'x') gs.info('x');", "error strict-field-comparison u_order.u_note"),
    ("switch (current.u_note) { case 'x': gs.info('x'); }", "error strict-field-comparison u_order.u_note"),
    ("if (current.u_note + '' === 'x' || current.u_note.toString() === 'y') gs.info('x');",),
    ("var rush = current.getValue('u_rush'); if (rush == '1' || rush == 'true') gs.info('x');",),
    ("if (!current.u_note || current.u_note === '') gs.info('x');",),
    ("if (current.u_note === '') gs.info('x');", "error strict-field-comparison u_order.u_note"),
    ("var note = ''; if (current.u_rush) note = current.u_note;\nif (note === '') gs.info('x');",),
    ("if (current.u_note === previous.u_note) gs.info('x');", "error strict-field-comparison u_order.u_note"),
    ("if (['a', 'b'].indexOf(current.u_note) < 0) gs.info('x');", "error strict-field-comparison u_order.u_note"),
    ("if (current.getValue('u_rush')) gs.info('x');", "error boolean-as-text u_order.u_rush"),
    ("if (current.getValue('u_note') == 'true' || current.u_rush == 'true') gs.info('x');",),
    (
        f"{OPEN} gr.addEncodedQuery('u_tierVALCHANGES'); gr.query(); gr.next();",
        "warning invalid-filter u_customer.u_tier",
    ),
)
def test_fields_and_their_values(script, declared, expected):
    assert sorted(found(script, **declared)) == sorted(expected)


def test_an_inactive_choice_is_a_note_that_says_so():
    lost = build.record("sys_choice", "lost", name="u_order", element="u_status", value="lost", inactive="true")
    script = "if (current.u_status == 'lost') current.u_note = 'x';"
    (finding,) = run_lint(build.program(TABLES, lost, build.rule("Rule", "u_order", script))).findings
    assert (str(finding.severity), finding.message) == ("note", "'lost' is an inactive choice of u_status.")


def test_a_reference_to_a_missing_table_is_a_note_unless_it_looks_like_a_slip():
    for target, severity in (("x_shop_stock_item", "note"), ("x_shop_orders", "warning")):
        definition, *columns = build.table("x_shop_order", other=f"-> {target}")
        scoped = replace(definition, fields={**definition.fields, "sys_scope": "x_shop"})
        findings = run_lint(build.program(scoped, *columns, build.rule("Rule", "x_shop_order"))).findings
        assert [str(each.severity) for each in findings if each.code == "unknown-table"] == [severity]


@cases(
    ("", {"filter": "u_statusNOT INdone,lost"}, "note unknown-choice u_order.u_status"),
    ("", {"filter": "u_statusNOT INdone,Open"}, "warning unknown-choice u_order.u_status"),
    ("", {"filter": "u_statusINdone,lost"}, "note unknown-choice u_order.u_status"),
    (
        "",
        {"filter": "u_statusINgone_by,lost"},
        "warning unknown-choice u_order.u_status",
        "warning unknown-choice u_order.u_status",
    ),
)
def test_a_spare_value_among_those_ruled_out_is_a_note(script, declared, expected):
    assert found(script, **declared) == list(expected)


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("if (current.u_status == 'open' ||\n current.u_status == 'dnoe') gs.info('x');", 3),
        ("var meant = 'dnoe';\ncurrent.u_status = meant;\ngs.info('dnoe');", 3),
    ],
)
def test_an_unknown_choice_is_placed_on_its_own_line_of_the_statement(script, line):
    (finding,) = run_lint(build.program(TABLES, build.rule("Rule", "u_order", script))).findings
    assert (finding.code, finding.span.line) == ("unknown-choice", line)


@pytest.mark.parametrize(
    ("table", "script", "expected"),
    [
        ("incident", "current.assignement_group = '';", ["warning unknown-field incident.assignement_group"]),
        ("u_case", "current.short_descirption = 'a';", ["warning unknown-field u_case.short_descirption"]),
        ("incident", "gs.info(current.caller_id.manger);", ["warning unknown-field sys_user.manger"]),
        ("incident", "current.u_category = current.contact + current.stage + current.category2;", []),
        ("incident", "current.state = 4;", ["note unknown-choice incident.state"]),
        ("incident", "current.approval = 'Approved';", ["warning unknown-choice incident.approval"]),
        ("incident", "current.approval = 'escalated'; current.state = 6;", []),
        ("u_case", "current.state = 40;", []),
    ],
)
def test_a_near_miss_on_a_table_that_is_only_partly_known(table, script, expected):
    assert [each for each in found(script, table=table) if "unknown" in each] == expected
