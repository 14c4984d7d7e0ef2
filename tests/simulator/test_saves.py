"""The order of a save, aborts, recursion and deletes."""

import pytest

from knockon.ir.actions import Action, Session, State
from knockon.ir.rules import Operation, Phase, RuleKind, Trigger
from tests.support.build import record, rule, sys_id, table
from tests.support.simulation import Run, changed, log, run_script, shop, state, value_of

UPDATES = frozenset({Operation.UPDATE})
ABORT = "current.setAbortAction(true);"
TOUCH_ORDER = "var order = new GlideRecord('u_order'); order.get('{}'); order.u_total += 1; order.update();"


def with_engines(*parts):
    program = shop(rule("before engine", "u_order"), rule("after engine", "u_order"), *parts)
    program = changed(program, "before engine", trigger=Trigger("u_order", Phase.BEFORE_ENGINE, UPDATES))
    return changed(program, "after engine", trigger=Trigger("u_order", Phase.AFTER_ENGINE, UPDATES))


def test_p1_p2_p3_p4_rules_run_in_bands_around_the_engines_and_the_write():
    stored = "var row = new GlideRecord('u_order'); row.get('o'); gs.addInfoMessage(row.u_state);"
    places = [("after", 1000), ("async", 1), ("before", 1000), ("after", 999), ("before", 999), ("before", 50)]
    run = Run(with_engines([rule(f"{when} {n}", "u_order", stored, when=when, order=n) for when, n in places]))
    assert run.fired == [
        *("before 50", "before 999", "before engine", "before 1000"),
        *("after 999", "after engine", "after 1000", "async 1"),
    ]
    assert run.effects("message") == ["", "", "", "6", "6", "6"]


def test_p6_p7_p9_a_row_runs_the_rules_of_its_own_class_and_its_parents_in_one_list():
    program = shop(rule("a", "u_order", order=1), rule("b", "u_rush", order=2), rule("c", "u_order", order=3))
    assert Run(program).fired == ["a", "c"]
    for start in (state(u_order={}, u_rush={"o": {}}), state(u_order={"o": {"sys_class_name": "u_rush"}})):
        run = Run(program, start=start)
        assert (run.fired, run.change("u_state").table) == (["a", "b", "c"], "u_rush")


def test_p10_moving_a_record_to_another_class_is_a_gap():
    assert "another table" in run_script("current.sys_class_name = 'u_rush';").gaps[0]


def test_p11_a_before_rule_is_saved_and_an_after_rule_is_only_seen():
    run = Run(
        shop(
            rule("early", "u_order", "current.u_note = 'kept';"),
            rule("late", "u_order", "current.u_text = 'lost';", when="after"),
            rule("later", "u_order", log("current.u_text"), when="after", order=200),
        )
    )
    assert (run.row()["u_note"], run.row().get("u_text"), run.logged) == ("kept", None, ["lost"])
    assert [(w.new, w.saved) for w in run.outcome.writes] == [
        ("6", True),
        ("kept", True),
        ("lost", False),
        ("lost", True),
    ]


@pytest.mark.parametrize(
    ("gates", "fires"),
    [
        ({}, True),
        ({"filter": "u_state=1"}, False),
        ({"condition": "current.u_state == 1"}, False),
        ({"condition": "var wanted = 6; current.u_state == wanted; // resolved"}, True),
        ({"role_conditions": "itil"}, True),
        ({"role_conditions": "approver"}, False),
    ],
)
def test_p16_filter_condition_and_roles_each_gate_a_rule(gates, fires):
    run = Run(shop(rule("gated", "u_order", **gates)), start=state(Session(roles=("itil",))))
    assert run.fired == ["gated"] * fires


def test_p17_a_condition_is_tested_when_its_turn_comes():
    waits = {"table": "u_order", "filter": "u_note=x"}
    program = shop(rule("a", order=1, **waits), rule("b", "u_order", set="u_note=x", order=2), rule("c", **waits))
    assert Run(program).fired == ["b", "c"]


