import json

from knockon.agent.server import build_server
from knockon.agent.workspace import Files, Workspace
from tests.agent.test_server import answer
from tests.support.build import rule
from tests.support.command_line import write_folder
from tests.support.shop import TABLES

REVIEW = rule("Review", "u_order", filter="u_total>1000", set="u_status=review")
APPROVE = rule("Approve", "u_order", filter="u_kind=sample", set="u_status=approved")


def served(folder, *rules):
    write_folder(folder, TABLES, *rules)
    return build_server(Workspace(Files([folder], cache=False)))


def test_an_agent_adds_a_rule_and_is_told_what_it_breaks(tmp_path):
    server = served(tmp_path, REVIEW)
    assert answer(server, "check")["verdict"] == answer(server, "gate")["verdict"] == "pass"
    write_folder(tmp_path, TABLES, REVIEW, APPROVE)
    gated, checked = answer(server, "gate"), answer(server, "check")
    assert gated["verdict"] == checked["verdict"] == "fail"
    assert (
        [each["code"] for each in gated["findings"]]
        == [each["code"] for each in checked["findings"]]
        == ["write-conflict"]
    )
    assert "u_status" in gated["behaviour_changes"][0]["change"]
    assert len(json.dumps(gated)) < 2000 < len(json.dumps(answer(server, "gate", detail=True)))
    assert answer(server, "check", rule="nothing") | {"headline": ""} == {
        "headline": "",
        "findings": [],
        "verdict": "fail",
        "about_other_rules": len(answer(server, "check", detail=True)["findings"]),
    }


def test_impact_lists_the_uses_in_a_line_each(tmp_path):
    server = served(tmp_path, REVIEW, APPROVE)
    (use,) = answer(server, "impact", of="u_order.u_kind")["uses"]
    assert use.startswith('sys_script "Approve" tests')
    assert "Did you mean" in answer(server, "impact", of="u_order.u_knd")


def test_a_base_is_never_a_path_and_secrets_are_hidden(tmp_path):
    leak = rule("Leak", "u_order", "var password = 'Zq81xKf0aPw7'; current.u_status = password;")
    server = served(tmp_path / "export", REVIEW, leak)
    other = write_folder(tmp_path / "other", TABLES, APPROVE)
    assert "git" in answer(server, "gate", base=other)
    whole = json.dumps(answer(server, "check", detail=True))
    assert "(hidden)" in whole and "Zq81" not in whole
