"""A script reads a variable that nothing declares.

Why it matters: the script ends with an exception at that line, and the save goes through
all the same. Names that may be a script include or a global function outside the export are listed as gaps instead.

Example:

    rule "Total": before update on u_order
        script:
            var total = current.u_price * current.u_count;
            current.u_total = totl;

Fix: Correct the spelling, or declare the name.

    rule "Total": before update on u_order
        script:
            var total = current.u_price * current.u_count;
            current.u_total = total;
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.program import Program
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import RuleKind
from knockon.ir.source import Span

# The platform gives scripts more variables than it documents.
_PLATFORM_PREFIXES = ("sys_", "g_")
# A fix script that ends so is a business rule's script, put by for later.
_END_OF_A_RULE = re.compile(r"\}\s*\)\s*\(current, previous\)")


def inspect(survey: Survey) -> Iterator[Hit]:
    if not survey.is_set_off:
        return
    for remark in survey.remarks(RemarkKind.UNDEFINED_NAME):
        name = remark.subject
        is_probed = any(probe.subject == name for probe in survey.remarks(RemarkKind.NAME_PROBED))
        if not (is_probed or name.startswith(_PLATFORM_PREFIXES) or _may_be_outside_export(survey, name, remark.span)):
            is_kept_copy = survey.rule.kind is RuleKind.FIX_SCRIPT and _END_OF_A_RULE.match(remark.span.excerpt)
            severity = Severity.NOTE if is_kept_copy else None
            yield Hit(remark.span, f"Nothing declares {name}.", subject=name, severity=severity)


def _may_be_outside_export(survey: Survey, name: str, span: Span) -> bool:
    """A name that is called, or has members, may be an include. Only a team's own application is exported whole."""
    is_whole = survey.scope_at(span) in survey.context.applications and not survey.rule.is_stock
    is_called = any(call.name == name for call in survey.calls)
    # The platform has helper functions of its own for buttons and for email.
    if is_whole and span != survey.rule.filter_span and not (is_called and survey.is_standalone):
        return False
    is_read_from = survey.rule.is_stock and f"{name}." in span.excerpt
    return is_called or is_read_from or any(gap.call.startswith(f"{name}.") for gap in survey.rule.gaps)


def is_set_by_other_code(program: Program, name: str) -> bool:
    """Whether a script may have made it a global variable, which all the includes that it calls can see."""
    setting = re.compile(rf"^(var |[ \t]*){re.escape(name)}\s*=(?!=)", re.MULTILINE)
    scripts = (each.script for owners in (program.includes, program.scripts, program.rules) for each in owners)
    return any(script and name in script.text and setting.search(script.text) for script in scripts)


CHECK = Check("undefined-name", Severity.WARNING, __doc__, inspect)
