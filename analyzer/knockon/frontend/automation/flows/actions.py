"""What each of Flow Designer's actions does. An action that fails ends the run, as on the platform."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.approvals import ASKED, DECISION, Approval, listed_ids
from knockon.frontend.automation.flows.pills import PILL, Outputs, Pills, Row, Rows, Scalar, offering
from knockon.frontend.automation.flows.records import FlowStep
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.runs import CAUSE, TASK_CLOSED, Wait
from knockon.frontend.automation.templates import assignments

_APPROVAL_RULE = r"(ApprovesRejects|Approves|Rejects)(Any|All)(?:[UG]\[[^\]]*\])+"


@dataclass(slots=True)
class Action:
    """A step being lowered. The functions below fill in what it does."""

    step: FlowStep
    key: str
    # The variable of this step's own record; with a suffix, of its other results.
    variable: str
    pills: Pills
    # The table of every record variable in the flow.
    tables: dict[str, str]
    lines: Lines = field(default_factory=list)
    outputs: Outputs = field(default_factory=offering)
    wait: Wait | None = None
    # For a wait: a test under which the run goes straight on, and what ends the step either way.
    passes: str = "false"
    ending: Lines = field(default_factory=list)

    def emit(self, *texts: str) -> None:
        self.lines += at(self.step.span, *texts)

    def value(self, name: str, text: str) -> str:
        """The expression for an input or a field's value, which a script may compute."""
        if name not in self.step.scripts:
            return self.pills.value(text).code if text != "fd-scripted" else js.gap(f"lacks the script for {name}")
        result = f"$scripted{len(self.lines)}"
        self.lines += self.pills.scripted(self.step.scripts[name], result)
        return result

    def input(self, name: str) -> str:
        return self.value(name, self.step.get(name))

    def set_fields(self, record: str) -> None:
        values = self.step.get("values")
        if PILL.fullmatch(values) or "values" in self.step.scripts:
            self.emit(js.gap("takes its list of field values from a data pill or a script") + ";")
        else:
            self.emit(*assignments(record, values, self.value))

    def own_record(self, table: str) -> str:
        if not js.is_name(table):
            raise Unmodelled("names no table")
        self.tables[self.variable] = table
        return self.variable

    def target(self) -> str:
        """The variable that holds the record to act on."""
        record, table = self.pills.value(self.step.get("record")), self.step.get("table")
        if isinstance(record, Row) and not record.path:
            return record.variable
        if isinstance(record, Row) and not table:
            table = self.pills.index.schema.walk(self.tables[record.variable], record.path)[-1].reference
        variable = self.own_record(table)
        self.emit(f'if (!{variable}.get("sys_id", {self.input("record")})) return;')
        return variable

    def narrowed(self, record: str) -> list[str]:
        if self.step.scripts.keys() & {"condition", "conditions"}:
            raise Unmodelled("takes its conditions from a script")
        lines = self.pills.narrow(record, self.step.get("condition"))
        if column := self.step.get("order_by"):
            lines.append(f"{record}.orderBy{'Desc' if 'desc' in self.step.get('sort_type') else ''}({quote(column)});")
        return lines

    def wait_for(self, record: str, condition: str, gate: Lines) -> None:
        subject = f"{record}.getUniqueValue()"
        table, span = self.tables[record], self.step.span
        self.wait = Wait(self.key, self.step.label, span, table, condition, subject, gate)


class Unmodelled(Exception):
    """Says why a step is a gap, as a clause that follows its label."""


def _update_record(action: Action) -> None:
    record = action.target()
    action.set_fields(record)
    action.emit(f"if (!{record}.update()) return;")
    action.outputs = offering(record=Row(record), table_name=Scalar(quote(action.tables[record])))


def _delete_record(action: Action) -> None:
    action.emit(f"if (!{action.target()}.deleteRecord()) return;")


def _create_record(action: Action, table: str = "", **fields: str) -> None:
    record = action.own_record(table or action.step.get("table"))
    action.emit(f"{record}.initialize();", *(js.assign(record, name, value) for name, value in fields.items()))
    action.set_fields(record)
    action.emit(f"if (!{record}.insert()) return;")
    created = Row(record)
    action.outputs = offering(record=created, catalog_task=created, table_name=Scalar(quote(action.tables[record])))


def _create_task(action: Action) -> None:
    _create_record(action)
    if action.step.flag("wait"):
        action.wait_for(action.variable, TASK_CLOSED, [])


def _create_catalog_task(action: Action) -> None:
    item, description = action.input("requested_item"), action.input("short_description")
    _create_record(action, "sc_task", request_item=item, parent=item, short_description=description)
    if action.step.flag("wait", default=True):
        action.wait_for(action.variable, TASK_CLOSED, [])


def _look_up_record(action: Action) -> None:
    step, record = action.step, action.own_record(action.step.get("table"))
    status = f"{record}_status"
    action.emit(*action.narrowed(record), f"{record}.query();", f"var {status} = {record}.next() ? 0 : 1;")
    if step.get("if_multiple_records_are_found_action") == "error":
        action.emit(f"if ({record}.hasNext()) {status} = 1;")
    if not (step.flag("__snc_dont_fail_on_error") or step.flag("dont_fail_flow_on_error")):
        action.emit(f"if ({status} == 1) return;")
    action.outputs = offering(record=Row(record), status=Scalar(status), table=Scalar(quote(step.get("table"))))


