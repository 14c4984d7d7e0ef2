from dataclasses import replace

import pytest

from knockon.checks.lint import run_lint
from knockon.gating.fingerprints import fingerprinted
from knockon.readers.record import Record
from tests.support import build
from tests.support.linting import TABLES

PURGE = "var all = new GlideRecord('u_customer'); all.deleteMultiple();"
STOCK = {"sys_package.source": "com.glide.orders"}


def script(holder, hints=None, **fields):
    return Record(holder, {"sys_id": "5" * 32, "name": "Script", **fields}, "script.xml", hints=hints or {})


def include(methods, hints=None):
    text = f"var Tools = Class.create();\nTools.prototype = {{\n{methods}\n}};"
    return Record(
        "sys_script_include", {"sys_id": "6" * 32, "name": "Tools", "script": text}, "tools.xml", hints=hints or {}
    )


def findings(*records):
    return fingerprinted(run_lint(build.program(TABLES, *records)).findings)


def grave(*records):
    return [f"{each.severity} {each.code}" for each in findings(*records) if each.severity != "note"]


@pytest.mark.parametrize(
    ("holder", "field", "fields", "given"),
    [
        ("sys_ui_action", "script", {"table": "u_order"}, "current.u_note, action, parent"),
        ("sys_script_fix", "script", {}, "1"),
        ("sysauto_script", "script", {}, "current.name"),
        ("sys_transform_map", "script", {"run_script": "true", "target_table": "u_order"}, "source.u_a, target.u_note"),
        ("sys_transform_script", "script", {"map": "1"}, "source, map, log, import_set, ignore"),
        ("sys_transform_entry", "source_script", {"map": "1", "use_source_script": "true"}, "source.u_a"),
        ("sysevent_in_email_action", "script", {"table": "u_order"}, "email.subject, sys_email, logger"),
        ("sys_ws_operation", "operation_script", {}, "request.body, response"),
        ("sc_cat_item_producer", "script", {"table_name": "u_order"}, "producer.size, current.u_note"),
    ],
)
def test_each_kind_is_linted_with_its_own_variables(holder, field, fields, given):
    text = f"gs.info([{given}].join()); {PURGE} gs.info(stranger);"
    assert grave(script(holder, **fields, **{field: text})) == ["error unfiltered-bulk-write", "warning undefined-name"]


def test_a_fix_script_has_no_current():
    assert grave(script("sys_script_fix", script="gs.info(current);")) == ["warning undefined-name"]


@pytest.mark.parametrize(
    "record",
    [
        script("sys_script_fix", script=PURGE, active="false"),
        script("sys_script_fix", STOCK, script=PURGE),
        script("sys_transform_map", script=PURGE, run_script="false"),
        script("sys_ui_action", client="true", script="function go() { g_form.submit(); }"),
        include(f"purge: function () {{ {PURGE} }}", STOCK),
    ],
)
def test_what_does_not_run_on_the_server_or_is_stock_is_left_alone(record):
    assert findings(record) == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("current.u_note = 'a'; current.update();", []),
        ("current.update(); current.u_note = 'a';", ["warning lost-write"]),
        ("var c = new GlideRecord('u_customer'); c.u_tier = 'a'; action.openGlideRecord(c);", []),
        ("if (current.u_number)\n current.u_number = ''; current.insert();", []),
        ("current.u_number = 'a'; current.insert();", ["warning unknown-field"]),
    ],
)
def test_a_button_saves_its_own_record(text, expected):
    assert grave(script("sys_ui_action", table="u_order", script=text)) == expected


def test_only_the_server_side_of_a_client_action_is_followed():
    text = f"""function go() {{ gs.info(inBrowser); gsftSubmit(null, g_form.getFormElement(), 'go'); }}
        if (typeof window == 'undefined') {{ {PURGE} }}"""
    assert grave(script("sys_ui_action", table="u_order", client="true", script=text)) == [
        "error unfiltered-bulk-write"
    ]


def test_a_job_may_empty_a_table_that_it_fills_again():
    text = f"{PURGE} var one = new GlideRecord('u_customer'); one.insert();"
    assert grave(script("sysauto_script", script=text)) == []


def test_an_include_that_nothing_calls_is_linted_through_each_method():
    tools = include(f"fine: function (a) {{ return a.b; }},\npurge: function () {{ {PURGE} }}")
    (found,) = findings(tools)
    assert (found.code, found.span.line, found.rules[0].name) == ("unfiltered-bulk-write", 4, "Tools")


def test_a_method_may_leave_a_record_to_its_caller_or_to_another_method():
    tools = include(
        """initialize: function () { this.row = new GlideRecord('u_customer'); },
        purge: function () { this.row.deleteMultiple(); },
        draft: function () { var row = new GlideRecord('u_customer'); row.u_tier = 'gold'; return row; }"""
    )
    assert grave(tools) == []


def test_a_defect_in_an_include_is_one_finding_whoever_calls_it():
    tools, call = include(f"purge: function () {{ {PURGE} }}"), "new Tools().purge();"
    rule = build.rule("Rule", "u_order", call, when="after")
    (called,) = findings(replace(tools, hints=STOCK), rule)
    for callers in ([], [rule], [rule, script("sys_script_fix", script=call)]):
        assert [each.fingerprint for each in findings(tools, *callers)] == [called.fingerprint]


