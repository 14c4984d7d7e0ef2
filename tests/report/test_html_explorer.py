"""The HTML report's explorer, in a browser."""

import json
import os
from itertools import combinations

import pytest

from knockon.report.html import render
from tests.support import build
from tests.support.browser import CHROMIUM, Browser
from tests.support.html_report import MARKUP, REPORT, RULES


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM or os.name != "posix":
        pytest.skip("needs chromium on PATH")
    folder = tmp_path_factory.mktemp("html")
    path = folder / "report.html"
    busy = [build.rule(f"Busy {n}", "u_busy", f"current.u_out{n} = current.u_in;", order=n) for n in range(300)]
    path.write_text(render(build.program(RULES, busy), REPORT), encoding="utf-8")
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
