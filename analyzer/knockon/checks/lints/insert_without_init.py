"""A new record is inserted without `initialize()` or `newRecord()`.

Why it matters: a record object that is used for a second insert still holds the values of the first.

Example:

    rule "Log it": after insert on u_order
        script:
            var entry = new GlideRecord('u_log');
            entry.u_text = 'new order';
            entry.insert();

Fix: Call `initialize()` or `newRecord()` before filling in each new record.

    rule "Log it": after insert on u_order
        script:
            var entry = new GlideRecord('u_log');
            entry.initialize();
            entry.u_text = 'new order';
            entry.insert();
"""

from collections.abc import Iterator

from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for save, record in survey.saves(st.SaveKind.INSERT):
        if record.must(Mark.OPENED) and not record.may(Mark.INITIALIZED | Mark.FETCHED | Mark.ESCAPED):
            yield Hit(save.span, "The record is inserted without being initialised.", survey.table_of(save.record))


CHECK = Check("insert-without-init", Severity.NOTE, __doc__, inspect, opt_in=True)
