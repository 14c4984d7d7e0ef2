"""A script loads rows only to count them.

Why it matters: `getRowCount()` fetches every matching row, where the database could just count them.

Example:

    rule "Count lines": before update on u_order
        script:
            var line = new GlideRecord('u_line');
            line.addQuery('u_order', current.sys_id);
            line.query();
            current.u_count = line.getRowCount();

Fix: Use a `GlideAggregate` with `addAggregate('COUNT')`.
"""

from collections.abc import Iterator

from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.expressions import About, Fact
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    stepped = {step.record for step, _, _ in survey.visits(st.NextRow)}
    for about, (statement, state, _) in survey.parts(About):
        cheap = about.record in stepped or state.of(about.record).may(Mark.LIMITED)
        if about.fact is Fact.ROW_COUNT and not cheap and not survey.is_aggregate(about.record):
            yield Hit(
                statement.span,
                "This query fetches its rows, and uses nothing but their number.",
                survey.table_of(about.record),
            )


CHECK = Check("count-by-fetching", Severity.NOTE, __doc__, inspect, opt_in=True)
