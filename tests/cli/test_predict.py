"""knockon predict, on the example of resolving an incident."""

from pathlib import Path

from tests.support.build import rule
from tests.support.command_line import run, run_json, write_folder
from tests.support.folders import ROOT

EXAMPLE = ROOT / "examples" / "resolve-incident"
RESOLVE = 'update incident INC0010042 set state=Resolved, close_notes="Restarted the relay"'
GIVEN = ("predict", EXAMPLE / "export", "--state", EXAMPLE / "state.json", "--invariants", EXAMPLE / "policy.inv")


def test_the_example_prints_what_its_readme_shows():
    result = run(*GIVEN, "--action", RESOLVE)
    assert result.exit_code == 1
    assert f"```\n{result.stdout}```" in (EXAMPLE / "README.md").read_text(encoding="utf-8")


def test_the_child_on_hold_is_refused_and_the_others_follow():
    status, document = run_json(*GIVEN, "--action", RESOLVE)
    (step,) = document["steps"]
    resolved = [(each["oldvalue"], each["tier"]) for each in step["changes"] if each["fieldname"] == "state"]
    assert (status, step["aborted"], resolved) == (1, False, [("2", 1), ("1", 2), ("1", 2)])
    assert [each["rule"]["name"] for each in step["refusals"]] == ["Hold prevents resolution"]
    assert step["violations"] == ["children are resolved with their parent"]


def test_a_saved_state_carries_on_where_the_actions_stopped():
    release = "update incident INC0010044 set state=In Progress"
    assert run(*GIVEN, "--action", release, "--save-state", "next.json").exit_code == 0
    status, later = run_json("predict", EXAMPLE / "export", "--state", "next.json", "--action", RESOLVE)
    assert (status, later["steps"]) == (0, run_json(*GIVEN, "--action", release, "--action", RESOLVE)[1]["steps"][1:])


def test_with_no_export_and_no_state_it_says_what_it_made_up():
    result = run("predict", "--action", RESOLVE)
    assert (result.exit_code, result.stdout.startswith("Note: No state was given, so incident INC0010042")) == (0, True)


def test_a_file_that_cannot_be_read_is_a_gap():
    Path("broken.xml").write_text("<unload><sys_script>")
    (step,) = run_json(*GIVEN, "broken.xml", "--action", RESOLVE)[1]["steps"]
    assert [(gap["kind"], gap["path"]) for gap in step["gaps"]] == [("unreadable-file", "broken.xml")]


def test_a_folder_with_no_automation_or_a_missing_action_is_an_error():
    empty, idle = run("predict", ".", "--action", RESOLVE), run(*GIVEN)
    assert (empty.exit_code, "No active business rule" in empty.stderr) == (2, True)
    assert (idle.exit_code, "Give at least one action" in idle.stderr) == (2, True)


def test_a_missing_table_is_told_of_once_for_a_rule():
    reads = rule("Look", "u_case", "var g = new GlideRecord('u_other');\ng.query();\ng.query(); g.query();")
    _, document = run_json("predict", write_folder("app", reads), "--action", "update u_case C1 set client=a")
    assert [gap["reason"] for gap in document["steps"][0]["gaps"]] == ["reads u_other, which the state does not give"]
