"""A script keeps a variable outside any function.

Why it matters: the rules of one transaction share such variables. A nested rule that uses the same name, such as `gr`
or `i`, replaces the value in the middle of this script.

Example:

    rule "Count": before update on u_order
        script:
            total = current.u_price * current.u_count;
            current.u_total = total;

Fix: Declare the variable with `var`, inside a function.

    rule "Count": before update on u_order
        script:
            var total = current.u_price * current.u_count;
            current.u_total = total;
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import STANDALONE_KINDS


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.IMPLICIT_GLOBAL, RemarkKind.TOP_LEVEL_VARIABLE):
        yield Hit(
            remark.span, f"Other rules can see and replace the variable {remark.subject}.", subject=remark.subject
        )


CHECK = Check("leaked-variable", Severity.NOTE, __doc__, inspect, opt_in=True, spares=STANDALONE_KINDS)
