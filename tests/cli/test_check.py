from pathlib import Path

import pytest

from tests.support.build import rule, sys_id
from tests.support.command_line import codes, run, run_json, write_folder
from tests.support.orders import APPROVE, APPROVE_MORE, NEVER_LOST, REVIEW, TABLES, too_late


def test_a_conflict_is_reported_with_its_rules_witness_and_coverage():
    status, document = run_json("check", write_folder("app", TABLES, REVIEW, APPROVE_MORE))
    (finding,) = document["findings"]
    assert (status, document["format_version"]) == (1, 1)
    assert [finding[key] for key in ("code", "table", "field")] == ["write-conflict", "u_order", "u_status"]
    assert {each["sys_id"] for each in finding["rules"]} == {sys_id("Review"), sys_id("Approve")}
    assert finding["witness"]["actions"]
    assert (document["coverage"]["business_rules"], document["coverage"]["complete"]) == (2, 2)


def test_an_action_narrows_the_question():
    app = write_folder("app", TABLES, REVIEW, APPROVE_MORE)
    assert run("check", app, "--action", "update u_order set u_total=5").exit_code == 0


def test_shards_together_give_each_finding_once():
    app = write_folder("app", TABLES, REVIEW, APPROVE_MORE, too_late())
    parts = [finding for part in ("1/2", "2/2") for finding in run_json("check", app, "--shard", part)[1]["findings"]]
    assert codes(parts) == ["lost-write", "write-conflict"]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "half"])
def test_a_shard_that_does_not_exist_is_refused(shard):
    result = run("check", write_folder("app", TABLES, REVIEW), "--shard", shard)
    assert result.exit_code == 2
    assert shard in result.stderr


def test_a_malformed_file_is_an_error_and_the_run_goes_on():
    app = write_folder("app", TABLES, too_late())
    Path(app, "broken.xml").write_text("<record_update><sys_script>")
    status, document = run_json("lint", app)
    assert (status, codes(document["findings"])) == (1, ["lost-write", "unreadable-file"])


def test_an_unknown_invariant_prints_settings_that_settle_it():
    app = write_folder("app", TABLES, rule("Price", "u_order", "new Pricing().adjust(current.getValue('u_total'));"))
    Path("rules.inv").write_text(NEVER_LOST)
    line = ["check", app, "--invariants", "rules.inv", "--action", "update u_order set u_total=?"]
    result = run(*line)
    assert result.exit_code == 3
    Path("knockon.toml").write_text("[calls]" + result.stdout.partition("[calls]")[2].partition("\n\n")[0])
    status, document = run_json(*line)
    assert (status, document["invariants"][0]["verdict"]) == (0, "holds")


@pytest.mark.parametrize(("status", "exit_code", "verdict"), [("review", 0, "reachable"), ("lost", 1, "unreachable")])
def test_reach_exits_by_its_verdict(status, exit_code, verdict):
    Path("state.json").write_text(f'{{"u_order": [{{"sys_id": "{sys_id("order")}"}}], "u_customer": []}}')
    goal = f'exists(o in u_order where o.u_status == "{status}")'
    given = ["--goal", goal, "--state", "state.json", "--action", "update u_order set u_total=?", "--steps", "1"]
    found, document = run_json("reach", write_folder("app", TABLES, REVIEW, APPROVE), *given)
    assert (found, document["verdict"], bool(document["witness"])) == (exit_code, verdict, exit_code == 0)
