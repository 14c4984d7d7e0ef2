import csv
import json

import pytest

import knockon

COMPLETE = {
    "collection": "incident",
    "when": "before",
    "order": "100",
    "active": "true",
    "action_insert": "true",
    "action_update": "true",
    "action_delete": "false",
    "action_query": "false",
    "filter_condition": "",
    "condition": "",
    "role_conditions": "",
    "template": "",
    "abort_action": "false",
    "script": "",
}
RIVALS = [{"name": "One", "template": "impact=1"}, {"name": "Two", "template": "impact=2"}]
GUARD = [{"name": "Guard", "filter_condition": "urgency=1", "abort_action": "true"}]


def listed(folder, rules, without="", suffix="csv"):
    rows = [{name: value for name, value in (COMPLETE | rule).items() if name != without} for rule in rules]
    with (path := folder / f"sys_script.{suffix}").open("w", newline="") as file:
        if suffix == "json":
            json.dump({"result": rows}, file)
        else:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return knockon.load(path, cache=False, workers=1)


def conflicts(program):
    return {(each.verdict, each.severity) for each in knockon.check(program).findings if each.code == "write-conflict"}


def judged(folder, program):
    (folder / "a.inv").write_text('invariant "calm": for i in incident: i.urgency != 1')
    return knockon.check(program, actions="update incident set urgency=1", invariants=folder / "a.inv").invariants[0]


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("column", ["filter_condition", "condition", "order", "active"])
def test_a_conflict_is_only_possible_if_the_list_does_not_say_when_its_rules_run(tmp_path, column, suffix):
    program = listed(tmp_path, RIVALS, column, suffix)
    assert {verdict for verdict, _ in conflicts(program)} == {"possible"}
    (finding,) = (each for each in knockon.lint(program).findings if each.code == "incomplete-list")
    assert (finding.severity, f"({column})" in finding.message) == ("warning", True)


@pytest.mark.parametrize("column", ["", "action_delete", "script", "role_conditions"])
def test_a_conflict_that_rests_on_other_columns_is_confirmed(tmp_path, column):
    assert conflicts(listed(tmp_path, RIVALS, column)) == {("confirmed", "error")}


@pytest.mark.parametrize(
    "column", ["filter_condition", "condition", "order", "active", "action_update", "abort_action"]
)
def test_an_invariant_is_neither_proved_nor_broken_without_a_column_of_its_guard(tmp_path, column):
    assert judged(tmp_path, listed(tmp_path, GUARD, column)).verdict == "unknown"


def test_a_complete_list_proves_and_breaks_invariants(tmp_path):
    assert judged(tmp_path, listed(tmp_path, GUARD)).verdict == "holds"
    assert judged(tmp_path, listed(tmp_path, RIVALS)).verdict == "violated"


def test_a_proof_says_that_it_takes_no_rule_to_have_roles(tmp_path):
    result = judged(tmp_path, listed(tmp_path, GUARD, "role_conditions"))
    assert (result.verdict, "Role conditions" in result.assumptions[-1]) == ("holds", True)


@pytest.mark.parametrize(("column", "is_exact"), [("", True), ("filter_condition", False), ("order", False)])
def test_a_prediction_is_exact_only_with_the_column(tmp_path, column, is_exact):
    (step,) = knockon.predict(listed(tmp_path, RIVALS[:1], column), "insert incident set urgency=1").steps
    assert [change.exact for change in step.changes if change.field == "impact"] == [is_exact]
    assert bool(step.gaps) != is_exact


@pytest.mark.parametrize("odd", [{"collection": "Loan"}, {"collection": "incident."}, {"when": "vor"}])
def test_a_listed_rule_that_cannot_be_placed_is_named_and_stops_proofs(tmp_path, odd):
    program = listed(tmp_path, [*GUARD, {"name": "Odd", "template": "urgency=1"} | odd])
    assert [gap.reason.startswith('"Odd" was left out') for gap in program.gaps] == [True]
    assert judged(tmp_path, program).verdict == "unknown"


def test_an_order_in_a_spreadsheet_s_scientific_form(tmp_path):
    assert listed(tmp_path, [RIVALS[0] | {"order": "1.50E+03"}]).rules[0].trigger.order == 1500


def test_an_order_that_is_no_number_makes_no_confirmed_tie(tmp_path):
    program = listed(tmp_path, [RIVALS[0], RIVALS[1] | {"order": "#REF!"}])
    assert {verdict for verdict, _ in conflicts(program)} == {"possible"}
