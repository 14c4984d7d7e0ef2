"""Flow Designer's actions: what each does, and which of its inputs that covers."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.coverage import Coverage
from knockon.frontend.automation.flows import attachment_actions, record_actions, waiting_actions
from knockon.frontend.automation.flows.approval_action import ask_for_approval
from knockon.frontend.automation.flows.nodes import Node, Unmodelled
from knockon.frontend.automation.flows.pills import PILL, Row
from knockon.frontend.automation.javascript import quote
from knockon.servicenow.values import is_sys_id

_RECIPIENTS = ("to", "cc", "bcc")
_CHECK_BOXES = ("dont_fail", "set_workflow", "set_autosysfields", "delete_all_", "timeout_flag")


class Action(NamedTuple):
    lower: Callable[[Node], None]
    # None where no other input than those that it reads can decide what happens to a record.
    inputs: Coverage | None = None


def _get_catalog_variables(action: Node) -> None:
    item = action.pills.value(action.step.get("requested_item"))
    if isinstance(item, Row):
        action.outputs = lambda name: Row(item.variable, (*item.path, "variables", name))


def _notify(node: Node) -> None:
    subject = " ".join(PILL.sub("…", node.step.get("subject")).split())
    node.emit(js.effect("notification", quote(subject or node.step.label)))


def _send_email(node: Node) -> None:
    """It fails when its recipients all come to nothing."""
    step = node.step
    written = " ".join(step.get(name) for name in _RECIPIENTS if not step.script(name))
    if step.has("to") and not step.has_unnamed_input and not re.search(r"\w", PILL.sub("", written)):
        named = [node.pills.resolve(pill).code for pill in PILL.findall(written)]
        computed = [node.input(name) for name in _RECIPIENTS if step.script(name)]
        node.fail_if(js.all_of(f"gs.nil({each})" for each in (*named, *computed)))
    _notify(node)


def _fire_event(node: Node) -> None:
    chosen = node.step.get("event_name")
    registered = node.pills.index.get("sysevent_register", chosen)
    if registered is None and (is_sys_id(chosen) or not re.fullmatch(r"[\w.-]+", chosen)):
        raise Unmodelled("fires an event whose registration is not in the export")
    name = registered.get("event_name") if registered else chosen
    arguments = quote(name), record_actions.target(node), node.input("parm1"), node.input("parm2")
    node.emit(f"gs.eventQueue({', '.join(arguments)});")


_SORTED = {"sort_type": "sort_asc sort_desc"}
_MULTIPLE = Coverage("table condition values order_by dont_fail set_workflow set_autosysfields", only=_SORTED)
ACTIONS: Mapping[str, Action] = {
    "updaterecord": Action(record_actions.update_record, Coverage("record table values")),
    "deleterecord": Action(record_actions.delete_record, Coverage("record table")),
    "createrecord": Action(record_actions.create_record, Coverage("table values")),
    "lookuprecord": Action(
        record_actions.look_up_record,
        Coverage("table condition order_by dont_fail", only={**_SORTED, "if_several": "use_first_record error"}),
    ),
    "lookuprecords": Action(
        record_actions.look_up_records, Coverage("table condition order_by max_results", only=_SORTED)
    ),
    "updatemultiplerecords": Action(partial(record_actions.each_record, deletes=False), _MULTIPLE),
    "deletemultiplerecords": Action(partial(record_actions.each_record, deletes=True), _MULTIPLE),
    "createtask": Action(waiting_actions.create_task, Coverage("table values wait")),
    "createcatalogtask": Action(
        waiting_actions.create_catalog_task,
        # The passive ones choose which of the item's variables the task's form shows.
        Coverage("table values wait requested_item short_description", "template_catalog_item catalog_variables"),
    ),
    "askforapproval": Action(
        ask_for_approval,
        Coverage("record table approval_conditions approval_field journal_field due_date approval_reason"),
    ),
    "waitforcondition": Action(
        waiting_actions.wait_for_condition,
        Coverage("record table condition timeout_flag", "timeout_duration timeout_schedule"),
    ),
    "getattachmentsonrecord": Action(attachment_actions.get_attachments, Coverage("source_record file_name")),
    "deleteattachment": Action(
        attachment_actions.delete_attachments, Coverage("record table delete_all_ attachment_file_name")
    ),
    "copyattachment": Action(attachment_actions.copy_attachment, Coverage("attachment_record target_record table")),
    "moveattachment": Action(
        attachment_actions.move_attachment, Coverage("source_attachment_record target_record table")
    ),
    "fireevent": Action(_fire_event, Coverage("event_name record table parm1 parm2")),
    "getcatalogvariables": Action(_get_catalog_variables),
    "log": Action(lambda node: None),
    "sendemail": Action(_send_email),
    **dict.fromkeys(("sendnotification", "sendsms"), Action(_notify)),
    **dict.fromkeys(("waitforadurationoftime", "slapercentagetimer"), Action(waiting_actions.timer)),
}


def lower_action(node: Node) -> None:
    step, action = node.step, ACTIONS[node.step.kind]
    if action.inputs:
        if step.has_unnamed_input:
            node.emit(js.gap(f"has a step {step.label!r} with an input that the export does not name") + ";")
        for reason in action.inputs.unknowns(step.settings):
            node.admit(reason)
    for name in _CHECK_BOXES:
        if step.script(name) or PILL.search(step.get(name)):
            node.admit(f"computes its setting {name}, which is not modelled")
    action.lower(node)
