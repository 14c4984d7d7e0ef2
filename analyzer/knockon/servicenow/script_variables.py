"""The variables that the platform gives to each kind of script that no save sets off."""

from typing import NamedTuple

from knockon.ir.rules import RuleKind


class Given(NamedTuple):
    # The variable that holds a record of the script's own table, if there is one.
    record: str = ""
    others: tuple[str, ...] = ()


_BY_KIND = {
    RuleKind.UI_ACTION: Given("current", ("previous", "parent", "answer")),
    RuleKind.FIX_SCRIPT: Given(),
    # `current` is the job's own record.
    RuleKind.SCHEDULED_JOB: Given("", ("current", "answer")),
    RuleKind.TRANSFORM_SCRIPT: Given(
        "target",
        (
            *("source", "map", "log", "import_set", "action", "ignore", "error", "error_message", "status_message"),
            *("answer", "name", "value", "current", "isUpdate"),
        ),
    ),
    RuleKind.INBOUND_EMAIL_ACTION: Given("current", ("email", "event", "logger", "classifier", "sys_email", "answer")),
    RuleKind.REST_OPERATION: Given("", ("request", "response")),
    RuleKind.RECORD_PRODUCER: Given("current", ("producer", "cat_item")),
}
# An include sees the variables of whichever script calls it, be that a workflow's, a mail script or a widget.
_OF_ANY_CALLER = {name for given in _BY_KIND.values() for name in (given.record, *given.others) if name} | {
    *("workflow", "activity", "context", "template", "email_action", "fd_data", "inputs", "outputs", "$sp", "jelly")
}
GIVEN = {**_BY_KIND, RuleKind.SCRIPT_INCLUDE: Given("", tuple(sorted(_OF_ANY_CALLER)))}
