"""A row limit is set before `deleteMultiple()`, which ignores it.

Why it matters: the script deletes every matching row, not the few that it seems to.

Example:

    rule "Drop oldest": after insert on u_log
        script:
            var old = new GlideRecord('u_log');
            old.addQuery('u_level', 'debug');
            old.setLimit(10);
            old.deleteMultiple();

Fix: Step through the rows and call `deleteRecord()` on each, or remove the limit if all should go.

    rule "Drop oldest": after insert on u_log
        script:
            var old = new GlideRecord('u_log');
            old.addQuery('u_level', 'debug');
            old.setLimit(10);
            old.query();
            while (old.next()) old.deleteRecord();
"""

from collections.abc import Iterator

from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for save, record in survey.saves(st.SaveKind.DELETE_ALL):
        if record.may(Mark.LIMITED):
            message = "deleteMultiple() ignores the limit set before it, and deletes every matching row."
            yield Hit(save.span, message, survey.table_of(save.record))


CHECK = Check("limit-ignored-by-delete", Severity.ERROR, __doc__, inspect, covers_embedded=True)
