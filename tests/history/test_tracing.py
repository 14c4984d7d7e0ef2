import json
from pathlib import Path

from click.testing import CliRunner

from knockon.cli.trace import command
from knockon.history.tracing import Cause, trace
from knockon.ir.actions import State
from tests.support.build import program, rule, sys_id, table
from tests.support.logs import log, rows, save, step
from tests.support.traced_worlds import chains_named, run_world, shows_its_action

EXAMPLE = Path(__file__).parents[2] / "examples/metric-row"
ORDER = table("u_order", u_total="integer", u_status="string", u_kind="string")
RAISED = step(
    save("update", "u_order", "a", u_total="500"), rows("u_order", "a", u_total=("5", "500"), u_status="review")
)


def metric_row(*more):
    arguments = [EXAMPLE / "rules.xml", "--log", EXAMPLE / "audit.csv", "--change", "metric_instance.value", *more]
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_example_traces_a_metric_row_that_nobody_created():
    (only,) = json.loads(metric_row("--state", EXAMPLE / "state.json", "--format", "json"))["steps"]
    (change,) = only["changes"]
    assert [(each["table_name"], each["fields"]) for each in only["actions"]] == [("problem", {"state": "106"})]
    assert change["cause"] == "replayed"
    assert [link["rule"]["name"] for link in change["chain"]] == [
        "Resolve the problem's incidents",
        "Measure time in state",
    ]
    assert "106" in change["chain"][0]["condition"]


def test_with_no_state_the_example_still_finds_the_chain():
    text = metric_row()
    assert "update problem" in text
    assert '1. "Resolve the problem' in text
    assert '2. "Measure time in state"' in text


def test_the_true_chain_is_named_in_generated_worlds(tmp_path):
    runs = [run for run in map(run_world, range(40)) if shows_its_action(*run)]
    named = [right for run in runs for right in chains_named(*run, tmp_path)]
    assert len(named) > 10
    assert all(named)


def causes(folder, *rules):
    (only,) = trace(log(folder, [RAISED]), program(ORDER, *rules))
    return {change.row.field: change for change in only.changes}


def test_a_change_that_no_rule_could_make_is_missing_automation(tmp_path):
    found = causes(tmp_path, rule("Other value", "u_order", "current.u_status = 'held';"))
    assert (found["u_total"].cause, found["u_status"].cause) == (Cause.ACTION, Cause.MISSING)


def test_rules_that_the_replay_cannot_confirm_are_ranked(tmp_path):
    hidden = "if (current.u_kind == 'rush') current.u_status = "
    found = causes(
        tmp_path,
        rule("Any value", "u_order", hidden + "current.u_kind + '!';"),
        rule("Same value", "u_order", hidden + "'review';"),
        rule("Same value, same input", "u_order", hidden + "'review';", filter="u_total>100"),
        rule("Wrong operation", "u_order", hidden + "'review';", on="insert"),
    )["u_status"]
    assert found.cause is Cause.POSSIBLE
    assert [each.rule.name for each in found.suspects] == ["Same value, same input", "Same value", "Any value"]


def recovered(folder, recorded, *rules, state=None):
    note = table("u_note", u_text="string", u_seen="string")
    (only,) = trace(log(folder, recorded), program(ORDER, note, *rules), state=state)
    chains = {change.row.field: [link.rule.name for link in change.chain] for change in only.changes}
    return only.actions[0], chains


ORDERS = State({"u_order": [{"sys_id": sys_id("a"), "u_kind": "plain", "u_status": "open"}], "u_note": []})
TWO_NOTES = rows("u_note", "n", u_text="refused") + rows("u_note", "m", u_text="escalated")
REFUSE = rule(
    "Refuse rush orders",
    "u_order",
    "['refused', 'escalated'].forEach(function (text) {"
    "var note = new GlideRecord('u_note'); note.u_text = text; note.insert(); });"
    "current.setAbortAction(true);",
    filter="u_kind=rush",
    on="update",
)


def test_a_refused_save_is_recovered_from_what_its_rules_left_behind(tmp_path):
    action, chains = recovered(tmp_path, TWO_NOTES, REFUSE, state=ORDERS)
    assert (action.table, action.record, action.fields) == ("u_order", sys_id("a"), {"u_kind": "rush"})
    assert chains == {"u_text": ["Refuse rush orders"]}


def test_a_refused_save_is_not_guessed_if_it_would_leave_rows_unexplained(tmp_path):
    action, _ = recovered(tmp_path, TWO_NOTES + rows("u_note", "m", u_seen="yes"), REFUSE, state=ORDERS)
    assert action.table == "u_note"


def test_a_save_that_gives_the_rows_by_itself_is_preferred_to_a_hidden_one(tmp_path):
    script = "var note = new GlideRecord('u_note'); note.u_text = 'refused'; note.insert();"
    refuse = rule("Refuse", "u_order", script + "current.setAbortAction(true);", filter="u_kind=rush")
    action, _ = recovered(tmp_path, TWO_NOTES[:1], refuse, state=ORDERS)
    assert action.table == "u_note"


def test_a_value_that_a_rule_put_back_is_recovered_from_its_copy(tmp_path):
    script = (
        "var note = new GlideRecord('u_note'); note.u_text = current.u_kind; note.insert();"
        "current.u_kind = previous.u_kind; current.u_status = 'review';"
    )
    recorded = rows("u_order", "a", u_status=("open", "review")) + rows("u_note", "n", u_text="bespoke")
    action, chains = recovered(tmp_path, recorded, rule("Hold changes", "u_order", script), state=ORDERS)
    assert action.fields == {"u_kind": "bespoke"}
    assert chains == {"u_status": ["Hold changes"], "u_text": ["Hold changes"]}
