"""Slips that cost nothing, beside their look-alikes that do."""

from dataclasses import replace

import pytest

import knockon
from knockon.checks.lint import run_lint
from knockon.ir.program import Origin
from tests.checks.test_server_scripts import findings, grave, include, script
from tests.support import build
from tests.support.linting import FILTER, OPEN, TABLES, cases, found


@pytest.mark.parametrize(
    ("password", "severity"),
    [
        *((text, "note") for text in ("The password goes here", "<password>", "YOUR_PASSWORD", "xxxxx", "${secret}")),
        *((text, "warning") for text in ("admin", "password", "blue horse on the moon", "Your4ever!", "here")),
    ],
)
def test_a_placeholder_is_no_password(password, severity):
    text = f"var request = new sn_ws.RESTMessageV2(); request.setBasicAuth('shop', '{password}');"
    assert f"{severity} inline-credentials u_order" in found(text)


@cases(
    ("if (current.u_buyer != 'sys_id of your buyer') gs.info('x');", "note wrong-value-type u_order.u_buyer"),
    ("if (current.u_buyer != 'Acme') gs.info('x');", "warning wrong-value-type u_order.u_buyer"),
    ("current.u_buyer = 'sys_id of your buyer';", "warning wrong-value-type u_order.u_buyer"),
    ("if (current.u_status == 'status_here') gs.info('x');", "note unknown-choice u_order.u_status"),
    ("current.u_status = 'status_here';", "warning unknown-choice u_order.u_status"),
)
def test_a_placeholder_does_harm_once_it_is_stored(script, declared, expected):
    assert [each for each in found(script) if "no-condition" not in each] == list(expected)


@pytest.mark.parametrize(
    ("table", "severity"),
    [
        ("x_shop_hr_case", "note"),
        ("x_shop_invoice", "warning"),
        ("x_shop_order_line", "warning"),
        ("x_shop_subscriptions_plan", "warning"),
    ],
)
def test_a_table_may_be_that_of_a_scope_with_a_longer_name(table, severity):
    definition, *columns = build.table("x_shop_order", ref="string")
    scoped = replace(definition, fields={**definition.fields, "sys_scope": "x_shop"})
    app = build.record("sys_scope", "x_shop", sys_id="x_shop", scope="x_shop")
    rule = build.rule("Rule", "x_shop_order", f"new GlideRecord('{table}').get('a');")
    report = run_lint(build.program(app, scoped, *columns, rule))
    assert [each.severity for each in report.findings if each.code == "unknown-table"] == [severity]


@pytest.mark.parametrize(
    ("use", "is_reported"),
    [
        ("gs.info('ids: ' + ids.length); // ids", False),
        ("gs.addInfoMessage(ids.length + ids[0]);", True),
        ("gs.addInfoMessage(ids.length + ids.join());", True),
        ("", True),
    ],
)
def test_an_array_that_is_only_counted_may_hold_field_objects(use, is_reported):
    text = f"\nvar ids = []; {OPEN} {FILTER} gr.query();\nwhile (gr.next()) ids.push(gr.sys_id);\n{use}"
    assert ("error live-field-in-collection" in grave(script("sysauto_script", script=text))) == is_reported


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("var a; try { a = stranger + 1; } catch (ignore) {}", []),
        ("var a; try { a = stranger + 1; } catch (e) { gs.error(e); }", ["warning undefined-name"]),
        (f"{OPEN} try {{ gr.u_tier = stranger; gr.insert(); }} catch (ignore) {{}}", ["warning undefined-name"]),
    ],
)
def test_a_script_may_gather_what_it_can(text, expected):
    assert grave(script("sysauto_script", script=text)) == expected


@pytest.mark.parametrize(
    ("top", "severity"), [("gs.info(first);", "note"), ("if (gs.getProperty('a')) gs.info(first);", "warning")]
)
def test_names_in_an_include_that_cannot_load(top, severity):
    tools = include("go: function () { return second; }")
    tools.fields["script"] += f"\n{top}"
    assert {each.subject: each.severity for each in findings(tools)} == {"first": "warning", "second": severity}


def test_seed_data_in_a_field_that_nothing_uses():
    seed = script("sys_script_fix", script="var o = new GlideRecord('u_order'); o.u_status = 'Paid'; o.insert();")

    def severities(status_filter="", **changed):
        program = build.program(TABLES, seed, build.rule("Rule", "u_order", filter=status_filter))
        return [e.severity for e in knockon.lint(replace(program, **changed)).findings if e.code == "unknown-choice"]

    assert severities() == ["note"]
    assert severities("u_status=open") == severities(origin=Origin(has_update_sets=True)) == ["warning"]


def test_the_advice_for_an_uncalled_function_fits_the_kind_of_script():
    (finding,) = findings(script("sys_ui_action", table="u_order", script="function go() { gs.info('x'); }"))
    assert finding.fix.startswith("Call go() at the end of the script. If it is meant for the browser, tick Client")
