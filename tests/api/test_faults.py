"""A fault of the analyzer's own, in one rule, is a gap of that rule, and the other rules are still analysed."""

from dataclasses import replace
from importlib import import_module

import pytest

import knockon
from knockon.ir.source import GapKind
from tests.support.build import program, rule, table

RULES = [
    *table("u_claim", u_stage="string"),
    rule("Audit", "u_claim", set="u_stage=audit"),
    rule("Pay", "u_claim", "current.u_stage = 'pay'; gs.sleep(1);"),
    rule("Odd", "u_other", "current.u_note = 'odd'; gs.sleep(1);"),
]


@pytest.fixture
def break_for_odd(monkeypatch):
    def apply(module, name):
        owner = import_module(f"knockon.{module}")
        original = getattr(owner, name)

        def faulty(*arguments):
            if any(getattr(getattr(each, "rule", each), "name", "") == "Odd" for each in arguments):
                raise ZeroDivisionError
            return original(*arguments)

        monkeypatch.setattr(owner, name, faulty)

    return apply


@pytest.mark.parametrize(
    "place",
    [
        ("frontend.scripts.lowering", "_run_body"),
        ("checks.lint", "Survey"),
        ("checks.lint", "_sighting"),
        ("analysis.graph.effects", "_changes"),
    ],
)
def test_the_run_goes_on(place, break_for_odd):
    break_for_odd(*place)
    report = knockon.check(program(RULES))
    assert {(gap.kind, gap.rule.name) for gap in report.coverage.gaps} == {(GapKind.INTERNAL, "Odd")}
    assert (report.coverage.complete, report.coverage.business_rules) == (2, 3)
    assert {"write-conflict", "sleep"} <= {finding.code for finding in report.findings}


def test_the_gate_does_not_take_a_fault_for_a_fix(break_for_odd):
    odd = RULES[-1]
    base = program(RULES[:-1], replace(odd, fields={**odd.fields, "name": "Even"}))
    break_for_odd("checks.lint", "Survey")
    report = knockon.gate(program(RULES), base)
    assert not report.fixed
    assert "sleep" in {question.code for question in report.undecided}
