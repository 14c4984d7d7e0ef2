"""A query has no condition and no limit.

Why it matters: it loads the whole table, so the rule slows down as the table grows.

Example:

    rule "Any settings": before insert on u_order
        script:
            var setting = new GlideRecord('u_setting');
            setting.query();
            if (setting.next()) current.u_team = setting.u_team;

Fix: Add a condition, or call `setLimit()`.

    rule "Any settings": before insert on u_order
        script:
            var setting = new GlideRecord('u_setting');
            setting.setLimit(1);
            setting.query();
            if (setting.next()) current.u_team = setting.u_team;
"""

from collections.abc import Iterator

from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for query, state, _ in survey.visits(st.RunQuery):
        record, table = state.of(query.record), survey.table_of(query.record)
        unbounded = record.must(Mark.OPENED) and not record.may(Mark.FILTERED | Mark.LIMITED | Mark.ESCAPED)
        if unbounded and not survey.is_aggregate(query.record):
            yield Hit(query.span, f"The query loads all of {table or 'its table'}.", table)


CHECK = Check("unbounded-query", Severity.NOTE, __doc__, inspect)
