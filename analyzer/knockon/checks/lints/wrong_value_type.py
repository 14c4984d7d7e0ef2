"""A field is given, or compared with, a literal that its type cannot hold.

Why it matters: text is not a number or a boolean, and a reference holds a sys_id, not a name. The comparison never
matches, and the assignment stores a wrong value or a reference to nothing.

Example:

    table u_order: u_total integer, u_rush boolean
    rule "Small": before insert on u_order
        script: if (current.u_rush == 'yes') current.u_total = 0;

Fix: Use a value of the field's type. For a reference, dot-walk to the name, or use `setDisplayValue()`.

    rule "Small": before insert on u_order
        script: if (current.u_rush == true) current.u_total = 0;
"""

from collections.abc import Iterator

from knockon.checks.analysis.columns import known_choices, misfit
from knockon.checks.analysis.fields import literals
from knockon.checks.analysis.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.schema import Origin


def inspect(survey: Survey) -> Iterator[Hit]:
    for table, column, text, span, *_ in literals(survey):
        is_declared = column.origin is not Origin.INFERRED
        if is_declared and not known_choices(survey.schema, table, column) and (kind := misfit(column, text)):
            yield Hit(span, f"{column.name} holds {kind}, which '{text}' is not.", table, column.name, text)


CHECK = Check("wrong-value-type", Severity.WARNING, __doc__, inspect, covers_generated=True)
