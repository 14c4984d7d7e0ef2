"""A script adds a query condition that skips query access control.

Why it matters: if the value comes from a user, the rows that match can reveal fields that the user may not read.

Example:

    rule "Find twins": before insert on u_order
        script:
            var twin = new GlideRecord('u_order');
            twin.addSystemQuery('u_ref', current.u_ref);
            twin.query();

Fix: Use `addUserQuery()` or `addUserEncodedQuery()` where a user supplies the condition.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.SYSTEM_QUERY):
        yield Hit(remark.span, f"{remark.subject}() skips query access control.", subject=remark.subject)


CHECK = Check("access-check-bypass", Severity.NOTE, __doc__, inspect, opt_in=True)
