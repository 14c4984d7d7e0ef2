"""A scripted rule runs on every update of its table.

Why it matters: the script is run for saves that have nothing to do with it, and a reader of the rule list cannot see
when it applies.

Example:

    rule "Rush": before update on u_order
        script: if (current.u_kind == 'rush') current.u_team = 'couriers';

Fix: Move the script's outer test to the rule's filter or condition.

    rule "Rush": before update on u_order
        filter: u_kind=rush
        script: current.u_team = 'couriers';
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.rules import Operation


def inspect(survey: Survey) -> Iterator[Hit]:
    if Operation.UPDATE in survey.operations and survey.is_unconditional and survey.rule.script and survey.body_visits:
        yield Hit(survey.rule.span, f"The script runs on every update of {survey.table}.")


CHECK = Check("no-condition", Severity.NOTE, __doc__, inspect, opt_in=True)
