"""Ask For Approval, whose rules read as in `ApprovesAllU[a,b]OrRejectsAnyU[a,b]`."""

import re
from dataclasses import replace

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.approvals import ASKED, DECISION, Approval, listed_ids
from knockon.frontend.automation.flows.nodes import Node
from knockon.frontend.automation.flows.pills import Row, Scalar, Value, offering
from knockon.frontend.automation.flows.record_actions import target
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.runs import CAUSE
from knockon.ir.schema import FieldType, Origin

# What the rule decides, how many votes that takes, and who is asked.
_RULE = re.compile(r"(ApprovesRejects|Approves|Rejects)(Any|All|Res|\d{1,6}[#%])((?:[UG]\[[^\]]*\])+)", re.ASCII)
_VERDICTS = {"Approves": "approved", "Rejects": "rejected"}
# What a due date can do, with the state that it leaves.
_WHEN_DUE = {"approve": "approved", "reject": "rejected", "cancel": "cancelled"}


def _may_be_several(node: Node, approver: Value) -> bool:
    if isinstance(approver, Row) and approver.path:
        column = node.pills.column(approver)
        return column.type is FieldType.TEXT and column.origin is not Origin.INFERRED
    return isinstance(approver, Scalar) and not (approver.table or approver.code.startswith('"'))


def _approval(node: Node, rules: str) -> Approval:
    def approvers(kind: str) -> list[Value]:
        named = (each for listed in re.findall(rf"{kind}\[([^\]]*)\]", rules) for each in listed_ids(listed))
        return [node.pills.value(each) for each in dict.fromkeys(named)]

    users, groups, read = approvers("U"), approvers("G"), _RULE.findall(rules)
    approval = Approval(
        node.key,
        node.step.span,
        [each.code for each in users if not _may_be_several(node, each)],
        [each.code for each in groups if not _may_be_several(node, each)],
        lists=[each.code for each in (*users, *groups) if _may_be_several(node, each)],
    )
    # Rules that ask different people would each need votes of their own.
    is_whole = "Or".join(map("".join, read)) == rules and len({asked for _, _, asked in read}) == 1
    if not is_whole or node.step.script("approval_conditions"):
        node.emit(js.gap("has approval rules that are not modelled") + ";")
    needs = {
        (verdict, quorum) for actions, quorum, _ in read for action, verdict in _VERDICTS.items() if action in actions
    }
    # These need no count, since the latest vote and whether any is still open settle them.
    if needs in (
        {("approved", "Any")},
        {("approved", "Any"), ("rejected", "Any")},
        {("approved", "All"), ("rejected", "Any")},
    ):
        return replace(approval, needs_everyone=("approved", "All") in needs, first_rejection_decides=len(needs) > 1)
    if node.place.in_loop:
        node.admit("counts votes in a loop, where those of each round are not told apart")
    return replace(approval, decided_by=_counted(approval, needs))


def _counted(approval: Approval, needs: set[tuple[str, str]]) -> Lines:
    """Once everyone has answered and no rule is met, the approval is cancelled."""

    def is_met(verdict: str, quorum: str) -> str:
        if quorum[-1] in "#%":
            needed = int(quorum[:-1])
            return f"${verdict} >= {needed}" if quorum[-1] == "#" else f"${verdict} * 100 >= {needed} * $voters"
        return {"Any": f"${verdict} > 0", "All": f"${verdict} == $voters", "Res": f"${verdict} > 0 && $requested == 0"}[
            quorum
        ]

    states = ("approved", "rejected", "requested")
    return at(
        approval.span,
        *(line for state in states for line in approval.count(CAUSE, state, f"${state}")),
        "var $voters = $approved + $rejected + $requested;",
        *(f"if ({is_met(*need)}) {DECISION} = {quote(need[0])}; else" for need in sorted(needs)),
        f'if ($requested == 0) {DECISION} = "cancelled"; else return;',
    )


def ask_for_approval(node: Node) -> None:
    step, record, rules = node.step, target(node), node.step.get("approval_conditions")

    def store(value: str) -> list[str]:
        values = {step.get("journal_field"): js.SOME_VALUE, step.get("approval_field"): value}
        assigned = [js.assign(record, name, each) for name, each in values.items() if name]
        return [*assigned, f"{record}.update();"] if assigned else []

    state, subject, approval = f"{node.variable}_state", f"{record}.getUniqueValue()", _approval(node, rules)
    due = re.search(rf'"action"\s*:\s*"({"|".join(_WHEN_DUE)})"', step.get("due_date"))
    reason = node.input("approval_reason") if step.get("approval_reason") or step.script("approval_reason") else ""
    node.lines += replace(approval, dates=("due_date",) if due else (), reason=reason).ask(node.tables[record], subject)
    node.passes = f"!{ASKED}" if approval.may_be_skipped else "false"
    node.emit(f'var {state} = "skipped";', f"if (!{node.passes}) {{", *store('"requested"'), "}")
    node.wait = approval.wait(step.label, subject)
    # With no rule for rejecting, a rejection cancels the approval.
    decision = DECISION if "Rejects" in rules else f'{DECISION} == "approved" ? "approved" : "cancelled"'
    node.wait.gate.extend(at(step.span, f"{state} = {decision};"))
    if due:
        node.overdue = approval.withdraw(subject) + at(step.span, f"{state} = {quote(_WHEN_DUE[due[1]])};")
    elif step.script("due_date") or not re.search(r'^$|"action"\s*:\s*"none"', step.get("due_date")):
        node.admit("has a due date that cannot be read")
    node.ending = at(step.span, f'if ({state} != "skipped") {{', *store(state), "}")
    node.outputs = offering(approval_state=Scalar(state), state=Scalar(state))
