"""Which lint findings lie in code that nothing runs by itself: a one-off script, or a private method with no caller."""

import re
from collections.abc import Iterator

from knockon.checks.lints.unfiltered_bulk_write import NO_CONDITION
from knockon.frontend.scripts.syntax import Source
from knockon.gating.fingerprints import at_fault
from knockon.ir.findings import Finding, Severity
from knockon.ir.program import Program
from knockon.ir.rules import Include, Rule, RuleKind
from knockon.search.caveats import Caveat, Reason

_BULK_WRITE = "unfiltered-bulk-write"
# A secret can be read, and a broken script is broken, whether or not the code runs.
_ABOUT_THE_TEXT = ("inline-credentials", "syntax-error")
# What a script stored wrongly, or failed to store, is still so after its run.
_ABOUT_DATA = (_BULK_WRITE, "unknown-field", "unknown-choice", "wrong-value-type", "lost-write", "invalid-filter")
_PRIVATE_METHOD = re.compile(r"(?<![\w$])(_[\w$]+)\s*[:=]\s*(function)\b")


def why_dormant(finding: Finding, program: Program) -> Reason | None:
    owners = at_fault(finding)
    if finding.verdict or finding.severity is Severity.NOTE or finding.code in _ABOUT_THE_TEXT or len(owners) != 1:
        return None
    for script in program.scripts:
        if script.is_one_off and script.ref == owners[0]:
            # An update set is yet to be committed, so its scripts are yet to run.
            return None if program.origin.has_update_sets else _in_one_off(finding, script, program)
    for include in program.includes:
        if finding.rules == (include.ref,) and not include.is_global_rule:
            return _in_uncalled_method(finding, include, program)
    return None


def _in_one_off(finding: Finding, script: Rule, program: Program) -> Reason | None:
    if finding.code == _BULK_WRITE:
        table = program.schema.table(finding.table)
        if table.complete and table.scope == script.scope != "global" and finding.message.endswith(NO_CONDITION):
            return Caveat.ONE_OFF_SCRIPT, "the script is run once or by hand, and the table is its own application's"
    if finding.code == "unknown-choice" and script.kind is RuleKind.FIX_SCRIPT and _seeds(script, finding, program):
        return Caveat.ONE_OFF_SCRIPT, f"it is seed data from a fix script, and no other code uses {finding.field}"
    # A job is kept to be run again, so its mistakes are still to come.
    if script.kind is not RuleKind.FIX_SCRIPT or finding.severity is Severity.ERROR or finding.code in _ABOUT_DATA:
        return None
    return Caveat.ONE_OFF_SCRIPT, "a fix script is run once, and no update set here brings this one"


def _seeds(script: Rule, finding: Finding, program: Program) -> bool:
    """Whether the script adds rows, and only assigns the field, which no other code names."""
    text, field = script.script.text if script.script else "", re.escape(finding.field)
    assigned = len(re.findall(rf"""setValue\(\s*['"]{field}['"]|\.{field}\s*=(?!=)""", text))
    is_used = any(finding.field in rule.code.fields for rule in program.rules)
    return ".insert(" in text and not is_used and assigned == _mentions(finding.field, program)


def _in_uncalled_method(finding: Finding, include: Include, program: Program) -> Reason | None:
    # `this[name]()` may call any method.
    if "this[" in include.script.text or not include.script.keeps_lines:
        return None
    rows = [place.span.line - include.script.first_line for place in finding.places if place.rule == include.ref]
    for name, inside in _private_methods(include):
        if rows and all(row in inside for row in rows) and _mentions(name, program) == 1:
            return Caveat.UNCALLED_METHOD, f"no script that was read calls the private method {name}()"
    return None


def _private_methods(include: Include) -> Iterator[tuple[str, range]]:
    """Each with the rows of its body. Its first and last row may hold other code too."""
    text = include.script.text
    if heads := list(_PRIVATE_METHOD.finditer(text)):
        root = Source(include.script, include.scope).root
        for head in heads:
            start = len(text[: head.start(2)].encode(errors="replace"))
            keyword = root.descendant_for_byte_range(start, start + 1)
            if keyword and keyword.type == "function" and (function := keyword.parent):
                yield head[1], range(function.start_point[0] + 1, function.end_point[0])


def _mentions(name: str, program: Program) -> int:
    rules = (*program.rules, *program.scripts)
    scripts = [each.script for each in program.includes]
    scripts += [script for rule in rules for script in (rule.script, rule.condition) if script]
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    return sum(len(word.findall(script.text)) for script in scripts if name in script.text)
