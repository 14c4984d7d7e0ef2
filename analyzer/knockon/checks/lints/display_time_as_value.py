"""A date's display text is used as a stored value in a query or another field.

Why it matters: display text is in the user's time zone and format, and stored times are in UTC. The result shifts with
the user who saves.

Example:

    table u_order: u_placed glide_date_time, u_due glide_date_time
    rule "Copy the time": before insert on u_order
        script: current.setValue('u_due', current.getDisplayValue('u_placed'));

Fix: Use `getValue()`, or pair `getDisplayValue()` with `setDisplayValue()`.

    rule "Copy the time": before insert on u_order
        script: current.setValue('u_due', current.getValue('u_placed'));
"""

from collections.abc import Iterator

from knockon.analysis.code.fields import conditions, displayed_date, steps
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    uses = [(record, term.path, term.value, span) for record, term, span, _ in conditions(survey) if term.path]
    uses += [(write.record, (write.field,), write.value, write.span) for write, _, _ in survey.visits(st.Write)]
    for record, path, value, span in uses:
        if shown := displayed_date(survey, value):
            table, column = steps(survey, record, path)[-1]
            if column.type.is_date:
                yield Hit(span, f"The display text of {shown} is used as a value of {column.name}.", table, column.name)


CHECK = Check("display-time-as-value", Severity.NOTE, __doc__, inspect)
