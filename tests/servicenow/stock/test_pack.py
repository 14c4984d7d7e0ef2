"""Which stock rules a program gets, and how results treat them."""

from collections import Counter

import pytest

from knockon import check, predict
from knockon.analysis.graph.dependencies import Graph
from knockon.analysis.routes import Routes
from knockon.checks.asking import ask
from knockon.frontend.actions import parse_action
from knockon.frontend.automation.base_pack import with_every_stock_rule, with_stock_rules
from knockon.frontend.invariants.parsing import parse_invariants
from knockon.gating.comparison import Version, compare
from knockon.gating.coverage import coverage_of
from knockon.ir.settings import Platform, Settings
from knockon.servicenow.order import position
from knockon.servicenow.stock.pack import stock_rules
from tests.support.build import program, record, rule, sys_id, table

OFF = Settings(platform=Platform(base_behaviour=False))
RAISE = rule("Raise", "incident", set="priority=1", filter="category=network")
CUSTOM = rule("Note", "u_order", "current.u_note = current.u_owner.name;")


def stock_tables(built):
    return {each.trigger.table for each in built.rules if each.is_base_behaviour}


def saving(name):
    return rule("Save", "u_order", f"var row = new GlideRecord('{name}'); row.initialize(); row.insert();")


@pytest.fixture(scope="module")
def whole():
    return with_every_stock_rule(program())


def test_every_rule_is_understood_and_names_its_source(whole):
    assert {(each.name, gap.reason) for each in whole.rules for gap in each.gaps} == set()
    assert all(each.source for each in stock_rules())
    assert len(whole.by_id) == len(whole.rules)


def test_no_two_stock_rules_are_tied(whole):
    assert max(Counter((each.trigger.table, position(each)) for each in whole.rules).values()) == 1


def test_a_tables_rules_come_with_all_that_they_can_set_off(whole):
    routes = Routes(Graph(whole))
    for name in {each.table for each in stock_rules()} - {"task"}:
        part = with_stock_rules(program(), [name]).by_id
        assert {other.sys_id for each in part for other in routes.successors(whole.by_id[each])} <= part.keys(), name


def test_an_export_gets_only_the_rules_of_the_tables_that_it_reaches():
    assert stock_tables(program(CUSTOM)) == set()
    assert stock_tables(program(saving("sc_task"))) == {"sc_task", "sc_req_item", "sc_request", "sysapproval_group"}
    assert stock_tables(program(table("u_case", "task"), rule("Any", "u_case"))) == {"u_case", "sysapproval_group"}


def test_the_setting_turns_it_off():
    built = program(RAISE, settings=OFF)
    assert stock_tables(with_every_stock_rule(built)) == set()
    assert (coverage_of(built).stock_tables, coverage_of(built).uncovered_tables) == ((), ("incident", "task"))


def test_the_exports_own_copy_of_a_rule_replaces_the_packs_even_when_inactive():
    own = [
        rule("Mark Closed", "task", active=False),
        record("dl_definition", "Mine", name="Mine", source_table="incident", active=False),
        record("dl_definition_rel_set", "set", dl_definition=sys_id("Mine"), source_table_field="priority"),
    ]
    names = {each.name for each in with_every_stock_rule(program(own)).rules}
    assert {"task closer", "Problem Priority Lookup"} <= names
    assert not names & {"mark closed", "Priority Lookup"}


def test_a_report_names_the_tables_that_a_cascade_reaches_with_and_without_stock_rules():
    coverage = coverage_of(program(saving("cmn_location"), rule("Any", "sys_user")))
    assert "cmn_location" in coverage.uncovered_tables
    assert "sys_user" in coverage.stock_tables
    assert not {"u_order", "sys_user"} & set(coverage.uncovered_tables)


@pytest.mark.parametrize(("action", "rests"), [("update sc_task T1 set state=3", True), ("insert u_order", False)])
def test_a_prediction_gets_the_rules_of_its_actions_table_and_says_so(action, rests):
    assert ("P126" in predict(program(CUSTOM), [action]).steps[0].assumptions) is rests


