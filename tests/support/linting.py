"""A small schema, and a short way to state what lint finds in one rule."""

import pytest

from knockon.checks.lint import run_lint
from tests.support import build

TABLES = [
    *build.table(
        "u_order",
        u_total="integer",
        u_rush="boolean",
        u_note="string",
        u_status={"choices": {"open": "Open", "done": "Finished"}},
        u_buyer="-> u_customer",
    ),
    *build.table("u_rush_order", "u_order", u_courier="string", u_status={"choices": {"flown": "Flown"}}),
    *build.table("u_customer", u_tier="string"),
    *build.table("u_case", "task"),
]
UNRELATED_NOTES = ("note before-rule-side-write", "note unbounded-query")
OPEN = "var gr = new GlideRecord('u_customer');"
FILTER = "gr.addQuery('u_tier', 'gold');"


def found(script, *others, table="u_order", **declared):
    """The findings, each as `severity code table.field`."""
    findings = run_lint(build.program(TABLES, build.rule("Rule", table, script, **declared), *others)).findings
    lines = (f"{each.severity} {each.code} {each.table}.{each.field}".rstrip(".") for each in findings)
    return [line for line in lines if not line.startswith(UNRELATED_NOTES)]


def cases(*rows):
    """Each is a script, then how its rule is declared, then the findings."""
    split = [(row[0], *((row[1], row[2:]) if row[1:] and isinstance(row[1], dict) else ({}, row[1:]))) for row in rows]
    return pytest.mark.parametrize(("script", "declared", "expected"), split)


AFTER, ASYNC = {"when": "after"}, {"when": "async"}
