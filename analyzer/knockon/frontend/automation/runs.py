"""Suspended runs of workflows and flows.

A run that waits leaves a row which says where it waits, on which record, and what it must remember.
An ordinary rule finds that row when the wait is over, and runs the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from knockon.frontend.automation.index import ON_UPDATE, RuleSource
from knockon.frontend.automation.javascript import (
    Line,
    Lines,
    at,
    insert,
    is_blank_query,
    matches,
    open_record,
    query,
    quote,
)
from knockon.ir.rules import Operation, Phase, Rule, Trigger
from knockon.ir.schema import FieldType
from knockon.ir.source import Span
from knockon.servicenow.values import CLOSED_STATES, sys_id_from

WORKFLOW_RUNS = "wf_context"
FLOW_RUNS = "sys_flow_context"
RUN_COLUMNS = {
    "name": FieldType.TEXT,
    "process": FieldType.TEXT,
    "record": FieldType.ID,
    "step": FieldType.TEXT,
    "state": FieldType.TEXT,
    "waiting_on": FieldType.ID,
}
REPEATED = "__knockon.isRepeated"
WAITING = quote("waiting")
CURRENT_ID = "current.getUniqueValue()"
# In a resuming rule: the run's row, and the record whose save ended the wait.
RUN = "$run"
CAUSE = "$cause"
TASK_CLOSED = f"stateVALCHANGES^stateIN{CLOSED_STATES}^NQactiveCHANGESTOfalse"


@dataclass(frozen=True, slots=True)
class Wait:
    key: str
    name: str
    span: Span
    # The table whose update can end the wait. With none it is a timer, ended by setting its row's state to `due`.
    table: str = ""
    filter: str = ""
    # An expression for the sys_id waited on.
    subject: str = '""'
    # Runs first on resuming, and returns if the wait goes on.
    gate: Lines = field(default_factory=list)
    # What the run's row holds, as the resuming rule computes it from `current`.
    found_by: Mapping[str, str] = field(default_factory=lambda: {"waiting_on": CURRENT_ID})


def step_key(caller: str, sys_id: str) -> str:
    """Names a step. One in a subflow has another name for each place that calls it."""
    return sys_id_from(f"{caller}/{sys_id}") if caller else sys_id


@dataclass(frozen=True, slots=True)
class Runs:
    """The rows of one workflow or flow. `record` is always an expression for the sys_id that it runs on."""

    table: str
    source: RuleSource

    def note(self, record: str, state: str, name: str, **values: str) -> list[str]:
        own = {"name": quote(name), "process": quote(self.source.sys_id), "record": record, "state": state}
        opening, *rest = insert("$row", self.table, True, **own, **values)
        # With `var`, the variable would stand for one more row after each wait, at a cost that grows as the square.
        return ["{", "let" + opening.removeprefix("var"), *rest, "}"]

    def suspend(self, wait: Wait, record: str, saved: Mapping[str, str]) -> Lines:
        values = {"step": quote(wait.key), "waiting_on": wait.subject, **saved}
        return at(wait.span, *self.note(record, WAITING, wait.name, **values))

    def find(self, variable: str, record: str, narrowed: str = "") -> list[str]:
        """Queries the rows of the run on a record, narrowed by an encoded query."""
        return query(variable, self.table, narrowed, process=quote(self.source.sys_id), record=record)

    def resuming_rule(
        self, waits: Sequence[Wait], phase: Phase, body: Lines, *, every_run: bool = False, why: str = "resume"
    ) -> Rule:
        """One rule for waits that saves of one table end.

        `body` finds a waiting row in `$run`, and calls `wake` once that wait is surely over.
        """
        first = waits[0]
        span, step = first.span, f"{why}:{first.key}"
        steps = f"stepIN{','.join(wait.key for wait in waits)}"
        body = [*at(span, f"(function ({CAUSE}) {{"), *body, *at(span, "})(current);")]
        if not first.table:
            own_row = at(span, open_record(RUN, self.table), f'if (!{RUN}.get("sys_id", {CURRENT_ID})) return;')
            is_due = f"{steps}^stateCHANGESFROMwaiting^stateCHANGESTOdue"
            trigger = Trigger(self.table, phase, ON_UPDATE)
            return self.source.rule(trigger, own_row + body, step=step, filter=is_due, filter_span=span)
        waiting = at(span, *query(RUN, self.table, steps, state=WAITING, **first.found_by))
        head = f"{'while' if every_run else 'if'} ({RUN}.next()) {{"
        conditions = dict.fromkeys(wait.filter.removesuffix("^EQ") for wait in waits)
        ending = [
            Line(f"if ({is_at(wait)} && {matches('current', wait.filter)}) return true;", wait.span) for wait in waits
        ]
        return self.source.rule(
            Trigger(first.table, phase, ON_UPDATE),
            [*waiting, *at(span, head), *body, *at(span, "}")],
            step=step,
            filter="" if any(map(is_blank_query, conditions)) else "^NQ".join(conditions),
            filter_span=span,
            condition=[*waiting, *at(span, head), *ending, *at(span, "}", "return false;")],
        )

    def deletion_rule(self, waits: Sequence[Wait]) -> Rule:
        """The platform lets a run go on when the record that it waits on is deleted."""
        first, steps = waits[0], f"stepIN{','.join(wait.key for wait in waits)}"
        waiting = query(RUN, self.table, steps, state=WAITING, **first.found_by)
        return self.source.rule(
            Trigger(first.table, Phase.AFTER_ENGINE, frozenset({Operation.DELETE})),
            [],
            step=f"deleted:{first.key}",
            condition=at(first.span, *waiting, f"return {RUN}.hasNext();"),
            unknowns=["goes on when the record that it waits for is deleted, which is not modelled"],
        )


def is_repeated(process: str) -> str:
    """Tests whether a flow has already seen the change that is being saved, and notes it in a row if not."""
    return f"{REPEATED}({quote(process)}, current)"


def is_at(wait: Wait) -> str:
    return f'{RUN}.getValue("step") == {quote(wait.key)}'


def set_state(row: str, state: str) -> list[str]:
    return [f"{row}.state = {quote(state)};", f"{row}.setWorkflow(false);", f"{row}.update();"]


def wake(span: Span) -> Lines:
    return at(span, *set_state(RUN, "resumed"))


def column_holding(sys_id: str, waits: Sequence[Wait], otherwise: str) -> str:
    """Where a run's row keeps a sys_id. One that it waits on is kept only so, or an open state could give two."""
    return "waiting_on" if all(wait.subject == sys_id for wait in waits) else otherwise


def reload(variable: str, table: str, column: str) -> list[str]:
    """Opens the record that a column of the run's row names. The run ends if it is gone."""
    return [open_record(variable, table), f'if (!{variable}.get("sys_id", {RUN}.getValue({quote(column)}))) return;']
