"""The edges of each lint check. Its plain case is the example in its docstring."""

from dataclasses import replace

import pytest

from knockon.checks.lint import run_lint
from knockon.ir.actions import Action
from knockon.ir.rules import Operation
from knockon.simulator.rollout import predict
from tests.support import build, examples

TABLES = [
    *build.table(
        "u_order",
        u_total="integer",
        u_rush="boolean",
        u_note="string",
        u_status={"choices": {"open": "Open", "done": "Finished"}},
        u_buyer="-> u_customer",
    ),
    *build.table("u_rush_order", "u_order", u_courier="string", u_status={"choices": {"flown": "Flown"}}),
    *build.table("u_customer", u_tier="string"),
    *build.table("u_case", "task"),
]
UNRELATED_NOTES = ("note before-rule-side-write", "note unbounded-query")
OPEN = "var gr = new GlideRecord('u_customer');"
FILTER = "gr.addQuery('u_tier', 'gold');"


def found(script, *others, table="u_order", **declared):
    """The findings, each as `severity code table.field`."""
    findings = run_lint(build.program(TABLES, build.rule("Rule", table, script, **declared), *others)).findings
    lines = (f"{each.severity} {each.code} {each.table}.{each.field}".rstrip(".") for each in findings)
    return [line for line in lines if not line.startswith(UNRELATED_NOTES)]


def cases(*rows):
    """Each is a script, then how its rule is declared, then the findings."""
    split = [(row[0], *((row[1], row[2:]) if row[1:] and isinstance(row[1], dict) else ({}, row[1:]))) for row in rows]
    return pytest.mark.parametrize(("script", "declared", "expected"), split)


AFTER, ASYNC = {"when": "after"}, {"when": "async"}


@cases(
    (f"{OPEN} var same = gr; same.addQuery('u_tier', 'gold'); gr.deleteMultiple();",),
    (f"{OPEN} function narrow(rows) {{ rows.addNullQuery('u_tier'); }} narrow(gr); gr.deleteMultiple();",),
    (f"{OPEN} var id = current.getUniqueValue(); if (id) gr.addQuery('u_tier', id); gr.deleteMultiple();",),
    (f"{OPEN} gr.deleteMultiple();", {"table": "sys_properties"}, "note unfiltered-bulk-write u_customer"),
    (f"{OPEN} {FILTER} gr.setValue('u_tier', 'x'); gr.updateMultiple(); gs.info(gr.getRowCount());",),
    (f"{OPEN} gr.get(current.u_buyer); gr.query(); gs.info(gr.u_tier);",),
    (f"{OPEN} new Elsewhere().narrow(gr); gr.deleteMultiple();",),
    (f"{OPEN} gr.addEncodedQuery(gs.getProperty('old')); gr.deleteMultiple();",),
    (f"{OPEN} if (current.u_rush) {FILTER} else return; gr.deleteMultiple();",),
    (f"{OPEN} if (current.u_rush) {FILTER} gr.deleteMultiple();", "warning unfiltered-bulk-write u_customer"),
    (
        f"{OPEN} {FILTER} gr = new GlideRecord('u_customer'); gr.deleteMultiple();",
        "error unfiltered-bulk-write u_customer",
    ),
    (f"{OPEN} gr.setValue('u_tier', 'x'); gr.updateMultiple();", "error unfiltered-bulk-write u_customer"),
    (
        f"{OPEN} gr.addQuery('u_teir', 'x'); gr.deleteMultiple();",
        "error unfiltered-bulk-write u_customer",
        "warning unknown-field u_customer.u_teir",
    ),
    (f"{OPEN} gr.query(); while (gr.next()) gr.deleteRecord();", "warning unfiltered-bulk-write u_customer"),
    (f"{OPEN} gr.query(); while (gr.next()) if (gr.u_tier == 'x') gr.deleteRecord();",),
    (f"{OPEN} {FILTER} gr.query(); gr.addNotNullQuery('u_tier'); gr.query(); gr.next();",),
    (f"{OPEN} {FILTER} gr.query(); gr.orderBy('u_tier'); gr.next();", "warning filter-after-query u_customer"),
    (f"{OPEN} {FILTER} if (current.u_rush) gr.query(); if (gr.next()) gs.info('x');",),
    (f"{OPEN} {FILTER} current.u_total = gr.getRowCount();", "error read-without-query u_customer"),
    (f"{OPEN} {FILTER} gr.query(); gr.u_tier = 'x'; gr.update();", "error read-without-next u_customer"),
    (f"{OPEN} {FILTER} gr.query(); if (!gr.hasNext()) {{ gr.u_tier = 'gold'; gr.insert(); }}",),
    (f"{OPEN} var ok = gr.get(current.u_buyer); if (!ok) return; gr.u_tier = 'x'; gr.update();",),
    (f"{OPEN} gr.get(current.u_buyer); gr.u_tier = 'x'; gr.update();", {"filter": "u_buyerISNOTEMPTY"}),
    ("var gr = current.u_buyer.getRefRecord(); gr.u_tier = 'x'; gr.update();", "note unchecked-lookup u_customer"),
    ("var gr = current.u_buyer.getRefRecord(); if (gr.isValidRecord()) { gr.u_tier = 'x'; gr.update(); }",),
)
def test_the_life_of_a_query(script, declared, expected):
    assert found(script, **declared) == list(expected)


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
    ("current.u_status = '';", {"filter": "u_statusINopen,done"}),
    ("current.state = 99;", {"table": "incident"}),
    ("current.u_total = 'many';", "warning wrong-value-type u_order.u_total"),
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
    (f"{OPEN} gr.addEncodedQuery('u_tierVALCHANGES'); gr.query();", "warning invalid-filter u_customer.u_tier"),
)
def test_fields_and_their_values(script, declared, expected):
    assert sorted(found(script, **declared)) == sorted(expected)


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


