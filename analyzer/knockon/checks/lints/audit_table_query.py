"""A rule queries the audit log.

Why it matters: it is among the largest tables of an instance, and a query of it can take many seconds.

Example:

    rule "Was it ever held": before update on u_order
        script:
            var past = new GlideRecord('sys_audit');
            past.addQuery('newvalue', 'held');
            past.query();

Fix: Keep the fact in a field of the record, or read `sys_history_line`.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for query, _, _ in survey.queries():
        if survey.table_of(query.record) == "sys_audit":
            yield Hit(query.span, "The script queries sys_audit, one of the largest tables.")


CHECK = Check("audit-table-query", Severity.NOTE, __doc__, inspect)