def test_p19_set_field_values_takes_a_constant_a_field_or_a_dynamic_value():
    template = "u_note=x^u_totalSAMEASu_state^u_buyerDYNAMIC90d1921e5f510100a9ad2572f2b477fe^u_text=javascript:1+1^EQ"
    row = Run(shop(rule("set", "u_order", set=template)), start=state(Session(user="me"))).row()
    assert [row[name] for name in ("u_note", "u_total", "u_buyer", "u_text")] == ["x", "6", "me", "2"]


@pytest.mark.parametrize(("first", "winner"), [(True, "script"), (False, "template")])
def test_p20_the_order_of_template_and_script_is_a_switch(first, winner):
    both = rule("both", "u_order", "current.u_note = 'script';", set="u_note=template")
    assert Run(shop(both, set_values_before_script=first)).row()["u_note"] == winner


def test_p22_abort_action_runs_nothing_else():
    run = Run(shop(rule("no", "u_order", log("'ran'"), set="u_note=x", abort=True)))
    assert (run.outcome.aborted, run.logged, [write.field for write in run.outcome.writes]) == (True, [], ["u_state"])


def test_p23_an_access_control_binds_the_action_and_no_rule():
    start = rule("start", "u_log", TOUCH_ORDER.format("o"), on="insert")
    program = shop(rule("deny", "u_order", abort=True), rule("plain", "u_order"), start)
    program = changed(program, "deny", trigger=Trigger("u_order", Phase.ACCESS, UPDATES))
    assert (Run(program).fired, Run(program, "insert u_log").fired) == (["deny"], ["start", "plain"])


def test_p32_p36_a_default_is_a_change_and_a_field_that_is_set_back_is_not():
    assert Run(shop(rule("new", "u_log", on="insert", filter="u_levelCHANGESTO3")), "insert u_log").fired == ["new"]
    assert value_of("current.u_state.changes()", setup="current.u_state = previous.u_state;") == "false"


def test_p24_top_level_variables_are_shared_by_rules():
    bare = [record("sys_script", n, **rule(n, "u_order", order=len(n)).fields) for n in ("a", "bb")]
    bare[0].fields["script"] = "var shared = 'seen'; function twice(x) { return x + x; }"
    bare[1].fields["script"] = "var shared; current.u_note = twice(shared);"
    assert Run(shop(bare)).row()["u_note"] == "seenseen"


@pytest.mark.parametrize(("switch", "fired"), [(True, ["before", "after"]), (False, ["before"])])
def test_p25_p26_p27_an_update_that_changes_nothing_writes_nothing(switch, fired):
    rules = [rule("before", "u_order"), rule("after", "u_order", when="after")]
    run = Run(shop(rules, after_rules_on_empty_update=switch), "update u_order o")
    assert (run.fired, run.row()) == (fired, {"sys_id": "o"})


@pytest.mark.parametrize(("call", "count"), [("setForceUpdate(true)", "1"), ("setForceUpdate(false)", None)])
def test_p25_a_forced_update_is_written(call, count):
    script = f"var ann = new GlideRecord('u_person'); ann.get('p'); ann.{call}; ann.update();"
    assert run_script(script, u_person={"p": {}}).row("p").get("sys_mod_count") == count


def test_p28_p30_p35_previous_and_changes_last_through_a_nested_save():
    again = rule("again", "u_order", "current.update();", when="after", order=1)
    seen = rule("seen", "u_order", log("previous.u_state + ' ' + current.u_state.changes()"), when="after")
    assert Run(shop(again, seen), start=state(u_order={"o": {"u_state": "1"}})).logged == ["1 true", "1 true"]


def test_p29_p31_on_insert_previous_is_empty_and_filled_fields_have_changed():
    expression = "[previous.u_note.nil(), current.u_note.changes(), current.u_text.changes(), current.isNewRecord()]"
    assert value_of(expression, action="insert u_order set u_note=x") == "true,true,false,true"


