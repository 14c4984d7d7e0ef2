import json
import re

from click.testing import CliRunner

from knockon.cli import main
from knockon.servicenow.assumptions import ASSUMPTIONS
from knockon.servicenow.facts import Basis, facts
from tests.support.folders import ROOT

CITING = (".py", ".js", ".toml", ".xml", ".ts", ".html", ".md")


def explain(*arguments):
    return CliRunner().invoke(main, ["explain", *arguments]).stdout


def test_every_fact_that_the_code_or_the_manual_cites_is_known():
    files = [path for top in ("analyzer", "docs") for path in (ROOT / top).rglob("*") if path.suffix in CITING]
    cited = {(key, path.name) for path in files for key in re.findall(r"\bP\d{1,3}\b", path.read_text("utf-8"))}
    assert {key for key, _ in cited} >= ASSUMPTIONS.keys()
    assert sorted(each for each in cited if each[0] not in facts()) == []


def test_the_facts_are_numbered_without_a_hole():
    assert list(facts()) == [f"P{number}" for number in range(1, len(facts()) + 1)]


def test_what_is_documented_or_observed_has_a_source():
    shown = (Basis.DOCUMENTED, Basis.OBSERVED)
    assert [key for key, fact in facts().items() if fact.basis in shown and not fact.sources] == []


def test_explain_gives_a_fact_with_its_source():
    assert explain("P47").splitlines() == [
        "P47 (platform fact, observed)",
        "",
        "An abort rolls nothing back. A row that an earlier before rule inserted stays.",
        "",
        "Someone reported it from a live instance.",
        "",
        "Sources:",
        "  https://fruitionpartners.eu/blog/2017/09/27/business-rules-not-update-insert-records-tables/",
    ]


def test_explain_adds_the_default_that_is_taken_for_an_open_fact():
    text = " ".join(explain("P27").split())
    assert ASSUMPTIONS["P27"] in text
    assert text.endswith("No source was found.")
    entry = json.loads(explain("P27", "--format", "json"))
    assert (entry["summary"], entry["basis"], entry["sources"]) == (ASSUMPTIONS["P27"], "unknown", [])
