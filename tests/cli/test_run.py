import json

import pytest

from tests.support import build
from tests.support.command_line import codes, run, run_json, write_folder

TABLES = [
    *build.table("u_order", u_ref="string", u_kind="string", u_status="string", u_total="integer"),
    *build.table("u_rush_order", "u_order"),
    *build.table("u_log", u_text="string"),
]
LOG = build.rule(
    "Log",
    "u_order",
    "var log = new GlideRecord('u_log'); log.u_text = current.getValue('u_ref'); log.insert();",
    when="after",
    filter="u_statusCHANGESTOclosed",
)
CLOSE_SAMPLES = """var order = new GlideRecord('u_order');
order.addQuery('u_kind', 'sample');
order.query();
while (order.next()) { order.u_status = 'closed'; order.update(); }"""
SAMPLE, RUSH = "a" * 32, "b" * 32
STATE = {
    "u_order": [{"sys_id": SAMPLE, "u_ref": "A1", "u_kind": "sample"}],
    "u_rush_order": [{"sys_id": RUSH, "u_ref": "A2", "u_kind": "rush"}],
}


def fix(script, holder="sys_script_fix"):
    return build.record(holder, "Close samples", name="Close samples", script=script)


def button(script="current.u_status = 'closed'; current.update();", **fields):
    return build.record("sys_ui_action", "Close", name="Close", table="u_order", script=script, **fields)


def export(folder, *parts):
    write_folder(folder, TABLES, *parts)
    return folder


def predicted(tmp_path, script, action, state=STATE):
    (tmp_path / "state.json").write_text(json.dumps(state))
    folder = export(tmp_path / "export", LOG, script)
    _, document = run_json("predict", folder, "--state", tmp_path / "state.json", "--action", action)
    changes = document["steps"][0]["changes"]
    return [(each["tablename"], each["newvalue"]) for each in changes if not each["fieldname"].startswith("sys_")]


@pytest.mark.parametrize("holder", ["sys_script_fix", "sysauto_script"])
def test_a_script_sets_off_the_rules_of_what_it_saves(tmp_path, holder):
    changes = predicted(tmp_path, fix(CLOSE_SAMPLES, holder), 'run "Close samples"')
    assert sorted(changes) == [("u_log", "A1"), ("u_order", "closed")]


@pytest.mark.parametrize("action", [f'run "Close" on u_order {RUSH}', f"run close on u_rush_order {RUSH}"])
def test_a_button_is_given_its_record(tmp_path, action):
    assert sorted(predicted(tmp_path, button(), action)) == [("u_log", "A2"), ("u_rush_order", "closed")]


def test_a_button_does_nothing_where_its_condition_is_false(tmp_path):
    guarded = button(condition="current.u_kind == 'sample'")
    assert predicted(tmp_path, guarded, f'run "Close" on u_order {RUSH}') == []
    assert predicted(tmp_path, guarded, f'run "Close" on u_order {SAMPLE}') != []


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ('run "Clse"', "Did you mean"),
        ('run "Close"', "name the record"),
        ('run "Close" on u_log L1', "is a button of u_order"),
        ('run "Close samples" on u_order A1', "runs on no record"),
    ],
)
def test_a_run_that_cannot_be_made_says_why(tmp_path, action, said):
    result = run("predict", export(tmp_path, button(), fix(CLOSE_SAMPLES)), "--action", action)
    assert (result.exit_code, said in result.stderr) == (2, True)


@pytest.mark.parametrize("named", [[], ["--action", 'run "Close"']])
def test_a_button_that_skips_the_rules_breaks_an_invariant_and_its_witness_replays(tmp_path, named):
    limit = build.rule("Limit", "u_order", on="insert update", filter="u_total>1000", abort=True)
    folder = export(
        tmp_path / "export", limit, button("current.u_total = 2000; current.setWorkflow(false); current.update();")
    )
    stated = tmp_path / "limits.inv"
    stated.write_text('invariant "small":\n    for o in u_order: not (o.u_total > 1000)\n')
    _, report = run_json("check", folder, "--invariants", stated, *named)
    (found,) = (each for each in report["findings"] if each["code"] == "invariant-violation")
    assert found["message"] == 'A run of "Close" on u_order breaks the invariant "small".'
    for part in ("state", "actions"):
        (tmp_path / part).write_text(json.dumps(found["witness"][part]))
    status, _ = run_json(
        "predict", folder, "--state", tmp_path / "state", "--action", f"@{tmp_path / 'actions'}", "--invariants", stated
    )
    assert status == 1


def test_a_gate_compares_an_edited_script_by_running_it(tmp_path):
    base = export(tmp_path / "base", LOG, button())
    head = export(tmp_path / "head", LOG, button("current.u_status = 'held'; current.update();"))
    _, report = run_json("gate", head, "--base", base)
    change = next(each for each in report["behaviour_changes"] if each["field"] == "u_status")
    assert (change["rules"][0]["name"], change["witness"]["actions"][0]["operation"]) == ("Close", "run")


def test_a_gate_fails_on_a_new_fix_script_that_empties_a_table(tmp_path):
    head = export(tmp_path / "head", LOG, fix("var all = new GlideRecord('u_order'); all.deleteMultiple();"))
    status, report = run_json("gate", head, "--base", export(tmp_path / "base", LOG))
    assert (status, codes(report["findings"])) == (1, ["unfiltered-bulk-write"])


def test_the_graph_shows_what_a_script_saves(tmp_path):
    _, view = run_json("graph", export(tmp_path, LOG, fix(CLOSE_SAMPLES)))
    assert ("Close samples", "update", "u_order") in [
        (e["rule"]["name"], e["cause"], e["name"]) for e in view["sets_off"]
    ]


def test_the_report_counts_the_scripts_and_what_was_not_read(tmp_path):
    others = [build.record("sys_ui_policy", name) for name in "ab"] + [build.record("sys_processor", "c")]
    _, report = run_json("lint", export(tmp_path, button(), others))
    assert report["coverage"]["scripts"] == {"ui_actions": 1}
    assert report["coverage"]["not_read"] == {"sys_ui_policy": 2, "sys_processor": 1}