def test_p34_p94_a_journal_holds_only_the_entry_being_added():
    noted = rule("noted", "u_order", log("current.u_comments"), filter="u_commentsVALCHANGES")
    start = state(u_order={"o": {"u_comments": "again"}})
    assert Run(shop(noted), start=start).fired == []
    run = Run(shop(noted), "update u_order o set u_comments=again", start)
    assert (run.logged, run.change("u_comments").old, run.change("u_comments").new) == (["again"], "", "again")


def test_p35_another_record_object_saves_only_what_it_changed():
    script = """var a = new GlideRecord('u_person'), b = new GlideRecord('u_person'); a.get('p'); b.get('p');
    a.u_name = 'new'; a.update(); b.u_vip = true; b.update();"""
    row = run_script(script, u_person={"p": {"u_name": "old"}}).row("p")
    assert (row["u_name"], row["u_vip"]) == ("new", "1")


def test_p37_p38_p39_only_the_running_rule_is_kept_out_of_a_nested_save():
    bump = rule("bump", "u_order", "current.u_total += 1; current.update();", when="after")
    run = Run(shop(bump, rule("other", "u_order")))
    assert (run.fired, run.row()["u_total"]) == (["other", "bump", "other"], "1")
    (refused,) = run.outcome.reentries
    assert (refused.rule.name, refused.cause, refused.via_current) == ("bump", 1, True)


def test_p40_the_guard_holds_through_another_record():
    down = "var item = new GlideRecord('u_item'); item.get('i'); item.u_price += 1; item.update();"
    rules = [rule("down", "u_order", down, when="after"), rule("up", "u_item", TOUCH_ORDER.format("o"), when="after")]
    run = Run(shop(rules), start=state(u_item={"i": {}}))
    assert (run.fired, [each.rule.name for each in run.outcome.reentries]) == (["down", "up"], ["down"])


@pytest.mark.parametrize(("per_record", "count"), [(True, 2), (False, 1)])
def test_p41_the_guard_key_is_a_switch(per_record, count):
    program = shop(
        rule("next", "u_order", TOUCH_ORDER.format("o2"), when="after"), recursion_guard_per_record=per_record
    )
    assert len(Run(program, start=state(u_order={"o": {}, "o2": {}})).fired) == count


def test_p43_saving_current_before_an_abort_cannot_be_undone():
    run = run_script(f"current.update(); {ABORT}")
    assert (run.outcome.aborted, run.row()["u_state"]) == (True, "6")


def test_p44_updating_a_missing_record_inserts_it():
    assert run_script("var g = new GlideRecord('u_log'); g.get('gone'); g.u_text = 'x'; g.update();").logged == ["x"]


def test_p44_saving_current_before_its_insert_makes_the_insert_fail():
    run = run_script("current.update();", action="insert u_order n set u_note=x")
    assert (run.outcome.aborted, run.row("n")["u_note"]) == (True, "x")


def test_p45_p46_p47_an_abort_stops_the_write_and_after_rules_and_undoes_nothing():
    rules = [
        rule("no", "u_order", f"gs.addErrorMessage('Not now'); {ABORT} {log('1')}", order=1),
        rule("later", "u_order", log("current.isActionAborted()")),
        *(rule(when, "u_order", when=when) for when in ("after", "async")),
    ]
    run = Run(shop(rules))
    assert (run.fired, run.logged, run.row()) == (["no", "later"], ["1", "true"], {"sys_id": "o"})
    assert [(each.rule.name, each.message) for each in run.outcome.refusals] == [("no", "Not now")]


def test_p48_an_abort_can_be_taken_back():
    assert not run_script(f"{ABORT} current.setAbortAction(false);").outcome.aborted


