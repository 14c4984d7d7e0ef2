"""Lowers one rule for a test, and shows its code without the numbers that make names unique."""

import re

from knockon.frontend.compilation import compiled
from knockon.ir.printer import format_rule
from knockon.ir.program import Program
from knockon.ir.rules import Phase, Rule, Trigger
from knockon.ir.source import Script
from tests.support.build import program, rule


def lowered(script="", *parts, settings=None, table="u_order", **fields):
    rules = program(*parts, rule("subject", table, script, **fields), settings=settings).rules
    return next(each for each in rules if each.name == "subject")


def listing(script="", *parts, **fields):
    lines = format_rule(lowered(script, *parts, **fields)).split("\n")[1:]
    return [re.sub(r"#\d+", "", line[2:]) for line in lines if not line.startswith("  gap at")]


def gaps(script="", *parts, **fields):
    return [(gap.kind.value, gap.call) for gap in lowered(script, *parts, **fields).gaps]


def lowered_alone(script, **declared):
    """The code of a script that has no wrapper."""
    alone = Rule("id", "rule", Trigger("u_order", Phase.BEFORE), script=Script(script), **declared)
    return compiled(Program(rules=(alone,))).rules[0].code
