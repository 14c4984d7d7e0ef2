"""A script pauses its thread.

Why it matters: it holds one of the instance's few threads, and in a before or after rule the user waits too.

Example:

    rule "Wait for the import": after insert on u_order
        script: gs.sleep(5000);

Fix: Schedule the later work with `gs.eventQueueScheduled()` or a flow's wait step.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for call in survey.calls:
        if call.name == "gs.sleep":
            waiting = "its transaction" if survey.is_standalone else "a worker thread"
            yield Hit(call.span, f"gs.sleep() holds up {'the user' if survey.keeps_user_waiting else waiting}.")


CHECK = Check("sleep", Severity.NOTE, __doc__, inspect)
