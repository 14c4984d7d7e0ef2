from dataclasses import replace

import pytest

import knockon
from knockon.ir.program import Origin
from tests.support import build

APP = build.record("sys_app", "shop", scope="x_shop", name="Shop")
OTHER_APP = build.record("sys_app", "other", scope="x_other", name="Other")
TABLES = [
    *(
        replace(each, fields={**each.fields, "sys_scope": app.sys_id})
        for app in (APP, OTHER_APP)
        for each in build.table(f"{app.get('scope')}_item", label="string")
    ),
    *build.table("u_item"),
]
RULE = build.rule("Rule", "u_item")


def program(*records):
    return build.program(APP, OTHER_APP, TABLES, RULE, *records)


def script(text, holder="sys_script_fix", **fields):
    return build.record(holder, "Script", name="Script", script=text, sys_scope=APP.sys_id, **fields)


def wipe(table, narrowing=""):
    return f"var all = new GlideRecord('{table}'); {narrowing} all.deleteMultiple();"


def grave(report):
    return [each.code for each in report.findings if each.severity != "note"]


@pytest.mark.parametrize(
    "record",
    [
        script("gs.info(stranger);"),
        script(wipe("x_shop_item")),
        script(wipe("x_shop_item"), "sysauto_script", run_type="on_demand"),
    ],
)
def test_a_one_off_script_counts_in_full_only_when_a_change_brings_it(record):
    standing = program(record)
    (noted,) = (each for each in knockon.lint(standing).findings if each.caveats)
    assert (noted.severity, noted.caveats) == ("note", ("one-off-script",))
    assert grave(knockon.gate(standing, program())) == [noted.code]
    assert grave(knockon.lint(replace(standing, origin=Origin(has_update_sets=True)))) == [noted.code]


@pytest.mark.parametrize(
    ("record", "code"),
    [
        *((script(wipe(table)), "unfiltered-bulk-write") for table in ("incident", "x_other_item", "u_item")),
        (script(wipe("x_shop_item", "all.addQuery('lable', 'a');")), "unfiltered-bulk-write"),
        (script(wipe("x_shop_item"), "sysauto_script", run_type="daily"), "unfiltered-bulk-write"),
        (script("gs.info(stranger);", "sysauto_script", run_type="on_demand"), "undefined-name"),
        (script("var one = new GlideRecord('x_shop_item'); one.lable = 'a'; one.insert();"), "unknown-field"),
    ],
)
def test_what_outlasts_a_run_or_comes_again_keeps_its_severity(record, code):
    assert code in grave(knockon.lint(program(record)))


@pytest.mark.parametrize(
    ("name", "other", "expected"),
    [("_old", "", 0), ("old", "", 1), ("_old", "this._old();", 1), ("_old", "this[how]();", 1)],
)
def test_a_private_method_that_nothing_calls_gives_notes(name, other, expected):
    methods = f"{name}: function () {{\ngs.info(stranger);\n}},\nrun: function (how) {{ {other} }}"
    tools = build.include("Tools", f"var Tools = Class.create();\nTools.prototype = {{\n{methods}\n}};")
    assert grave(knockon.lint(program(tools))) == ["undefined-name"] * expected
