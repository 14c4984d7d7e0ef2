import re
import shlex
from pathlib import Path

import pytest

from tests.support.command_line import run, run_json
from tests.support.folders import EXAMPLES


@pytest.mark.parametrize(("example", "statuses"), [("offboarding", [0, 0]), ("fourth-asset", [1, 0])])
def test_an_example_prints_what_its_readme_shows(monkeypatch, example, statuses):
    monkeypatch.chdir(EXAMPLES / example)
    readme = Path("README.md").read_text(encoding="utf-8").replace("\\\n", "")
    sessions = re.findall(r"```console\n\$ knockon (.*?)\n(.*?)```", readme, re.DOTALL)
    for (command, shown), status in zip(sessions, statuses, strict=True):
        result = run(*shlex.split(command))
        assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), result.stdout, re.DOTALL), result.output
        assert result.exit_code == status


def test_json_and_exit_status_when_there_is_no_safe_order_or_no_telling(monkeypatch, tmp_path):
    monkeypatch.chdir(EXAMPLES / "fourth-asset")
    question = ["plan", "export", "--state", "state.json", "--action", "update u_asset HSM-1 set holder=bo"]
    status, document = run_json(*question)
    [problem] = document["attempts"][0]["problems"]
    assert (status, document["verdict"], document["order"], problem["kind"]) == (1, "unsafe", None, "undone")
    assert problem["rules"][-1]["name"] == "Recall assets above clearance"
    (tmp_path / "other.inv").write_text('invariant "x": for i in incident: i.active')
    status, document = run_json(*question, "--invariants", tmp_path / "other.inv")
    assert (status, document["verdict"], document["order"]) == (3, "unknown", None)
