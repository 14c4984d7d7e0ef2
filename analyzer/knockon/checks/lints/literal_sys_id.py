"""A filter, Set field values or a script names a record by its sys_id.

Why it matters: a group or a user that was made by hand has another sys_id on each instance. After a move the filter
matches nothing, or the reference points at nothing.

Example:

    rule "Route": before insert on u_order
        filter: u_team=0a52d3dcd7011200f2d224837e6103f2
        set: u_status=queued

Fix: Keep the sys_id in a system property, or test a name through the reference. If the record is moved with the
application, ignore this check.

    rule "Route": before insert on u_order
        filter: u_team.name=Couriers
        set: u_status=queued
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.fields import conditions
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.queries import Operator

_SYS_ID = re.compile(r"(?<![0-9a-zA-Z])[0-9a-f]{32}(?![0-9a-zA-Z])")


def inspect(survey: Survey) -> Iterator[Hit]:
    # A dynamic filter option is named by a sys_id too, and is part of the platform or the application.
    options = {
        survey.values.text(each.term.value) for each in conditions(survey) if each.term.operator is Operator.DYNAMIC
    }
    for text, span in survey.texts:
        if text not in options and _SYS_ID.search(text):
            yield Hit(span, "A record is named by its sys_id, which may differ on another instance.")


CHECK = Check("literal-sys-id", Severity.NOTE, __doc__, inspect)
