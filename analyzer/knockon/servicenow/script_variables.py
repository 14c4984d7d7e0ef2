"""The variables that the platform gives to each kind of script that no save sets off."""

from typing import NamedTuple

from knockon.ir.rules import RuleKind
from knockon.servicenow.api import RECORD_METHODS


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
# The platform gives scripts more variables than it documents. `g_form` and `g_user` are the browser's alone.
_PLATFORM_PREFIXES = ("sys_", "g_")
_OF_THE_BROWSER = ("g_form", "g_user")
_OF_TEXTS_AND_LISTS = ("indexOf", "join", "push", "replace", "split", "substring", "toLowerCase", "toUpperCase", "trim")


def is_method_of_a_value(method: str) -> bool:
    return method in RECORD_METHODS or method in _OF_TEXTS_AND_LISTS


def may_be_given(kind: RuleKind, name: str) -> bool:
    """Whether a variable that nothing in the export defines may be there all the same. If not, reading it throws."""
    if name.startswith(_PLATFORM_PREFIXES):
        return name not in _OF_THE_BROWSER
    return kind is not RuleKind.BUSINESS_RULE
