"""The actions that suspend a run: tasks, conditions and timers."""

from knockon.frontend.automation.flows.conditions import fields_of, holds
from knockon.frontend.automation.flows.nodes import Node
from knockon.frontend.automation.flows.pills import PILL, Scalar, offering
from knockon.frontend.automation.flows.record_actions import create_record, target
from knockon.frontend.automation.javascript import Lines, at
from knockon.frontend.automation.runs import CAUSE, TASK_CLOSED, Wait


def _wait_for(node: Node, record: str, condition: str, gate: Lines) -> None:
    subject = f"{record}.getUniqueValue()"
    node.wait = Wait(node.key, node.step.label, node.step.span, node.tables[record], condition, subject, gate)


def _wait_for_task(node: Node, *, by_default: bool) -> None:
    step = node.step
    is_computed = step.script("wait") or PILL.search(step.get("wait"))
    if is_computed:
        node.emit(f"var $waits = String({node.input('wait')});")
        node.passes = '($waits != "true" && $waits != "1")'
    if is_computed or step.flag("wait", by_default):
        _wait_for(node, node.variable, TASK_CLOSED, [])


def create_task(node: Node) -> None:
    create_record(node)
    _wait_for_task(node, by_default=False)


def create_catalog_task(node: Node) -> None:
    item, description = node.input("requested_item"), node.input("short_description")
    table = node.step.get("table") or "sc_task"
    create_record(node, table, request_item=item, parent=item, short_description=description)
    _wait_for_task(node, by_default=True)


def wait_for_condition(node: Node) -> None:
    step, record, condition = node.step, target(node), node.step.get("condition")
    if step.script("condition"):
        node.admit("takes its conditions from a script")
    node.passes = holds(node.pills, condition, fields_of(record))
    has_duration = step.get("timeout_duration") or step.script("timeout_duration") or not step.has("timeout_duration")
    if step.flag("timeout_flag") and not has_duration:
        # It times out at once.
        node.emit(f'{node.variable}_state = {node.passes} ? "0" : "1";')
        node.outputs = offering(state=Scalar(f"{node.variable}_state"))
        return
    if PILL.search(condition):
        node.tables[CAUSE] = node.tables[record]
        _wait_for(node, record, "", at(step.span, f"if (!{holds(node.pills, condition, fields_of(CAUSE))}) return;"))
    else:
        _wait_for(node, record, condition, [])
    node.outputs = offering(state=Scalar("0"))
    if step.flag("timeout_flag"):
        state = f"{node.variable}_state"
        node.emit(f'{state} = "0";')
        node.overdue = at(step.span, f'{state} = "1";')
        node.outputs = offering(state=Scalar(f'({state} || "0")'))


def timer(node: Node) -> None:
    node.wait = Wait(node.key, node.step.label, node.step.span)
