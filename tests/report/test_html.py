import json
import os
from dataclasses import replace
from itertools import combinations

import lxml.html
import pytest

from knockon.checks.lint import run_lint
from knockon.ir.actions import Action, State, Witness
from knockon.ir.findings import BehaviourChange, Finding, InvariantResult, Report, Severity, Undecided, Verdict
from knockon.ir.rules import Operation
from knockon.report.html import render
from tests.support import build
from tests.support.browser import CHROMIUM, Browser

MARKUP = '</script><img src=x onerror="document.title=1"> & <!--'
CLOSE_LINES = """
var line = new GlideRecord('u_line');
line.addQuery('u_order', current.sys_id);
line.query();
while (line.next()) { line.u_state = 'closed'; line.update(); }
"""
PROGRAM = build.program(
    build.rule("Review", "u_order", filter="u_total>1000", set="u_status=review"),
    build.rule("Approve", "u_order", filter="u_total>0", set="u_status=approved"),
    build.rule("Close lines", "u_order", CLOSE_LINES, when="after", filter="u_status=closed"),
    build.rule("Price", "u_line", "current.u_price = 0;", order=50),
    build.rule(MARKUP, "u_order", f"current.u_note = '{MARKUP}\x07';", when="after", order=200),
    [build.rule(f"Busy {n}", "u_busy", f"current.u_out{n} = current.u_in;", order=n) for n in range(300)],
)
WITNESS = Witness(
    State({"u_order": [{"sys_id": "a" * 32, "u_note": MARKUP}]}),
    (Action(Operation.UPDATE, "u_order", "a" * 32, {"u_total": "1001"}),),
)
CONFLICT = Finding(
    "write-conflict",
    Severity.ERROR,
    "Two rules disagree.",
    "u_order",
    "u_status",
    tuple(PROGRAM.by_id[build.sys_id(name)].ref for name in ("Review", "Approve")),
    verdict=Verdict.CONFIRMED,
    witness=WITNESS,
)
REPORT = Report((CONFLICT, *run_lint(PROGRAM).findings))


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
    for part in ("No new findings", "no debts", "rows 2", "the budget ran out", "used to disagree", "Before: was"):
        assert part in text


def test_names_and_values_make_no_elements():
    page = lxml.html.fromstring(render(PROGRAM, REPORT))
    assert not page.xpath("//img")
    data, _ = page.xpath("//script")
    assert MARKUP in [node["name"] for node in json.loads(data.text)["nodes"]]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM or os.name != "posix":
        pytest.skip("needs chromium on PATH")
    folder = tmp_path_factory.mktemp("html")
    path = folder / "report.html"
    path.write_text(render(PROGRAM, REPORT), encoding="utf-8")
    browser = Browser(folder / "profile")
    try:
        browser.open(path)
        yield browser
        assert not browser.heard("Runtime.exceptionThrown") and not browser.heard("Log.entryAdded")
        assert [each["request"]["url"] for each in browser.heard("Network.requestWillBeSent")] == [path.as_uri()]
    finally:
        browser.close()


def navigate(browser, statement):
    browser.evaluate(f"new Promise((done) => {{ addEventListener('hashchange', done, {{once: true}}); {statement} }})")


def go(browser, key):
    navigate(browser, f"location.hash = location.hash == '#{key}' ? '#{key}&' : '#{key}'")


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((each) => each.textContent)")


def click(selector, text=""):
    found = f"[...document.querySelectorAll('{selector}')].find((each) => each.textContent.includes('{text}'))"
    return f"{found}.dispatchEvent(new MouseEvent('click', {{bubbles: true, cancelable: true}}))"


def enter(browser, control, text):
    browser.evaluate(
        f"Object.assign(document.getElementById('{control}'), {{value: '{text}'}}).dispatchEvent(new Event('input'))"
    )


def test_a_table_shows_its_order_of_execution_with_ties(browser):
    go(browser, "table:u_order")
    assert texts(browser, ".order .stage, .order .database") == [
        "before 100 in any order",
        "the database update",
        "after 100",
        "after 200",
    ]
    assert texts(browser, ".order a.link") == ["Approve", "Review", "Close lines", MARKUP]
    assert browser.evaluate("[document.title, document.images.length]") == ["knockon report", 0]


def test_the_graph_leads_from_a_finding_through_a_field_to_another_table(browser):
    go(browser, "results")
    navigate(browser, click("#finding-0 a", "u_status"))
    assert {"Review", "Approve", "u_status", "Close lines", "update u_line"} <= set(texts(browser, ".node .row0"))
    navigate(browser, click(".node", "update u_line"))
    assert {"Price", "u_price"} <= set(texts(browser, ".node .row0"))


def test_a_busy_table_is_drawn_a_little_at_a_time_without_overlaps(browser):
    go(browser, "table:u_busy")
    shown = len(texts(browser, ".node.rule"))
    assert shown < 20 and f"+{300 - shown}" in texts(browser, ".more .row0")
    browser.evaluate(click(".more", f"+{300 - shown}"))
    assert len(texts(browser, ".node.rule")) > shown
    boxes = browser.evaluate("[...document.querySelectorAll('.node')].map((n) => n.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_search_and_filters_narrow_the_lists(browser):
    enter(browser, "find", "U_STAT")
    assert texts(browser, "#matches a") == ["u_line.u_state", "u_order.u_status"]
    enter(browser, "severity-filter", "warning")
    assert texts(browser, ".card:not([hidden]) .code") == ["lost-write"]
