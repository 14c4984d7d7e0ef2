import json
from dataclasses import replace

import lxml.html

from knockon.ir.findings import BehaviourChange, InvariantResult, Report, Undecided
from knockon.report.html import render
from tests.support.html_report import CONFLICT, MARKUP, PROGRAM, REPORT, WITNESS


def results_text(report):
    return lxml.html.fromstring(render(PROGRAM, report)).get_element_by_id("results").text_content()


def test_findings_and_witnesses_read_without_any_script():
    text = results_text(REPORT)
    assert "1 error, 1 warning" in text
    assert "Two rules disagree." in text and "1001" in text
    assert f"current.u_note = '{MARKUP}\\x07';" in text


def test_a_gate_report_shows_each_of_its_parts():
    text = results_text(
        Report(
            invariants=(InvariantResult("no debts", "holds", {"rows": 2}),),
            undecided=(Undecided("Do the rules loop?", "the budget ran out"),),
            fixed=(replace(CONFLICT, message="They used to disagree."),),
            behaviour_changes=(
                BehaviourChange("u_order", "u_status", "It ends otherwise.", WITNESS, ("was",), ("is",)),
            ),
        )
    )
    for part in ("No new findings", "no debts", "rows 2", "the budget ran out", "used to disagree", "u_statuswasis"):
        assert part in text


def test_names_and_values_make_no_elements():
    page = lxml.html.fromstring(render(PROGRAM, REPORT))
    assert not page.xpath("//img")
    data, _ = page.xpath("//script")
    assert MARKUP in [node["name"] for node in json.loads(data.text)["nodes"]]
