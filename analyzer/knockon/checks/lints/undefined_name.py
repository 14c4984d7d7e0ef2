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

from collections.abc import Iterator

from knockon.checks.analysis.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.UNDEFINED_NAME):
        yield Hit(remark.span, f"Nothing declares {remark.subject}.", subject=remark.subject)


CHECK = Check("undefined-name", Severity.WARNING, __doc__, inspect)
