"""The GitHub action and the pre-commit hook, run as their hosts would run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.support.command_line import run, write_folder
from tests.support.folders import ROOT
from tests.support.git import commit, git
from tests.support.orders import REVIEW, TABLES, too_late


def run_action(base, event, folder="."):
    runner = Path("runner").resolve()
    (runner / "knockon").mkdir(parents=True)
    (runner / "knockon" / "bin").symlink_to(Path(sys.executable).parent)
    script = dedent((ROOT / "action.yml").read_text().rpartition("run: |\n")[2])
    inputs = {"PATHS": "app\n", "BASE": base, "FAIL_ON": "warning", "SARIF_FILE": "out.sarif"}
    host = {"RUNNER_TEMP": str(runner), "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_EVENT_NAME": event}
    environment = os.environ | inputs | host
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)


def test_the_action_refuses_a_pull_request_with_no_base():
    commit(REVIEW)
    done = run_action("", "pull_request")
    assert (done.returncode, "The base is empty" in done.stderr) == (2, True)


def test_the_action_fetches_the_base_that_a_shallow_clone_lacks(tmp_path):
    commit(too_late())
    base = git("rev-parse", "HEAD").decode().strip()
    commit(too_late(), too_late(name="Another"))
    git("clone", "--depth", "1", tmp_path.as_uri(), "shallow")
    done = run_action(base, "pull_request", "shallow")
    assert (done.returncode, done.stdout.count("title=knockon%3A lost-write")) == (1, 1)


@pytest.mark.parametrize(("base", "reported"), [("HEAD~1", 1), ("0" * 40, 2)])
def test_the_action_annotates_and_writes_its_summary(base, reported):
    commit(too_late())
    commit(too_late(), too_late(name="Another"))
    done = run_action(base, "push")
    assert (done.returncode, done.stdout.count("title=knockon%3A lost-write")) == (1, reported)
    assert Path("summary.md").read_text().count("`lost-write`") == reported
    assert len(json.loads(Path("out.sarif").read_text())["runs"][0]["results"]) == reported


@pytest.fixture
def entry():
    return re.search(r"entry: knockon (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1].split()


def test_before_the_first_commit_everything_is_new_and_the_settings_count(entry):
    git("init")
    git("add", write_folder("app", TABLES, too_late()))
    Path("knockon.toml").write_text('fail_on = "warning"')
    assert run(*entry, ".").exit_code == 1
    Path("knockon.toml").write_text('fail_on = "warning"\nignore = ["lost-write"]')
    assert run(*entry, ".").exit_code == 0


def test_the_hook_judges_what_is_not_yet_committed(entry):
    Path("knockon.toml").write_text('fail_on = "warning"')
    commit(too_late(), REVIEW)
    assert run(*entry, ".").exit_code == 0
    write_folder("app", TABLES, too_late(), too_late(name="Another"))
    assert run(*entry, ".").exit_code == 1