@pytest.mark.parametrize(
    ("body", "is_last"),
    [
        ("KEEP break;", True),
        ("KEEP return;", True),
        ("if (gr.u_tier == 'a') { KEEP } break;", True),
        ("for (var i = 0; i < current.u_total; i++) { KEEP return; }", True),
        ("switch (gr.getValue('u_tier')) { case 'a': KEEP break rows; }", True),
        ("KEEP if (ids[5]) break;", False),
        ("KEEP if (gr.u_tier == 'a') continue; break;", False),
        ("for (var i = 0; i < current.u_total; i++) { KEEP break; }", False),
        ("switch (gr.getValue('u_tier')) { case 'a': if (current.u_rush) { KEEP break; } }", False),
        ("(function () { KEEP return; })();", False),
    ],
)
def test_a_field_object_is_safe_to_keep_only_on_the_last_pass(body, is_last):
    loop = f"rows: while (gr.next()) {{ {body.replace('KEEP', 'ids.push(gr.sys_id);')} }}"
    expected = [] if is_last else ["error live-field-in-collection u_order"]
    assert found(f"{OPEN} {FILTER} var ids = []; gr.query(); {loop}") == expected


def test_a_reference_to_a_missing_table_is_a_note_unless_it_looks_like_a_slip():
    for target, severity in (("x_shop_stock_item", "note"), ("x_shop_orders", "warning")):
        definition, *columns = build.table("x_shop_order", other=f"-> {target}")
        scoped = replace(definition, fields={**definition.fields, "sys_scope": "x_shop"})
        findings = run_lint(build.program(scoped, *columns, build.rule("Rule", "x_shop_order"))).findings
        assert [str(each.severity) for each in findings if each.code == "unknown-table"] == [severity]


@cases(
    ("", {"filter": "u_statusNOT INdone,lost"}, "note unknown-choice u_order.u_status"),
    ("", {"filter": "u_statusNOT INdone,Open"}, "warning unknown-choice u_order.u_status"),
    ("", {"filter": "u_statusINdone,lost"}, "warning unknown-choice u_order.u_status"),
)
def test_a_spare_value_among_those_ruled_out_is_a_note(script, declared, expected):
    assert found(script, **declared) == list(expected)


def test_a_stock_application_may_have_includes_that_the_export_lacks():
    definition, *columns = build.table("sn_desk_case", note="string")
    scoped = replace(definition, fields={**definition.fields, "sys_scope": "sn_desk"})
    own = build.rule("Rule", "sn_desk_case", "gs.info(desk.ROLE);", sys_scope="sn_desk")
    for rule, expected in ((own, True), (replace(own, hints={"sys_package.source": "sn_desk"}), False)):
        findings = run_lint(build.program(scoped, *columns, rule)).findings
        assert any(each.code == "undefined-name" for each in findings) is expected
