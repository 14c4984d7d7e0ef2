"""Runs that wait in a state which the release saved, after `insert u_loan`, go on as they did there."""

from pathlib import Path
from shutil import copytree

from tests.support.automation import changed, flow, step
from tests.support.command_line import run_json, write_folder
from tests.support.export_files import SAMPLES

STATE = Path(__file__).with_name("released_waiting_state.json")
APPROVE = "update sysapproval_approver where state=requested set state=approved"
DUE = "update sys_flow_context where state=waiting set state=due"


def export(folder):
    """The sample, whose workflow waits, and a flow that uses after a wait what it looked up before."""
    naming = step("Update Record", record="{{each.item}}", table_name="u_loan", values="u_item={{who.Record.name}}")
    steps = (
        step("Look Up Record", id="who", table="sys_user", conditions="user_name=manager"),
        step("Look Up Records", id="loans", table="u_loan", conditions="u_borrower={{Created_1.current.u_borrower}}"),
        step("Wait for a duration of time"),
        step("For Each", naming, id="each", items="{{loans.Records}}"),
    )
    copytree(SAMPLES / "automation", folder)
    head, trigger, *parts = flow("Rename", *steps, on="u_loan", when="record_create")
    # The files hold no display values.
    named = [changed(each, action_type=each.hints["action_type.display_value"]) for each in parts]
    write_folder(folder / "more", head, trigger, named)
    return folder


def test_a_waiting_workflow_and_a_waiting_flow_resume(tmp_path):
    actions = "--action", APPROVE, "--action", DUE
    _, document = run_json("predict", export(tmp_path / "export"), "--state", STATE, *actions)
    changes = [
        {
            each["fieldname"]: each["newvalue"]
            for each in step["changes"]
            if each["tablename"] == "u_loan" and each["exact"]
        }
        for step in document["steps"]
    ]
    assert changes == [{"u_status": "granted"}, {"u_item": "Team Manager"}]
    assert [step["gaps"] for step in document["steps"]] == [[], []]
