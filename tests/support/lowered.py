"""Lowers one rule for a test, and shows its code without the numbers that make names unique."""

import re

from knockon.ir.printer import format_rule
from tests.support.build import program, rule


def lowered(script="", *parts, settings=None, table="u_order", **fields):
    rules = program(*parts, rule("subject", table, script, **fields), settings=settings).rules
    return next(each for each in rules if each.name == "subject")


def listing(script="", *parts, **fields):
    lines = format_rule(lowered(script, *parts, **fields)).split("\n")[1:]
    return [re.sub(r"#\d+", "", line[2:]) for line in lines if not line.startswith("  gap at")]


def gaps(script="", *parts, **fields):
    return [(gap.kind.value, gap.call) for gap in lowered(script, *parts, **fields).gaps]
