"""Selecting, re-grading, suppressing and baselining findings."""

from pathlib import Path

import pytest

from tests.support.build import include, rule
from tests.support.command_line import codes, run, run_json, write_folder, write_update_set
from tests.support.orders import REVIEW, TABLES, too_late


def lint(*rules, settings="", options=()):
    Path("knockon.toml").write_text(settings)
    return run_json("lint", write_folder("app", TABLES, *rules), *options)[1]


def test_writing_a_baseline_says_so():
    result = run("lint", write_folder("app", TABLES, too_late()), "--write-baseline", "known.json")
    assert (result.exit_code, result.stderr) == (0, "Wrote 1 finding to known.json.\n")


def stale(document):
    return [each["message"] for each in document["findings"] if each["code"] == "stale-suppression"]


def test_a_fingerprint_survives_moved_lines_another_file_and_another_container():
    (first,) = lint(too_late())["findings"]
    (moved,) = run_json("lint", write_update_set("set.xml", TABLES, too_late("\n// Seen.\n")))[1]["findings"]
    (other,) = lint(too_late(name="Another"))["findings"]
    assert first["places"] != moved["places"]
    assert first["fingerprint"] == moved["fingerprint"] != other["fingerprint"]


def test_a_defect_in_an_include_keeps_its_fingerprint_when_it_gains_a_caller():
    shared = include(
        "tidy", "function tidy() { var order = new GlideRecord('u_order'); order.u_stat = 1; order.insert(); }"
    )
    callers = [rule(name, "u_customer", "tidy();") for name in ("First", "Second")]
    found = [each for count in (1, 2) for each in lint(shared, callers[:count])["findings"]]
    one, two = (each for each in found if each["code"] == "unknown-field")
    assert (len(one["rules"]), len(two["rules"])) == (1, 2)
    assert one["fingerprint"] == two["fingerprint"]


@pytest.mark.parametrize(
    ("settings", "options", "status"),
    [
        ('[severity]\nlost-write = "error"', [], 1),
        ('[severity]\nlost-write = "warning"', [], 0),
        ('[severity]\nlost-write = "warning"', ["--fail-on", "warning"], 1),
        ('fail_on = "note"\n[severity]\nlost-write = "note"', [], 1),
        ('fail_on = "note"\nignore = ["lost-write"]', [], 0),
        ('fail_on = "note"', ["--ignore", "cycle,lost-write"], 0),
    ],
)
def test_the_exit_status_follows_the_settings(settings, options, status):
    Path("knockon.toml").write_text(settings)
    assert run("lint", write_folder("app", TABLES, too_late()), *options).exit_code == status


@pytest.mark.parametrize(
    "comment",
    [
        "// knockon: ignore lost-write -- a later rule reads it\n",
        "/* knockon: ignore lost-write: a later rule reads it */",
        "/**\n * knockon: ignore lost-write a later rule reads it\n */",
    ],
)
def test_a_comment_suppresses_its_own_rule_only(comment):
    document = lint(too_late(comment), too_late(name="Another"))
    assert [each["rules"][0]["name"] for each in document["findings"]] == ["Another"]
    assert document["suppressed"] == 1


@pytest.mark.parametrize(
    ("comment", "problem"),
    [
        ("// knockon: ignore lost-write\n", "a code and a reason"),
        ("// knockon: ignore lost-writ -- fine\n", "Did you mean lost-write?"),
        ("// knockon: ignore unknown-field -- fine\n", "matches no unknown-field finding"),
    ],
)
def test_a_comment_that_suppresses_nothing_is_reported(comment, problem):
    document = lint(too_late(comment))
    (message,) = stale(document)
    assert problem in message
    assert "lost-write" in codes(document["findings"])


def test_a_suppression_in_the_settings_goes_stale_only_when_its_check_ran():
    settings = '[[suppress]]\ncode = "{}"\nrule = "Too late"\nreason = "known"'
    assert lint(too_late(), settings=settings.format("lost-write"))["findings"] == []
    assert stale(lint(REVIEW, settings=settings.format("lost-write")))
    assert not stale(lint(REVIEW, settings=settings.format("write-conflict")))
    assert stale(run_json("check", "app")[1])


def test_a_baseline_holds_back_old_findings_but_not_new_or_graver_ones():
    mild = 'baseline = "known.json"\n[severity]\nlost-write = "warning"'
    assert lint(too_late(), settings=mild, options=["--write-baseline", "known.json"])["findings"] == []
    (new,) = lint(too_late("\n"), too_late(name="Another"), settings=mild)["findings"]
    assert new["rules"][0]["name"] == "Another"
    assert codes(lint(too_late(), settings=mild.replace("warning", "error"))["findings"]) == ["lost-write"]
    assert stale(lint(REVIEW, settings=mild)) == ["The baseline lists findings that no longer occur (1)."]


@pytest.mark.parametrize(
    ("content", "problem"),
    [("<<<<<<< ours", "not valid JSON"), ("[]", "not a knockon baseline"), ('{"format_version": 2}', "version 2")],
)
def test_a_bad_baseline_is_refused_with_the_remedy(content, problem):
    Path("known.json").write_text(content)
    result = run("lint", write_folder("app", TABLES, REVIEW), "--baseline", "known.json")
    assert result.exit_code == 2
    assert problem in result.stderr
    assert "--write-baseline" in result.stderr


def test_a_suppression_that_misspells_its_rule_says_so():
    settings = '[[suppress]]\ncode = "{}"\nrule = "{}"\nreason = "known"'
    (message,) = stale(lint(too_late(), settings=settings.format("lost-write", "Toolate")))
    assert message.endswith('No active rule is called "Toolate". Did you mean Too late?')
    (message,) = stale(lint(too_late(), settings=settings.format("sleep", "Too late")))
    assert message.endswith("matches no sleep finding.")


def test_a_misspelt_code_in_the_settings_is_refused():
    Path("knockon.toml").write_text('ignore = ["lost-writes"]')
    result = run("lint", write_folder("app", TABLES, too_late()))
    assert (result.exit_code, "Did you mean lost-write?" in result.stderr) == (2, True)
