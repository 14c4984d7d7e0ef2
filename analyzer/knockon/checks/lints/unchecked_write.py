"""A script ignores the result of an insert, update or delete.

Why it matters: a refused save raises no exception. It only returns null or false, so the script goes on as if it had
worked.

Example:

    rule "Log it": after insert on u_order
        script:
            var entry = new GlideRecord('u_log');
            entry.initialize();
            entry.insert();

Fix: Test the result, and log `getLastErrorMessage()` when it is empty.

    rule "Log it": after insert on u_order
        script:
            var entry = new GlideRecord('u_log');
            entry.initialize();
            if (!entry.insert()) gs.error(entry.getLastErrorMessage());
"""

from collections.abc import Iterator

from knockon.analysis.code.flow import BULK
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for save, _ in survey.saves():
        if not save.result and save.kind not in BULK:
            yield Hit(
                save.span, f"The result of {save.kind}() is ignored.", survey.table_of(save.record), subject=save.kind
            )


CHECK = Check("unchecked-write", Severity.NOTE, __doc__, inspect, opt_in=True)
