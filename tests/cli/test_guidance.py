"""What a first-time user is told: the words of a report, hints about slips, and the manual's commands."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from knockon.cli import main
from knockon.report.glossary import WORDS
from tests.support.command_line import run, run_json, write_folder
from tests.support.folders import EXAMPLES, manual_page
from tests.support.orders import APPROVE_MORE, REVIEW, TABLES, too_late


@pytest.mark.parametrize(
    ("word", "begins"),
    [
        ("gaps", "gap\n\nCode or data"),
        ("Witness", "witness\n\nThe records"),
        ("(confirmed)", "confirmed\n\nThe simulator"),
        ("missing-include", "missing-include\n\nA kind of gap"),
        ("syntax-error", "syntax-error (error)\n"),
    ],
)
def test_explain_knows_the_words_of_a_report(word, begins):
    assert CliRunner().invoke(main, ["explain", word]).stdout.startswith(begins)


def test_the_manual_gives_the_same_meanings():
    rows = "".join(f"| {word} | {meaning} |\n" for word, meaning in WORDS.items())
    assert f"|---|---|\n{rows}\n" in manual_page("commands.md")


def test_settings_left_in_the_export_are_pointed_out_and_not_read():
    app = write_folder("app", TABLES, too_late())
    Path(app, "knockon.toml").write_text('ignore = ["lost-write"]')
    unread, read = run("lint", app), run("lint", app, "--config", "app/knockon.toml")
    assert "lost-write" in unread.stdout
    assert f"Add --config {Path('app/knockon.toml')}" in unread.stderr
    assert ("lost-write" in read.stdout, read.stderr) == (False, "")
    Path("knockon.toml").touch()
    assert run("lint", app).stderr == ""


@pytest.mark.parametrize(
    ("options", "hinted"), [("-o r.html", True), ("-o r.txt", False), ("-o r.json --format json", False)]
)
def test_text_in_a_file_named_for_another_format_is_pointed_out(options, hinted):
    result = run("lint", write_folder("app", TABLES, REVIEW), *options.split())
    assert (result.exit_code, "holds plain text" in result.stderr) == (0, hinted)


def test_a_witness_is_replayed_as_the_manual_says():
    app = write_folder("app", TABLES, REVIEW, APPROVE_MORE)
    for part, content in run_json("check", app)[1]["findings"][0]["witness"].items():
        Path(f"{part}.json").write_text(json.dumps(content))
    replay = run("predict", app, "--state", "state.json", "--action", "@actions.json")
    assert "Another order of them changes u_order.u_status." in replay.stdout


def test_the_commands_on_the_page_of_invariants_run(monkeypatch):
    monkeypatch.chdir(EXAMPLES / "fourth-asset")
    page = manual_page("invariants.md").replace("\\\n", "")
    commands = map(shlex.split, re.findall(r"^knockon (.*)", page, re.MULTILINE))
    assert {line[0]: run(*line).exit_code for line in commands} == {"check": 1, "plan": 0, "reach": 0}
