"""A query rule queries its own table with rules left on.

Why it matters: the inner query sets off the table's query rules, this one included. The platform then cuts the
recursion short and logs it, on every list and lookup of the table.

Example:

    rule "Hide twins": before query on u_order
        script:
            var twin = new GlideRecord('u_order');
            twin.addQuery('u_status', 'twin');
            twin.query();
            while (twin.next()) current.addQuery('u_ref', '!=', twin.getValue('u_ref'));

Fix: Call `setWorkflow(false)` on the inner record before its query.

    rule "Hide twins": before query on u_order
        script:
            var twin = new GlideRecord('u_order');
            twin.setWorkflow(false);
            twin.addQuery('u_status', 'twin');
            twin.query();
            while (twin.next()) current.addQuery('u_ref', '!=', twin.getValue('u_ref'));
"""

from collections.abc import Iterator

from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.rules import Phase


def inspect(survey: Survey) -> Iterator[Hit]:
    if survey.phase is not Phase.QUERY:
        return
    for query, state, _ in survey.queries():
        own_table = survey.schema.extends(survey.table_of(query.record), survey.table)
        if own_table and not state.of(query.record).may(Mark.RULES_OFF | Mark.ESCAPED):
            message = f"This query rule queries {survey.table} itself, which sets it off again."
            yield Hit(query.span, message, survey.table)


CHECK = Check("query-rule-requeries", Severity.WARNING, __doc__, inspect)
