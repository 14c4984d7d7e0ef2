"""Dates are put in order by their display text.

Why it matters: text is compared letter by letter. That is right only for users whose date format starts with the year.

Example:

    table u_order: u_placed glide_date, u_due glide_date
    rule "Due after placed": before insert on u_order
        script:
            if (current.getDisplayValue('u_due') < current.getDisplayValue('u_placed'))
                current.setAbortAction(true);

Fix: Compare the stored values, or `GlideDateTime` objects.

    rule "Due after placed": before insert on u_order
        script: if (current.getValue('u_due') < current.getValue('u_placed')) current.setAbortAction(true);
"""

from collections.abc import Iterator

from knockon.analysis.code.fields import displayed_date
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.expressions import Apply, Op
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for test, visit in survey.parts(Apply):
        if test.op in (Op.LESS, Op.AT_MOST):
            dates = sorted(filter(None, (displayed_date(survey, operand) for operand in test.operands)))
            if dates:
                message = f"{dates[0]} is compared by its display text, whose order depends on the user's date format."
                yield Hit(visit.statement.span, message, subject=dates[0])


CHECK = Check("display-date-compare", Severity.WARNING, __doc__, inspect)