def _rows(action: Action) -> Rows:
    table, limit = action.step.get("table"), action.step.get("max_results")
    if not js.is_name(table):
        raise Unmodelled("names no table")

    def find(record: str) -> list[str]:
        limited = [f"{record}.setLimit({int(limit)});"] if re.fullmatch(r"\d{1,9}", limit, re.ASCII) else []
        return [js.open_record(record, table), *action.narrowed(record), *limited, f"{record}.query();"]

    return Rows(table, find)


def _look_up_records(action: Action) -> None:
    rows, found, count = _rows(action), f"{action.variable}_found", f"{action.variable}_count"
    action.emit(*rows.find(found), f"var {count} = {found}.getRowCount();")
    action.outputs = offering(records=rows, count=Scalar(count), table=Scalar(quote(rows.table)))


def _each_record(action: Action, *, deletes: bool) -> None:
    record, count = f"{action.variable}_found", f"{action.variable}_count"
    action.emit(*_rows(action).find(record), f"var {count} = {record}.getRowCount();")
    if not action.step.flag("run_business_rules_and_workflow", default=True):
        action.emit(f"{record}.setWorkflow(false);")
    action.emit(f"while ({record}.next()) {{")
    action.set_fields(record)
    action.emit(f"{record}.{'deleteRecord' if deletes else 'update'}();", "}")
    action.outputs = offering(count=Scalar(count))


def _wait_for_condition(action: Action) -> None:
    record, condition = action.target(), action.step.get("condition")
    action.passes = action.pills.test(condition, record)
    if PILL.search(condition):
        action.wait_for(record, "", at(action.step.span, f"if (!{action.pills.test(condition, CAUSE)}) return;"))
    else:
        action.wait_for(record, condition, [])
    action.outputs = offering(state=Scalar("0"))


def _timer(action: Action) -> None:
    action.wait = Wait(action.key, action.step.label, action.step.span)


def _ask_for_approval(action: Action) -> None:
    step, record, rules = action.step, action.target(), action.step.get("approval_conditions")
    if not re.fullmatch(f"{_APPROVAL_RULE}(Or{_APPROVAL_RULE})?", rules):
        action.emit(js.gap("has approval rules that are not modelled") + ";")

    def approvers(kind: str) -> list[str]:
        named = (each for listed in re.findall(rf"{kind}\[([^\]]*)\]", rules) for each in listed_ids(listed))
        return [action.pills.value(each).code for each in dict.fromkeys(named)]

    def store(value: str) -> list[str]:
        name = step.get("approval_field")
        return [js.assign(record, name, value), f"{record}.update();"] if name else []

    state, subject = f"{action.variable}_state", f"{record}.getUniqueValue()"
    approval = Approval(
        action.key,
        step.span,
        approvers("U"),
        approvers("G"),
        needs_everyone=bool(re.search(r"Approves(Rejects)?All", rules)),
        first_rejection_decides="RejectsAny" in rules,
    )
    action.lines += approval.ask(action.tables[record], subject)
    action.passes = f"!{ASKED}" if approval.may_be_skipped else "false"
    action.emit(f'var {state} = "skipped";', f"if (!{action.passes}) {{", *store('"requested"'), "}")
    action.wait = approval.wait(step.label, subject)
    # With no rule for rejecting, a rejection cancels the approval.
    decision = DECISION if "Rejects" in rules else f'{DECISION} == "approved" ? "approved" : "cancelled"'
    action.wait.gate.extend(at(step.span, f"{state} = {decision};"))
    action.ending = at(step.span, f'if ({state} != "skipped") {{', *store(state), "}")
    action.outputs = offering(approval_state=Scalar(state))


def _get_catalog_variables(action: Action) -> None:
    item = action.pills.value(action.step.get("requested_item"))
    if isinstance(item, Row):
        action.outputs = lambda name: Row(item.variable, (*item.path, "variables", name))


def _notify(action: Action) -> None:
    subject = " ".join(PILL.sub("…", action.step.get("ah_subject")).split())
    action.emit(js.effect("notification", quote(subject or action.step.label)))


def _fire_event(action: Action) -> None:
    chosen = action.step.get("event_name") or action.step.get("event")
    registered = action.pills.index.get("sysevent_register", chosen)
    if registered is None:
        raise Unmodelled("fires an event whose registration is not in the export")
    arguments = quote(registered.get("event_name")), action.target(), action.input("parm1"), action.input("parm2")
    action.emit(f"gs.eventQueue({', '.join(arguments)});")


# No input of these decides what happens to a record.
PASSIVE_ACTIONS: Mapping[str, Callable[[Action], None]] = {
    "log": lambda action: None,
    **dict.fromkeys(("waitforadurationoftime", "waitforaduration", "slapercentagetimer"), _timer),
    **dict.fromkeys(("sendemail", "sendnotification", "sendsms"), _notify),
}
ACTIONS: Mapping[str, Callable[[Action], None]] = {
    "updaterecord": _update_record,
    "deleterecord": _delete_record,
    "createrecord": _create_record,
    "createtask": _create_task,
    "createcatalogtask": _create_catalog_task,
    "lookuprecord": _look_up_record,
    "lookuprecords": _look_up_records,
    "updatemultiplerecords": lambda action: _each_record(action, deletes=False),
    "deletemultiplerecords": lambda action: _each_record(action, deletes=True),
    "askforapproval": _ask_for_approval,
    "waitforcondition": _wait_for_condition,
    "getcatalogvariables": _get_catalog_variables,
    "fireevent": _fire_event,
    **PASSIVE_ACTIONS,
}
