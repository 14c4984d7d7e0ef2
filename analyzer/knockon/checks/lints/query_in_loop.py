"""A query sits inside a loop over rows.

Why it matters: the time of the save grows with the number of rows.

Example:

    rule "Count lines": after update on u_customer
        script:
            var placed = new GlideRecord('u_order');
            placed.addQuery('u_buyer', current.sys_id);
            placed.query();
            while (placed.next()) {
                var line = new GlideRecord('u_line');
                line.addQuery('u_order', placed.sys_id);
                line.query();
            }

Fix: Run one query, with a dot-walked condition or `IN`.
"""

from collections.abc import Iterator

from knockon.analysis.code.flow import stepped_by
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for query, _, loops in survey.queries():
        if any(stepped_by(loop) for loop in loops):
            yield Hit(query.span, "This query runs once for each row of another.", survey.table_of(query.record))


CHECK = Check("query-in-loop", Severity.NOTE, __doc__, inspect, opt_in=True)
