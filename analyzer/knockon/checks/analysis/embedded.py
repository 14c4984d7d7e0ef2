"""Extends a check of rules' scripts to the scripts that a workflow or a flow holds."""

from collections.abc import Callable, Iterable, Iterator

from knockon.checks.analysis.survey import Survey
from knockon.checks.check import Hit
from knockon.frontend.scripts.remarks import written_lines
from knockon.ir.rules import PROCESS_KINDS, SCRIPTED_KINDS

Inspection = Callable[[Survey], Iterable[Hit]]


def with_embedded(inspect: Inspection) -> Inspection:
    """The check must cover generated rules. In those, only hits on lines that a person wrote are kept."""

    def inspect_written(survey: Survey) -> Iterator[Hit]:
        rule = survey.rule
        if rule.kind in SCRIPTED_KINDS:
            yield from inspect(survey)
        elif rule.kind in PROCESS_KINDS and rule.script and (written := written_lines(rule.script)):
            yield from (hit for hit in inspect(survey) if hit.span in written or survey.include_at(hit.span))

    return inspect_written
