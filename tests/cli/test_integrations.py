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
from tests.support.git import commit
from tests.support.orders import REVIEW, TABLES, too_late


@pytest.mark.parametrize(("base", "reported"), [("HEAD~1", 1), ("0" * 40, 2)])
def test_the_action_annotates_and_writes_its_summary(tmp_path, base, reported):
    commit(too_late())
    commit(too_late(), too_late(name="Another"))
    (tmp_path / "runner" / "knockon").mkdir(parents=True)
    (tmp_path / "runner" / "knockon" / "bin").symlink_to(Path(sys.executable).parent)
    script = dedent((ROOT / "action.yml").read_text().rpartition("run: |\n")[2])
    inputs = {"PATHS": "app\n", "BASE": base, "FAIL_ON": "warning", "SARIF_FILE": "out.sarif"}
    runner = {"RUNNER_TEMP": "runner", "GITHUB_STEP_SUMMARY": "summary.md"}
    done = subprocess.run(["bash", "-ec", script], env=os.environ | inputs | runner, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("title=knockon%3A lost-write")) == (1, reported)
    assert Path("summary.md").read_text().count("`lost-write`") == reported
    assert len(json.loads(Path("out.sarif").read_text())["runs"][0]["results"]) == reported


def test_the_hook_judges_what_is_not_yet_committed():
    entry = re.search(r"entry: knockon (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1].split()
    Path("knockon.toml").write_text('fail_on = "warning"')
    commit(too_late(), REVIEW)
    assert run(*entry, ".").exit_code == 0
    write_folder("app", TABLES, too_late(), too_late(name="Another"))
    assert run(*entry, ".").exit_code == 1