def test_a_stock_include_that_a_change_edits_is_linted_at_the_base_too():
    method = f"purge: function () {{ {PURGE} }}"
    base, head = build.program(TABLES, include(method, STOCK)), build.program(TABLES, include(method))
    assert run_lint(base, head).findings == run_lint(head).findings != ()


def test_a_script_is_linted_again_when_an_include_that_it_calls_is_edited(cache_folder):
    caller = script("sys_script_fix", script="var row = new GlideRecord(new Tools().table()); row.deleteMultiple();")

    def tables(name):
        program = build.program(TABLES, caller, include(f"table: function () {{ return '{name}'; }}"))
        found = run_lint(replace(program, settings=replace(program.settings, use_cache=True))).findings
        return {each.table for each in found if each.code == "unfiltered-bulk-write"}

    assert [tables("u_order"), tables("u_customer"), tables("u_order")] == [{"u_order"}, {"u_customer"}, {"u_order"}]
    assert list(cache_folder.iterdir())


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("gs.info('é'); row.addSystemEncodedQuery('active=true');", 1),
        ("gs.info('addSystemQuery'); // row.addSystemQuery()", 0),
        ("row.my_addSystemQuery('active', true);", 0),
    ],
)
def test_a_system_query_is_told_from_text_that_only_mentions_one(line, count):
    program = build.program(TABLES, script("sys_script_fix", script=f"var row = new GlideRecord('u_order'); {line}"))
    selected = replace(program.settings, select=("access-check-bypass",))
    codes = [each.code for each in run_lint(replace(program, settings=selected)).findings]
    assert codes.count("access-check-bypass") == count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("current.u_note = 'a'; current.update(); current.u_note = 'a';", []),
        ("current.u_note = 'a'; current.update(); current.u_note = 'b';", ["warning lost-write"]),
        ("if (current.u_rush) current.u_note = 'a';\ncurrent.update();\ncurrent.u_note = 'a';", ["warning lost-write"]),
        ("function go() {\ng_form.setValue('u_note', 'a');\n}\ncurrent.update(); current.u_note = 'a';", []),
        ("function go() {\ng_form.setValue('u_note', 'a');\n}\ncurrent.u_note = 'a';", ["warning lost-write"]),
        ("if (current.u_buyer === 'Acme') current.update();", ["warning wrong-value-type"]),
        ("if (current.u_note === 'a') current.update();", ["error strict-field-comparison"]),
    ],
)
def test_a_slip_in_a_button_that_costs_nothing_more_is_a_note(text, expected):
    assert grave(script("sys_ui_action", table="u_order", script=text)) == expected


def test_the_advice_for_a_button_is_about_its_update():
    found = findings(script("sys_ui_action", table="u_order", script="current.u_note = 'a';"))
    assert [each.fix.partition(",")[0] for each in found] == ["Set the field before current.update()"]


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("if (c.next()) gs.info(c.u_tier);", []),
        ("while (c.next()) gs.info(c.u_tier);", ["warning filter-after-query"]),
        ("if (c.next()) gs.info(c.getRowCount());", ["warning filter-after-query"]),
    ],
)
def test_a_late_limit_matters_only_where_more_than_one_row_is_used(use, expected):
    text = f"var c = new GlideRecord('u_customer'); c.query(); c.setLimit(1); {use}"
    assert grave(script("sysauto_script", script=text)) == expected


@pytest.mark.parametrize(
    ("target", "value", "expected"), [("u_customer", "", 0), ("u_customer", "a", 1), ("u_order", "", 1)]
)
def test_an_import_may_blank_fields_of_its_own_target(target, value, expected):
    text = f"var c = new GlideRecord('u_customer'); c.setValue('u_tier', '{value}'); c.updateMultiple();"
    found = grave(script("sys_transform_map", run_script="true", target_table=target, script=text))
    assert found == ["error unfiltered-bulk-write"] * expected


@pytest.mark.parametrize(("field", "expected"), [("sys_id", []), ("u_tier", ["error read-without-next"])])
def test_a_loop_may_wait_for_a_row(field, expected):
    text = f"""do {{ var c = new GlideRecord('u_customer'); c.query(); if (c.hasNext()) {{ c.next(); break; }} }}
        while (gs.nil(c.{field}));"""
    assert grave(script("sysauto_script", script=text)) == expected


@pytest.mark.parametrize(("tested", "expected"), [("u_tier", []), ("u_rank", ["warning unknown-field"])])
def test_a_fallback_for_tables_without_a_field_is_not_judged_by_one_that_has_it(tested, expected):
    text = f"""var name = gs.getProperty('target'); if (!name) name = 'u_customer';
        var c = new GlideRecord(name);
        if (c.isValidField('{tested}'))
            c.setValue('{tested}', 'a');
        else
            c.setValue('u_level', 'a');
        c.insert();"""
    assert grave(script("sysauto_script", script=text)) == expected
