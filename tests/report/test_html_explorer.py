"""The HTML report's explorer, in a browser."""

import json
import os
from itertools import combinations

import pytest

from knockon.report.html import render
from tests.support import build
from tests.support.browser import CHROMIUM, Browser
from tests.support.html_report import MARKUP, REPORT, RULES

ON_TASKS = [
    build.rule("Close", "incident", set="state=7"),
    build.rule("Watch", "problem", filter="state=7", set="u_seen=yes"),
    build.record("contract_sla", "Fast", name="Fast", collection="incident", start_condition="priority=1"),
    build.record("metric_definition", "Age", name="Age", table="incident", field="priority", order=250),
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM or os.name != "posix":
        pytest.skip("needs chromium on PATH")
    folder = tmp_path_factory.mktemp("html")
    path = folder / "report.html"
    busy = [build.rule(f"Busy {n}", "u_busy", f"current.u_out{n} = current.u_in;", order=n) for n in range(300)]
    path.write_text(render(build.program(RULES, busy, ON_TASKS), REPORT), encoding="utf-8")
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
    navigate(browser, click("#finding-f00d a", "u_status"))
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
    enter(browser, "severity-filter", "")


def test_an_inherited_field_has_one_page_under_each_of_its_names(browser):
    go(browser, "table:incident")
    assert "state" in texts(browser, ".links a")
    for name in ("incident.state", "change_request.state", "task.state"):
        enter(browser, "find", name)
        # Longer names hold it too, as problem_task.state does.
        assert texts(browser, "#matches a")[0] == name
        navigate(browser, click("#matches a"))
        assert texts(browser, "#focus h1") == [f"{name} field"]
        assert {"Close", "Watch"} <= set(texts(browser, "#focus li a"))


def test_search_takes_a_sys_id_and_shows_the_table(browser):
    enter(browser, "find", build.sys_id("Price").upper())
    assert texts(browser, "#matches li > *") == ["Price", "u_line"]


def test_a_finding_has_a_link_by_fingerprint(browser):
    enter(browser, "text-filter", "no such words")
    go(browser, "finding-f00d")
    assert texts(browser, ".card[open]:not([hidden]) a[href='#finding-f00d']") == ["f00d"]
    enter(browser, "text-filter", "")


def test_back_keeps_the_filter_and_the_opened_drawing(browser):
    go(browser, "results")
    enter(browser, "code-filter", "lost-write")
    go(browser, "field:u_busy.u_in")
    browser.evaluate(click(".more", "+29"))
    opened = texts(browser, ".node.rule")
    go(browser, "table:u_line")
    navigate(browser, "history.back()")
    assert len(opened) > 12 and texts(browser, ".node.rule") == opened
    navigate(browser, "history.back()")
    assert texts(browser, ".card:not([hidden]) .code") == ["lost-write"]
    enter(browser, "code-filter", "")


def test_an_sla_shows_its_conditions_and_a_metric_its_order(browser):
    go(browser, f"rule:{build.sys_id('Fast')}")
    assert "Start condition" in texts(browser, "#focus dt") and texts(browser, "#focus dd code") == ["priority=1"]
    go(browser, "table:incident")
    assert "after every rule, order 250" in texts(browser, ".stage")


def test_a_folded_witness_prints(browser):
    go(browser, "results")
    browser.evaluate("document.getElementById('finding-f00d').open = false")
    is_seen = "document.querySelector('.witness').checkVisibility()"
    assert not browser.evaluate(is_seen)
    browser.send("Emulation.setEmulatedMedia", media="print")
    assert browser.evaluate(is_seen)
    browser.send("Emulation.setEmulatedMedia", media="")
