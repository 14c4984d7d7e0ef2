"""A field is assigned twice in a row, and nothing uses the first value.

Why it matters: the first assignment does nothing. Often it was meant for another field. It is a note where
the later value is the first one with something added.

Example:

    rule "Copy address": before insert on u_order
        script:
            current.u_street = current.u_buyer.u_street;
            current.u_street = current.u_buyer.u_city;

Fix: Correct the field's name, or remove the first assignment.

    rule "Copy address": before insert on u_order
        script:
            current.u_street = current.u_buyer.u_street;
            current.u_city = current.u_buyer.u_city;
"""

from collections.abc import Iterator
from dataclasses import replace

from knockon.analysis.code.records import Fate
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.expressions import Apply, Const, Op, Unknown
from knockon.ir.findings import Place, Severity
from knockon.ir.schema import FieldType


def inspect(survey: Survey) -> Iterator[Hit]:
    latest: dict[tuple[str, str], st.Write] = {}
    for visit in survey.body_visits:
        write = visit.statement
        if not isinstance(write, st.Write):
            # A value that branches go on to replace is a default, not a slip.
            if not isinstance(write, st.Assign | st.Call):
                latest.clear()
            continue
        first = latest.get((write.record, write.field))
        latest[write.record, write.field] = write
        if (
            first is None
            or _source(survey, first) == _source(survey, write)
            or survey.flow.fates(first) != {Fate.PASSED_OVER}
        ):
            continue
        # Clearing a field first is a habit, and a value that is not tracked may be the same one again.
        if first.value == Const("") or isinstance(survey.values.origin(write.value), Unknown):
            continue
        table = survey.table_of(write.record)
        if survey.schema.column(table, write.field).type is not FieldType.JOURNAL:
            message = f"{write.field} is set, then set again before anything uses the first value."
            excuse = "the later value includes the first" if _includes(survey, write, first) else ""
            related = (Place(write.span, "set again here"),)
            yield Hit(first.span, message, table, write.field, related=related, excuse=excuse)


def _includes(survey: Survey, later: st.Write, first: st.Write) -> bool:
    """Whether the later value is the first one with something added to it."""
    pending, wanted = [later.value], _source(survey, first)
    for value in pending:
        if _source(survey, replace(later, value=value)) == wanted:
            return True
        if isinstance(joined := survey.values.origin(value), Apply) and joined.op in (Op.ADD, Op.TEXT):
            pending += [each for each in joined.operands if each not in pending]
    return False


def _source(survey: Survey, write: st.Write) -> object:
    """Equal for two assignments of the same value, which do no harm."""
    read = survey.values.read(write.value)
    # A field stores text, so `false` in a script and "false" in Set field values are one value.
    return (read.record, read.path) if read else survey.values.text(write.value) or write.value


CHECK = Check("overwritten-write", Severity.WARNING, __doc__, inspect, covers_embedded=True)
