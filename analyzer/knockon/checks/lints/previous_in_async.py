"""The script of an async rule uses `previous` or tests for a change.

Why it matters: the script runs later, on the record as it is then stored. `previous` is null, so reading a field of it
ends the script, and `changes()` is false. Both work in the rule's filter and condition, which are tested during the
save.

Example:

    rule "Tell the buyer": async update on u_order
        script: if (current.u_status.changes()) gs.eventQueue('order.moved', current);

Fix: Move the test to the rule's filter or condition, or make it an after rule.

    rule "Tell the buyer": async update on u_order
        condition: current.u_status.changes()
        script: gs.eventQueue('order.moved', current);
"""

from collections.abc import Iterator

from knockon.checks.analysis.survey import Survey, parts_in
from knockon.checks.check import Check, Hit
from knockon.ir.expressions import CURRENT, PREVIOUS, Form, Read
from knockon.ir.findings import Severity
from knockon.ir.rules import Phase


def inspect(survey: Survey) -> Iterator[Hit]:
    if survey.phase is not Phase.ASYNC:
        return
    for visit in survey.body_visits:
        for read in parts_in(visit):
            if not isinstance(read, Read):
                continue
            if read.record == PREVIOUS:
                yield Hit(read.span, "The script reads previous, which is null in an async rule.", subject=PREVIOUS)
            elif read.record == CURRENT and read.form in (Form.CHANGED, Form.ORIGINAL):
                yield Hit(
                    read.span, "The script tests for a change, which an async rule never sees.", subject="changes"
                )


CHECK = Check("previous-in-async", Severity.ERROR, __doc__, inspect)
