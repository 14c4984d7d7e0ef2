"""A date format has letters that mean something other than they seem to.

Why it matters: `hh` counts from 1 to 12, so without `a` for AM or PM, three in the afternoon comes out as 03:00.
Likewise `mm` is the minute, `MM` the month, `DD` the day of the year, and `YYYY` the year of the week.

Example:

    rule "Stamp": before insert on u_order
        script: current.u_note = new GlideDateTime().getTime().getByFormat('hh:mm');

Fix: Use the letters of `yyyy-MM-dd HH:mm:ss`.

    rule "Stamp": before insert on u_order
        script: current.u_note = new GlideDateTime().getTime().getByFormat('HH:mm');
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind

_MEANINGS = {
    "hh": "the hour from 1 to 12, and it has no a for AM or PM. HH is the hour of the day",
    "mm": "the minute. MM is the month",
    "MM": "the month. mm is the minute",
    "DD": "the day of the year. dd is the day of the month",
    "YYYY": "the year of the week, which differs around New Year. yyyy is the year",
}


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.MISREAD_FORMAT):
        yield Hit(
            remark.span, f"In this format {remark.subject} is {_MEANINGS[remark.subject]}.", subject=remark.subject
        )


CHECK = Check("wrong-date-format", Severity.WARNING, __doc__, inspect, covers_embedded=True)
