from dataclasses import replace

import pytest

from knockon import load
from knockon.ir.rules import Operation, Phase
from knockon.ir.source import GapKind
from knockon.runtime.limits import SCRIPT_SIZE
from tests.support.build import declared, include, record, rule, sys_id, table
from tests.support.export_files import SAMPLES, element, read, studio, unload


@pytest.mark.parametrize(
    ("when", "on", "order", "phase"),
    [
        ("before", "insert", 999, Phase.BEFORE),
        ("before", "insert", "1 000", Phase.BEFORE_LATE),
        ("after", "update", "-1,000", Phase.AFTER),
        ("After", "update", "1.000", Phase.AFTER_LATE),
        ("async", "update", 1, Phase.ASYNC),
        ("async_always", "update", 1, Phase.ASYNC),
        ("before_display", "update", 1, Phase.DISPLAY),
        ("before", "query", 1, Phase.QUERY),
    ],
)
def test_the_phase_follows_when_and_order(when, on, order, phase):
    (found,) = declared(rule("Rule", "u_t", when=when, on=on, order=order)).rules
    assert (found.trigger.phase, found.sys_id, found.gaps) == (phase, sys_id("Rule"), ())


def test_a_rule_on_both_queries_and_saves_runs_on_both_and_counts_once():
    program = declared(rule("Both", "u_t", on="query delete"), rule("Off", "u_t", active=False))
    triggers = [(each.trigger.phase, each.trigger.operations) for each in program.rules]
    assert triggers == [(Phase.BEFORE, {Operation.DELETE}), (Phase.QUERY, set())]
    assert (program.inventory["business_rules"].loaded, program.inventory["business_rules"].active) == (2, 1)


def test_a_global_rule_never_runs_and_lends_its_functions():
    program = declared(rule("Shared", "global", "function f() {}"), include("Helper", "", "x_desk"))
    assert program.rules[0].trigger.phase is Phase.NEVER
    assert [(each.name, each.scope, each.is_global_rule) for each in program.includes] == [
        ("Helper", "x_desk", False),
        ("Shared", "global", True),
    ]


@pytest.mark.parametrize(
    ("script", "entry_point"),
    [("function onAfter(current) {}", "onAfter"), ("(function onAfter() {})();", ""), ("function onBefore() {}", "")],
)
def test_execute_function_calls_only_a_function_that_is_declared(script, entry_point):
    given = record("sys_script", "Rule", collection="u_t", when="after", execute_function=True, script=script)
    assert declared(given).rules[0].entry_point == entry_point


@pytest.mark.parametrize(
    ("fields", "kind", "cause"),
    [
        ({"when": "action"}, GapKind.UNSUPPORTED, "never to run"),
        ({"order": "soon"}, GapKind.UNSUPPORTED, "taken as 100"),
        ({"sys_overrides": sys_id("other")}, GapKind.UNSUPPORTED, "overrides"),
        ({"sys_domain": sys_id("domain")}, GapKind.UNSUPPORTED, "domain separation"),
        ({"collection": "Loaner Pool"}, GapKind.MISSING_DATA, "no known table"),
        ({"condition": "1" * (SCRIPT_SIZE.most + 1)}, GapKind.LIMIT, "limit of 2,000,000"),
    ],
)
def test_what_a_declaration_leaves_open_is_a_gap_of_the_rule(fields, kind, cause):
    (found,) = declared(rule("Rule", "u_t", **fields)).rules
    (gap,) = found.gaps
    assert (gap.kind, gap.rule) == (kind, found.ref)
    assert cause in gap.reason


def test_rules_without_a_sys_id_get_distinct_ones_that_survive_an_edit():
    def ids(order):
        return [each.sys_id for each in declared(*[rule("Same", "u_t", sys_id="", order=order)] * 2).rules]

    assert ids(100) == ids(200)
    assert len(set(ids(100))) == 2


APP = sys_id("app")
SCOPED = rule("Rule", "x_acme_desk_loan", sys_scope=APP)


@pytest.mark.parametrize(
    "records",
    [
        [SCOPED, record("sys_app", "app", scope="x_acme_desk")],
        [SCOPED, record("sys_remote_update_set", "set", application=APP, application_scope="x_acme_desk")],
        [SCOPED, record("sys_script_include", "Helper", api_name="x_acme_desk.Helper", sys_scope=APP)],
        [replace(SCOPED, fields={**SCOPED.fields, "sys_package": APP}, hints={"sys_package.source": "x_acme_desk"})],
    ],
)
def test_a_scope_is_named_by_whatever_record_tells_it_and_owns_the_tables_with_its_prefix(records):
    program = declared(*records)
    assert program.rules[0].scope == program.schema.table("x_acme_desk_loan").scope == "x_acme_desk"


def test_a_rule_that_names_no_scope_shares_that_of_its_table():
    assert declared(rule("Rule", "sn_customerservice_case")).rules[0].scope == "sn_customerservice"


def test_a_row_of_a_child_table_of_sys_script_is_a_rule_once_it_has_a_table():
    copies = (replace(rule(name, on), table="u_copy") for name, on in (("Attached", "task"), ("Idle", "")))
    assert [each.name for each in declared(*table("u_copy", "sys_script"), *copies).rules] == ["Attached"]


def test_a_list_gives_a_tables_rows_but_an_application_only_those_of_its_own_tables(tmp_path):
    packaged = studio(element("sys_user_group", "1"), element("u_rate", "2"))
    data = declared(*read(tmp_path, {"app.xml": packaged, "list.xml": unload(element("sys_user", "3"))}).records).data
    assert data.keys() & {"sys_user_group", "u_rate", "sys_user"} == {"u_rate", "sys_user"}


def test_properties_leave_out_passwords():
    rows = (record("sys_properties", kind, name=kind, type=kind, value="3") for kind in ("integer", "password2"))
    assert declared(*rows).properties == {"integer": "3"}


def test_scripts_of_an_es5_application_are_known_unless_they_opt_out():
    application = record("sys_app", "app", scope="x_acme_desk", js_level="helsinki_es5")
    switch = record("sys_es_latest_script", "switch", id=sys_id("New"), use_es_latest=True)
    program = declared(application, switch, SCOPED, rule("New", "task", sys_scope=APP), rule("Elsewhere", "task"))
    assert program.es5_scripts == {SCOPED.sys_id}


def test_the_sample_application_is_understood_in_full_with_or_without_its_update_set():
    before = load([SAMPLES / "service-desk"], cache=False)
    after = load([SAMPLES / "service-desk", SAMPLES / "update-sets"], cache=False)
    assert [gap for program in (before, after) for each in (program, *program.rules) for gap in each.gaps] == []
    changed = {each.name for each in before.rules} ^ {each.name for each in after.rules}
    own = [each for each in before.rules if not each.is_base_behaviour]
    assert (len(own), changed) == (22, {"Escalate repeated holds", "Route walk-ins"})
