"""Rules of an SDK application, as an instance exports them."""

from dataclasses import replace

import pytest

from knockon.checks.lint import run_lint
from tests.support.automation import ORDERS, with_order
from tests.support.build import program, record, rule

FOLDER = "x_shop/shop/1.0.0/src/server"
STUB = f"// Generated.\nconst {{ price }} = require('{FOLDER}/price.js');\nprice(current, previous);"
PRICE = "import { BASE } from '../base.js';\nexport function price(current) {\n  current.u_total = BASE + 1;\n}"
BASE = record("sys_module", "base", path="x_shop/shop/1.0.0/src/base.js", content="export const BASE = 6;")


def installed(script=STUB):
    made = rule("Price", "u_order")
    return replace(made, fields={**made.fields, "script": script})


def module(content):
    return replace(record("sys_module", "price", path=f"{FOLDER}/price.js", content=content), lines={"content": 10})


def test_the_rule_runs_its_modules_function():
    world = with_order(installed(), module(PRICE), BASE).do("update u_order A set u_note=x")
    assert (world.column("u_order.u_total"), world.gaps) == (["7"], [])


def test_a_default_export_is_followed_too():
    stub = f"const price = require('{FOLDER}/price.js').default;\nprice(current, previous);"
    world = with_order(installed(stub), module(PRICE.replace("export f", "export default f")), BASE)
    assert world.do("update u_order A set u_note=x").column("u_order.u_total") == ["7"]


def test_an_acl_takes_its_answer_from_its_modules_function():
    stub = f"const {{ may }} = require('{FOLDER}/price.js');\nanswer = may(current);"
    acl = record("sys_security_acl", "acl", name="u_order", operation="write", script=stub)
    [guard] = program(ORDERS, acl, module("export const may = (current) => current.u_total < 5")).rules
    assert (guard.gaps, "u_total < 5" in guard.condition.text) == ((), True)


def test_a_finding_lies_in_the_modules_record():
    (finding,) = run_lint(program(ORDERS, installed(), module(PRICE.replace("u_total", "u_sum")), BASE)).findings
    assert (finding.code, finding.span.path, finding.span.line) == ("unknown-field", "price.xml", 12)


@pytest.mark.parametrize(
    "parts",
    [
        [installed()],
        [installed(), module(PRICE)],
        [installed(), module("export function other() {}")],
        [installed(), module("export function price( {")],
        [installed(STUB + "\ncurrent.u_note = 'edited';"), module(PRICE), BASE],
    ],
)
def test_a_module_that_cannot_be_followed_is_a_gap_and_no_finding(parts):
    made = program(ORDERS, *parts)
    assert {gap.reason for gap in made.rules[0].gaps} == {"calls require, a platform API that is not modelled"}
    assert run_lint(made).findings == ()
