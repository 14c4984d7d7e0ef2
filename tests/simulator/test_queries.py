"""Encoded queries, in the database and in a rule's filter."""

import pytest

from tests.support.build import record, rule
from tests.support.simulation import Run, run_script, shop, state, value_of

PEOPLE = {"p": {"u_name": "Ann Lee", "u_vip": "1"}, "q": {"u_name": "Bo"}}
ORDERS = {
    "o": {},
    "a": {"u_note": "Red", "u_total": "5", "u_paid": "1", "u_buyer": "p", "u_due": "2025-01-15 09:00:00"},
    "b": {"u_note": "blue", "u_text": "BLUE", "u_total": "10", "u_state": "6", "u_paid": "0", "u_buyer": "q"},
    "c": {"u_note": "x^y", "u_text": "z", "u_total": "5", "u_due": "2024-06-01 00:00:00", "sys_class_name": "u_rush"},
}
ORDERS["a"]["sys_created_on"] = ORDERS["c"]["sys_created_on"] = "2024-05-30 00:00:00"


def found(calls, *parts):
    setup = f"var g = new GlideRecord('u_order'), ids = ''; {calls}; g.query(); while (g.next()) ids += g.sys_id;"
    return value_of("ids", *parts, setup=setup, u_order=ORDERS, u_person=PEOPLE, u_item={"i": {"u_order": "b"}})


@pytest.mark.parametrize(
    ("fact", "query", "ids"),
    [
        ("P18", "u_note=red", "a"),
        ("P66", "u_note=red^NQu_total=10", "ab"),
        ("P67", "u_total=5^u_note=red^ORu_note=blue", "a"),
        ("P68", "u_note=x^^y^EQ", "c"),
        ("P69", "u_total<10", "ac"),
        ("P69", "u_total>5.5", "b"),
        ("P69", "u_totalBETWEEN5@10", "abc"),
        ("P69", "u_noteINred,BLUE", "ab"),
        ("P69", "u_noteLIKElu", "b"),
        ("P69", "u_noteSTARTSWITHr^ORu_noteENDSWITHY", "ac"),
        ("P69", "u_noteISEMPTY", "o"),
        ("P69", "u_note!=", "abc"),
        ("P69", "u_noteANYTHING", "oabc"),
        ("P70", "u_noteSAMEASu_text", "b"),
        ("P70", "u_totalGT_FIELDu_state", "b"),
        ("P70", "u_dueONToday@javascript:gs.beginningOfToday()@javascript:gs.endOfToday()", "a"),
        ("P70", "u_dueRELATIVELT@dayofweek@ago@3", "c"),
        ("P70", "u_dueMORETHANsys_created_on@day@after@3", "a"),
        ("P70", "u_dueLESSTHANsys_created_on@day@after@3", "c"),
        ("P70", "sys_class_nameINSTANCEOFu_rush", "c"),
        ("P71", "u_totalISNOTEMPTY^ORDERBYDESCu_total^ORDERBYu_note", "bac"),
        ("P72", "u_state=Resolved", ""),
        ("P72", "u_buyerLIKElee", "a"),
        ("P72", "u_buyer.u_vip=true", "a"),
        ("P73", "u_total=javascript:current.u_state + 4", "b"),
        ("P74", "RLQUERYu_item.u_order,>=1^u_sold=false^ENDRLQUERY", "b"),
        ("P75", "u_note!=red", "bc"),
        ("P75", "u_noteNOT INred,blue", "c"),
        ("P75", "u_noteNSAMEASu_text", "c"),
        ("P75", "u_paid!=true", "obc"),
        ("P77", "u_missing=1^u_total=10", "b"),
        ("P77", "", "oabc"),
    ],
)
def test_a_query_selects(fact, query, ids):
    assert found(f"g.addEncodedQuery('{query}')") == ids


@pytest.mark.parametrize(
    ("calls", "ids"),
    [
        ("g.addQuery('u_total', 5).addOrCondition('u_note', 'blue'); g.addQuery('u_paid', false)", "bc"),
        ("g.addQuery('u_note', 'CONTAINS', 'e'); g.addQuery('u_total', '<>', 5)", "b"),
        ("g.addQuery('sys_id', ['c', 'a'])", "ac"),
        ("g.addNullQuery('u_buyer')", "oc"),
        ("g.addQuery('u_buyer', current.u_buyer)", "oc"),
        ("g.orderBy('u_total'); g.setLimit(3)", "oac"),
        ("g.chooseWindow(1, 3)", "ab"),
        ("g.addJoinQuery('u_item')", "b"),
        ("g.addJoinQuery('u_person', 'u_buyer', 'sys_id').addCondition('u_vip', true)", "a"),
    ],
)
def test_query_methods(calls, ids):
    assert found(calls) == ids


