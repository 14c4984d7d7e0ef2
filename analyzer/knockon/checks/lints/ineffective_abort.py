"""A rule asks for an abort that cannot stop the save.

Why it matters: the record is stored all the same. An after or async rule runs once the write is over, and the platform
ignores an abort from a rule in another application scope than the table's.

Example:

    rule "Refuse blanks": after insert on u_order
        filter: u_refISEMPTY
        script: current.setAbortAction(true);

Fix: Abort in a before rule that is in the table's own scope.

    rule "Refuse blanks": before insert on u_order
        filter: u_refISEMPTY
        script: current.setAbortAction(true);
"""

from collections.abc import Iterator

from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.expressions import CURRENT
from knockon.ir.findings import Severity
from knockon.ir.rules import Phase
from knockon.servicenow.scopes import may_abort


def inspect(survey: Survey) -> Iterator[Hit]:
    table = survey.schema.table(survey.table)
    for abort, state, _ in survey.visits(st.Abort):
        if abort.record != CURRENT or survey.values.truth(abort.value) is False:
            continue
        if survey.is_after or survey.phase in (Phase.ASYNC, Phase.EVENT):
            if not state.of(CURRENT).may(Mark.SAVED):
                yield Hit(abort.span, "The abort comes after the record is written, so it stops nothing.", survey.table)
        elif survey.is_before and not may_abort(survey.rule, survey.schema, survey.table):
            message = (
                f"The abort is ignored: the rule is in the scope {survey.rule.scope}, and the table in {table.scope}."
            )
            yield Hit(abort.span, message, survey.table)


CHECK = Check("ineffective-abort", Severity.WARNING, __doc__, inspect)