def test_p49_p51_a_refused_nested_save_gives_null_and_leaves_the_outer_one():
    refuse = rule("no", "u_log", on="insert", filter="u_text=bad", abort=True)
    setup = "function add(text) { var g = new GlideRecord('u_log'); g.u_text = text; return g.insert(); }"
    run = run_script(f"{setup} current.u_note = add('bad') + ' ' + add('good').length;", refuse)
    assert (run.outcome.aborted, run.row()["u_note"], run.logged) == (False, "null 32", ["good"])


def test_p50_a_business_rule_of_another_scope_cannot_abort():
    foreign = changed(shop(rule("no", "u_order", ABORT)), "no", scope="x_other")
    assert not Run(foreign).outcome.aborted
    assert Run(changed(foreign, "no", kind=RuleKind.DATA_POLICY)).outcome.aborted


@pytest.mark.parametrize(("call", "fired"), [("setWorkflow", []), ("setUseEngines", ["plain"])])
def test_p52_rules_or_only_engines_can_be_turned_off(call, fired):
    script = f"var g = new GlideRecord('u_order'); g.get('o'); g.{call}(false); g.u_note = 'x'; g.update();"
    program = with_engines(rule("plain", "u_order"), rule("start", "u_log", script, on="insert"))
    run = Run(program, "insert u_log")
    assert (run.fired[1:], run.row()["u_note"]) == (fired, "x")


def test_p53_turning_workflow_off_on_current_skips_the_remaining_rules():
    run = run_script("current.setWorkflow(false);", rule("later", "u_order", order=200))
    assert (run.fired, run.row()["u_state"]) == (["Probe"], "6")


def test_p56_p57_stamps_come_before_the_rules_unless_frozen():
    assert value_of("current.sys_created_on", action="insert u_order") == "2025-01-15 12:00:00"
    assert "sys_updated_on" not in run_script("current.autoSysFields(false);").row()
    assert run_script("").row()["sys_updated_by"] == "admin"


def test_p58_p59_p60_bulk_writes_run_rules_row_by_row():
    items = {key: {"u_name": "x"} for key in "abc"}
    each = rule("each", "u_item", on="update delete")
    setup = "var g = new GlideRecord('u_item'); g.setLimit(2);"
    run = run_script(f"{setup} g.setValue('u_name', 'NULL'); g.updateMultiple();", each, u_item=items)
    assert ([row["u_name"] for row in run.state.tables["u_item"]], run.fired.count("each")) == (["", "", "x"], 2)
    assert [(write.sys_id, write.saved) for write in run.outcome.writes[1:]] == [("a", True), ("b", True)]
    run = run_script(f"{setup} g.deleteMultiple();", each, u_item=items)
    assert (list(run.state.tables["u_item"]), run.fired.count("each")) == ([], 3)


def test_p55_p62_p63_a_delete_cascades_with_rules_and_clears_without():
    parts = table("u_part", u_item={"internal_type": "-> u_item", "reference_cascade_rule": "cascade"})
    rules = [rule("item", "u_item", on="delete"), rule("order", "u_order")]
    tables = {"u_order": {"o": {}, "child": {"u_parent": "o"}}, "u_item": {"i": {"u_order": "o"}}}
    script = "current.setWorkflow(false);"
    run = run_script(script, parts, rules, action="delete u_order o", u_part={"p": {"u_item": "i"}}, **tables)
    assert run.fired == ["Probe", "item"]
    assert [(each.sys_id, each.field, each.new, each.tier) for each in run.outcome.changes] == [
        ("o", "DELETED", "DELETED", 1),
        ("child", "u_parent", "", 1),
        *((key, "DELETED", "DELETED", 1) for key in ("i", "p")),
    ]


@pytest.mark.parametrize(("cascade", "is_refused"), [("restrict", True), ("none", False)])
def test_p62_a_reference_can_block_a_delete_or_be_left_dangling(cascade, is_refused):
    holds = table("u_hold", u_order={"internal_type": "-> u_order", "reference_cascade_rule": cascade})
    run = Run(shop(holds), "delete u_order o", state(u_hold={"h": {"u_order": "o"}}))
    assert (run.outcome.aborted, run.row("h")["u_order"]) == (is_refused, "o")


