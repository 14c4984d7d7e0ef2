"""A script or a condition is not valid JavaScript.

Why it matters: the platform logs the error and carries on, so none of the script runs and the save goes through
unchecked.

Example:

    rule "Refuse blanks": before insert on u_order
        script: if (current.u_ref.nil() { current.setAbortAction(true); }

Fix: Mend the script at the line shown, or just before it.

    rule "Refuse blanks": before insert on u_order
        script: if (current.u_ref.nil()) { current.setAbortAction(true); }
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.source import GapKind

# Rhino, the platform's engine, allows `new Packages.java.lang.Runnable() { ... }`.
_JAVA_SUBCLASS = re.compile(r"\bnew\s+(Packages|java)\.[\w.]+\(.*\)\s*\{")


def inspect(survey: Survey) -> Iterator[Hit]:
    for gap in survey.rule.gaps:
        # A gap with a call is a use of a broken include, which has its own finding.
        if gap.kind is GapKind.SYNTAX_ERROR and not (gap.call and survey.is_standalone):
            if survey.is_standalone and _JAVA_SUBCLASS.search(gap.span.excerpt):
                continue
            yield Hit(gap.span, "The script has a syntax error, so none of it runs.")


CHECK = Check("syntax-error", Severity.ERROR, __doc__, inspect, covers_generated=True)
