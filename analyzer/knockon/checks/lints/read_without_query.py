"""A script steps through or counts a record set that was never queried, or reads an aggregate that it did not ask for.

Why it matters: there are no rows, so the code that depends on them never runs and nothing is logged.

Example:

    rule "Refuse twins": before insert on u_order
        script:
            var twin = new GlideRecord('u_order');
            twin.addQuery('u_ref', current.u_ref);
            if (twin.next()) current.setAbortAction(true);

Fix: Call `query()` after the conditions, and `addAggregate()` for each total that is read.

    rule "Refuse twins": before insert on u_order
        script:
            var twin = new GlideRecord('u_order');
            twin.addQuery('u_ref', current.u_ref);
            twin.query();
            if (twin.next()) current.setAbortAction(true);
"""

from collections.abc import Iterator

from knockon.checks.analysis.records import Mark
from knockon.checks.analysis.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.expressions import About, Fact
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind

_METHODS = {Fact.HAS_NEXT: "hasNext", Fact.ROW_COUNT: "getRowCount"}


def inspect(survey: Survey) -> Iterator[Hit]:
    uses = [
        *(("next", visit.statement.record, visit) for visit in survey.visits(st.Step)),
        *(
            (_METHODS[about.fact], about.record, visit)
            for about, visit in survey.parts(About)
            if about.fact in _METHODS
        ),
    ]
    for method, name, (statement, state, _) in uses:
        record = state.of(name)
        if record.must(Mark.OPENED) and not record.may(Mark.QUERIED | Mark.ESCAPED):
            yield Hit(
                statement.span,
                f"{method}() finds no rows, because query() is never called first.",
                survey.table_of(name),
            )
    for remark in survey.remarks(RemarkKind.AGGREGATE_NOT_ASKED_FOR):
        message = f"getAggregate() reads {remark.subject}, which no addAggregate() asked for."
        yield Hit(remark.span, message, subject=remark.subject)


CHECK = Check("read-without-query", Severity.ERROR, __doc__, inspect)
