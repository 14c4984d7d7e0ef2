import json

from knockon.checks.asking import ask
from knockon.ir.findings import Finding, Severity
from knockon.search.budget import CUT_SHORT
from knockon.search.caveats import Caveat, with_caveats
from knockon.search.concrete.exploring import Explorer
from tests.support.command_line import run
from tests.support.export_files import SAMPLES
from tests.support.folders import manual_page
from tests.support.library import after, before, edit, library


def test_a_witness_that_does_not_replay_is_undecided(monkeypatch):
    monkeypatch.setattr(Explorer, "find", lambda *arguments: None)
    reverse = "if (current.u_code.toString().split('').reverse().join('') == 'xob') current.u_stage = 'a';"
    report = ask(library(before("Reverse", reverse), before("Plain", set="u_stage=b")), workers=1)
    assert not report.findings
    assert {rule.name for rule in report.undecided[0].rules} == {"Reverse", "Plain"}


def test_chains_that_are_not_followed_are_listed_with_their_rules():
    relays = [after(f"Relay {n}", edit(f"row.u_strikes = {n};"), order=n) for n in range(1, 7)]
    rivals = [
        before(name, table="u_member", filter="u_strikesVALCHANGES", set=f"u_standing={name}", order=order)
        for name, order in (("a", 1), ("b", 2))
    ]
    never = before(
        "Never", "if (current.u_strikes < 0 && current.u_strikes > 0) current.u_standing = 'c';", "u_member", order=3
    )
    (question,) = (
        each for each in ask(library(*relays, *rivals, never), workers=1).undecided if each.table == "u_loan"
    )
    assert (question.reason, "Never" in {rule.name for rule in question.rules}) == (CUT_SHORT, True)


def test_the_time_limit_makes_a_run_incomplete():
    for command, *options in (("check",), ("gate", "--base", SAMPLES / "service-desk")):
        path = SAMPLES / ("update-sets" if options else "service-desk")
        result = run(command, path, *options, "--time-limit", "0.001", "--no-cache", "--format", "json")
        assert json.loads(result.stdout)["incomplete"]


def test_caveats_lower_a_severity_in_turn_and_are_all_in_the_manual():
    error, guess, unknown = Finding("cycle", Severity.ERROR, ""), (Caveat.GUESSED_PARENT, ""), (Caveat.UNKNOWN_CODE, "")
    assert [with_caveats(error, *each).severity for each in ([None], [guess], [unknown], [guess, unknown])] == [
        "error",
        "warning",
        "warning",
        "note",
    ]
    assert all(f"`{caveat}`" in manual_page("solver.md") for caveat in Caveat)
