"""The actions that suspend a run: tasks, conditions, timers and approvals."""

import re

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.approvals import ASKED, DECISION, Approval, listed_ids
from knockon.frontend.automation.flows.conditions import fields_of, holds
from knockon.frontend.automation.flows.nodes import Node
from knockon.frontend.automation.flows.pills import PILL, Row, Scalar, Value, offering
from knockon.frontend.automation.flows.record_actions import create_record, target
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.runs import CAUSE, TASK_CLOSED, Wait
from knockon.ir.schema import FieldType, Origin

_APPROVAL_RULE = r"(ApprovesRejects|Approves|Rejects)(Any|All)(?:[UG]\[[^\]]*\])+"
# What a due date can do, with the state that it leaves.
_WHEN_DUE = {"approve": "approved", "reject": "rejected", "cancel": "cancelled"}


def _wait_for(node: Node, record: str, condition: str, gate: Lines) -> None:
    subject = f"{record}.getUniqueValue()"
    node.wait = Wait(node.key, node.step.label, node.step.span, node.tables[record], condition, subject, gate)


def create_task(node: Node) -> None:
    create_record(node)
    if node.step.flag("wait"):
        _wait_for(node, node.variable, TASK_CLOSED, [])


def create_catalog_task(node: Node) -> None:
    item, description = node.input("requested_item"), node.input("short_description")
    table = node.step.get("table") or "sc_task"
    create_record(node, table, request_item=item, parent=item, short_description=description)
    if node.step.flag("wait", default=True):
        _wait_for(node, node.variable, TASK_CLOSED, [])


def wait_for_condition(node: Node) -> None:
    step, record, condition = node.step, target(node), node.step.get("condition")
    if step.script("condition"):
        node.admit("takes its conditions from a script")
    node.passes = holds(node.pills, condition, fields_of(record))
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


def _may_be_several(node: Node, approver: Value) -> bool:
    if isinstance(approver, Row) and approver.path:
        column = node.pills.column(approver)
        return column.type is FieldType.TEXT and column.origin is not Origin.INFERRED
    return isinstance(approver, Scalar) and not (approver.table or approver.code.startswith('"'))


def _approval(node: Node, rules: str) -> Approval:
    def approvers(kind: str) -> list[Value]:
        named = (each for listed in re.findall(rf"{kind}\[([^\]]*)\]", rules) for each in listed_ids(listed))
        return [node.pills.value(each) for each in dict.fromkeys(named)]

    users, groups = approvers("U"), approvers("G")
    return Approval(
        node.key,
        node.step.span,
        [each.code for each in users if not _may_be_several(node, each)],
        [each.code for each in groups if not _may_be_several(node, each)],
        lists=[each.code for each in (*users, *groups) if _may_be_several(node, each)],
        needs_everyone=bool(re.search(r"Approves(Rejects)?All", rules)),
        first_rejection_decides="RejectsAny" in rules,
    )


def ask_for_approval(node: Node) -> None:
    step, record, rules = node.step, target(node), node.step.get("approval_conditions")
    if not re.fullmatch(f"{_APPROVAL_RULE}(Or{_APPROVAL_RULE})?", rules) or step.script("approval_conditions"):
        node.emit(js.gap("has approval rules that are not modelled") + ";")

    def store(value: str) -> list[str]:
        name = step.get("approval_field")
        return [js.assign(record, name, value), f"{record}.update();"] if name else []

    state, subject, approval = f"{node.variable}_state", f"{record}.getUniqueValue()", _approval(node, rules)
    node.lines += approval.ask(node.tables[record], subject)
    node.passes = f"!{ASKED}" if approval.may_be_skipped else "false"
    node.emit(f'var {state} = "skipped";', f"if (!{node.passes}) {{", *store('"requested"'), "}")
    node.wait = approval.wait(step.label, subject)
    # With no rule for rejecting, a rejection cancels the approval.
    decision = DECISION if "Rejects" in rules else f'{DECISION} == "approved" ? "approved" : "cancelled"'
    node.wait.gate.extend(at(step.span, f"{state} = {decision};"))
    if due := re.search(rf'"action"\s*:\s*"({"|".join(_WHEN_DUE)})"', step.get("due_date")):
        node.overdue = approval.withdraw(subject) + at(step.span, f"{state} = {quote(_WHEN_DUE[due[1]])};")
    elif step.script("due_date") or not re.search(r'^$|"action"\s*:\s*"none"', step.get("due_date")):
        node.admit("has a due date that cannot be read")
    node.ending = at(step.span, f'if ({state} != "skipped") {{', *store(state), "}")
    node.outputs = offering(approval_state=Scalar(state), state=Scalar(state))