def test_a_table_that_is_named_only_at_run_time_has_its_stock_rules():
    script = "var row = new GlideRecord(current.u_table + ''); row.initialize(); row.impact = 1; row.insert();"
    (step,) = predict(
        program(rule("Open", "u_order", script, on="insert")), ["insert u_order set u_table=incident"]
    ).steps
    assert {each.new for each in step.changes if each.field == "priority"} == {"3"}


def test_a_conflict_with_a_stock_rule_points_at_the_users():
    (finding,) = check(program(RAISE), workers=1).findings
    assert (finding.code, finding.field, finding.verdict) == ("write-conflict", "priority", "confirmed")
    assert [each.name for each in finding.rules] == ["Raise", "Priority Lookup"]
    assert finding.span.path == "Raise.xml"
    assert any("P126" in each for each in finding.assumptions)
    assert any("def-prio-lookup-rules.md" in each for each in finding.details)


@pytest.mark.parametrize(("values", "others"), [("state=2", []), ("state=2^active=false", ["task closer"])])
def test_a_rule_that_keeps_fields_in_step_conflicts_only_with_one_that_has_a_hand_in_both(values, others):
    found = ask(program(rule("Park", "sc_task", set=values, filter="order=1")), workers=1).findings
    assert [each.rules[1].name for each in found] == others


def test_nothing_is_asked_about_stock_rules_alone(whole):
    for actions in (
        [],
        [parse_action(f"update {name}", whole.schema) for name in ("incident", "alm_asset", "sc_task")],
    ):
        report = ask(whole, actions=actions, workers=1)
        assert (report.findings, report.undecided, report.questions) == ((), (), 0)


@pytest.mark.parametrize(("settings", "verdict"), [(Settings(), "holds"), (OFF, "violated")])
def test_an_invariant_gets_the_rules_of_its_tables(settings, verdict):
    built = program(CUSTOM, settings=settings)
    text = 'invariant "it": for u in sys_user: (old(u.active) and not u.active) implies u.locked_out'
    (result,) = ask(built, invariants=parse_invariants(text, built.schema), workers=1).invariants
    assert result.verdict == verdict
    assert any("P126" in each for each in result.assumptions) is (verdict == "holds")


def test_the_first_rule_on_a_stock_table_is_the_only_change():
    added = rule("Describe", "incident", set="description=x")
    report = compare(Version(program(CUSTOM)), Version(program(CUSTOM, added)))
    assert [each.name for each in report.changed] == ["Describe"]
    assert [each.field for each in report.behaviour_changes] == ["description"]


def test_the_stock_rules_of_a_new_kind_of_task_are_no_change():
    report = compare(Version(program(CUSTOM)), Version(program(CUSTOM, table("u_case", "task"), rule("Any", "u_case"))))
    assert [each.name for each in report.changed] == ["Any"]


def test_turning_a_stock_rule_off_is_a_change():
    own = rule("Any", "sys_user")
    report = compare(
        Version(program(own)), Version(program(own, rule("Lock Out Inactive Users", "sys_user", active=False)))
    )
    assert [each.field for each in report.behaviour_changes] == ["locked_out"]


def test_replacing_a_stock_rules_value_is_no_conflict():
    late = rule("Raise", "incident", set="priority=1", filter="category=network", order=2000)
    assert ask(program(late), workers=1).findings == ()


def test_a_stock_rule_that_runs_in_the_rules_own_save_can_replace_its_value():
    script = "var row = new GlideRecord('incident'); row.initialize(); row.priority = 1; row.insert();"
    (finding,) = ask(program(rule("Open", "u_order", script, when="after")), workers=1).findings
    assert [each.name for each in finding.rules] == ["Open", "Priority Lookup"]


def test_a_child_table_does_not_inherit_the_priority_lookup():
    (step,) = predict(program(table("u_fault", "incident")), ["insert u_fault set priority=1"]).steps
    assert {each.new for each in step.changes if each.field == "priority"} == {"1"}