def test_a_cascade_into_a_table_that_is_not_given_is_a_gap():
    run = Run(shop(), "delete u_order o", State({"u_order": [{"sys_id": "o"}]}))
    assert (run.gaps[0].startswith("the action deletes a record that u_item"), run.change("DELETED").exact) == (
        True,
        True,
    )


def test_p95_defaults_fill_what_was_not_assigned_and_new_record_fills_them_at_once():
    setup = "var a = new GlideRecord('u_log'), b = new GlideRecord('u_log'); a.newRecord(); b.initialize();"
    assert value_of("[a.u_level, a.sys_id.nil(), b.u_level, b.sys_id.nil()]", setup=setup) == "3,false,,true"
    assert Run(shop(), "insert u_log n").row("n")["u_level"] == "3"
    assert "u_level" not in Run(shop(), "insert u_log n set u_level=").row("n")


def test_p96_a_new_record_draws_a_number_that_is_not_in_use():
    numbering = [*table("u_case", number="string"), record("sys_number", "n", category="u_case", prefix="CS")]
    run = Run(shop(numbering), "insert u_case", state(u_case={"c": {"number": "CS0010002"}}))
    assert (run.change("number").new, run.change("number").tier) == ("CS0010003", 1)


def test_p97_a_calculated_field_is_worked_out_around_the_before_rules_as_the_schemas_own_work():
    double = {"internal_type": "integer", "virtual": True, "calculation": "current.u_size * 2"}
    grow = rule("grow", "u_box", "current.u_size = current.u_double + 1;", on="insert")
    run = Run(shop(table("u_box", u_size="integer", u_double=double), grow), "insert u_box set u_size=5")
    change = run.change("u_double")
    assert (change.new, change.rule, change.tier, run.fired) == ("22", None, 1, ["grow"])


def test_p98_p99_length_and_mandatory_do_not_bind_a_save():
    columns = table("u_box", u_code={"max_length": "2"}, u_needed={"mandatory": True})
    assert Run(shop(columns), "insert u_box n set u_code=long").row("n")["u_code"] == "long"


def test_p101_a_unique_field_refuses_a_duplicate():
    start = state(u_person={"p": {"u_email": "a@example.com"}, "q": {}})
    run = Run(shop(), "update u_person q set u_email=A@example.com", start)
    assert (run.outcome.aborted, run.outcome.refusals[0].rule, run.outcome.changes) == (True, None, ())


def test_p109_an_exception_ends_only_its_script():
    run = run_script(f"current.u_note = 'kept';\nnull.boom();\n{ABORT}", rule("later", "u_order", order=200))
    assert (run.fired, run.row()["u_note"], run.outcome.aborted) == (["Probe", "later"], "kept", False)
    assert run.effects("exception")[0].endswith("(Probe.xml:3)")


def test_p116_p117_an_insert_changes_each_filled_field_and_no_bookkeeping():
    run = Run(shop(), "insert u_order set u_paid=false, u_note=")
    assert [(change.field, change.old, change.new) for change in run.outcome.changes] == [("u_paid", "", "0")]


def test_tiers_tell_the_action_from_a_rule_from_rules_that_disagree():
    rules = [
        rule("a", "u_order", set="u_note=a^u_text=same^u_state=6", order=1),
        rule("b", "u_order", set="u_note=b^u_text=same", order=2),
    ]
    changes = Run(shop(rules)).outcome.changes
    assert {each.field: (each.tier, each.rule and each.rule.name) for each in changes} == {
        "u_state": (1, None),
        "u_text": (2, "a"),
        "u_note": (3, "b"),
    }


def test_an_action_on_a_missing_row_is_refused():
    run = Run(shop())
    outcome, after = run.simulator.step(run.start, Action(Operation.UPDATE, "u_order", sys_id("gone"), {}))
    assert (outcome.aborted, after) == (True, run.start)
