"""A script leaves out `new` before one of the Glide classes.

Why it matters: it works in the global scope by accident of the engine, and may throw in a scoped application.

Example:

    rule "Stamp": before insert on u_order
        script: current.u_placed = GlideDateTime();

Fix: Put `new` before the class name.

    rule "Stamp": before insert on u_order
        script: current.u_placed = new GlideDateTime();
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.MISSING_NEW):
        yield Hit(remark.span, f"{remark.subject} is called without new.", subject=remark.subject)


CHECK = Check("missing-new", Severity.NOTE, __doc__, inspect, opt_in=True)