def test_p77_a_property_makes_an_invalid_query_find_nothing():
    strict = record("sys_properties", "p", name="glide.invalid_query.returns_no_rows", value="true")
    assert found("g.addQuery('u_missing', 1)", strict) == ""


def test_p64_p65_a_query_rule_narrows_a_scripts_query_unless_workflow_is_off():
    narrow = rule("narrow", "u_order", "current.addQuery('u_total', 5);", on="query")
    assert (found("", narrow), found("g.setWorkflow(false)", narrow)) == ("ac", "oabc")


def test_p79_get_tries_the_sys_id_and_then_the_display_value():
    expression = "[g.get('q'), g.u_name + '', g.get('ann lee'), g.sys_id + '', g.get(''), g.get('u_vip', true)]"
    assert (
        value_of(expression, setup="var g = new GlideRecord('u_person');", u_person=PEOPLE)
        == "true,Bo,true,p,false,true"
    )


def test_a_query_fixes_its_rows_when_it_runs_and_meets_new_rows_last():
    setup = """var g = new GlideRecord('u_log'), seen = '', add = new GlideRecord('u_log'); g.query();
    while (g.next()) { add.initialize(); add.u_text = 'n'; add.insert(); seen += g.u_text; }
    g.query(); while (g.next()) seen += g.u_text;"""
    assert value_of("seen", setup=setup, u_log={"1": {"u_text": "a"}, "2": {"u_text": "b"}}) == "ababnn"


@pytest.mark.parametrize(
    ("calls", "shown", "expected"),
    [
        ("g.addAggregate('COUNT')", "g.getAggregate('COUNT')", "4;"),
        ("g.addAggregate('COUNT'); g.addQuery('u_total', 99)", "g.getAggregate('COUNT')", "0;"),
        ("g.addAggregate('COUNT', 'u_total')", "g.u_total + '=' + g.getAggregate('COUNT', 'u_total')", "=1;5=2;10=1;"),
        ("g.addAggregate('SUM', 'u_total'); g.setGroup(false)", "g.getAggregate('SUM', 'u_total')", "20;"),
        ("g.addAggregate('MAX', 'u_total'); g.setGroup(false)", "g.getAggregate('MAX', 'u_total')", "10;"),
        ("g.addAggregate('AVG', 'u_total'); g.groupBy('u_paid')", "g.getAggregate('AVG', 'u_total')", "5;5;10;"),
        ("g.groupBy('u_total'); g.addHaving('COUNT', '>', 1)", "g.getValue('u_total')", "5;"),
    ],
)
def test_aggregates(calls, shown, expected):
    setup = (
        f"var g = new GlideAggregate('u_order'), all = ''; {calls}; g.query(); while (g.next()) all += {shown} + ';';"
    )
    assert value_of("all", setup=setup, u_order=ORDERS) == expected


@pytest.mark.parametrize(
    ("fact", "query", "fires"),
    [
        ("P18", "u_note=red", False),
        ("P18", "u_noteLIKERe", True),
        ("P33", "u_stateCHANGESTO6^u_stateCHANGESFROM1", True),
        ("P33", "u_noteCHANGESTORed", False),
        ("P71", "u_stateVALCHANGES", True),
        ("P76", "u_text!=x^u_textNOT INx,y^u_textNOT LIKEx", True),
        ("P76", "u_buyer.u_nameISEMPTY", True),
    ],
)
def test_a_filter_holds(fact, query, fires):
    start = state(u_order={"o": {"u_note": "Red", "u_state": "1"}})
    run = Run(shop(rule("gated", "u_order", filter=query)), start=start)
    assert (run.fired, run.gaps) == (["gated"] * fires, [])


def test_p76_whether_a_negation_matches_empty_is_a_switch():
    assert Run(shop(rule("gated", "u_order", filter="u_text!=x"), negation_matches_empty=False)).fired == []


@pytest.mark.parametrize("query", ["u_missing=1", "u_buyerDYNAMICabc", "u_buyer.u_nameVALCHANGES"])
def test_p78_a_filter_that_cannot_be_decided_is_a_gap_and_its_rule_is_inexact(query):
    run = Run(shop(rule("gated", "u_order", filter=query, set="u_note=x")))
    assert (len(run.gaps), run.change("u_note").exact, run.change("u_state").exact) == (1, False, True)


def test_a_table_that_is_not_given_is_a_gap_only_when_it_is_read():
    assert run_script("var g = new GlideRecord('sys_user'); g.name = 'x'; g.insert();").gaps == []
    run = run_script("var g = new GlideRecord('sys_user'); g.query(); current.u_total = g.getRowCount();")
    assert (run.gaps, run.change("u_total").exact) == (["reads sys_user, which the state does not give"], False)
