"""Suspended runs of workflows and flows.

A run that waits leaves a row which says where it waits, on which record, and what it must remember.
Each wait has an ordinary rule that finds that row and runs the rest.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from knockon.frontend.automation.index import ON_UPDATE, RuleSource
from knockon.frontend.automation.javascript import Lines, at, insert, open_record, query, quote
from knockon.ir.rules import Phase, Rule, Trigger
from knockon.ir.schema import FieldType
from knockon.ir.source import Span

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
WAITING = quote("waiting")
CURRENT_ID = "current.getUniqueValue()"
# In a resuming rule: the run's row, and the record whose save ended the wait.
RUN = "$run"
CAUSE = "$cause"
TASK_CLOSED = "stateVALCHANGES^stateIN3,4,7^NQactiveCHANGESTOfalse"


@dataclass(frozen=True, slots=True)
class Wait:
    key: str
    name: str
    span: Span
    # The table whose update can end the wait. With none it is a timer, ended by setting its row's state to `due`.
    table: str = ""
    filter: str = ""
    # The sys_id waited on: as the run knows it, and as the resuming rule finds it from `current`.
    subject: str = '""'
    found_by: str = CURRENT_ID
    # Runs first on resuming, and returns if the wait goes on.
    gate: Lines = field(default_factory=list)


def step_key(caller: str, sys_id: str) -> str:
    """Names a step. One in a subflow has another name for each place that calls it."""
    return hashlib.sha256(f"{caller}/{sys_id}".encode()).hexdigest()[:32] if caller else sys_id


@dataclass(frozen=True, slots=True)
class Runs:
    """The rows of one workflow or flow. `record` is always an expression for the sys_id that it runs on."""

    table: str
    source: RuleSource

    def note(self, record: str, state: str, name: str, **values: str) -> list[str]:
        own = {"name": quote(name), "process": quote(self.source.sys_id), "record": record, "state": state}
        return insert("$row", self.table, quietly=True, **own, **values)

    def suspend(self, wait: Wait, record: str, saved: Mapping[str, str]) -> Lines:
        values = {"step": quote(wait.key), "waiting_on": wait.subject, **saved}
        return at(wait.span, *self.note(record, WAITING, wait.name, **values))

    def find(self, variable: str, record: str, narrowed: str = "") -> list[str]:
        """Queries the rows of the run on a record, narrowed by an encoded query."""
        *terms, run = query(variable, self.table, process=quote(self.source.sys_id), record=record)
        return [*terms, *([f"{variable}.addEncodedQuery({quote(narrowed)});"] if narrowed else []), run]

    def resuming_rule(self, wait: Wait, phase: Phase, body: Lines, *, every_run: bool = False) -> Rule:
        """`body` finds the row in `$run`, and calls `wake` once the wait is surely over."""
        span, suffix = wait.span, f"resume:{wait.key}"
        body = [*at(span, f"(function ({CAUSE}) {{"), *body, *at(span, "})(current);")]
        if not wait.table:
            own_row = at(span, open_record(RUN, self.table), f'if (!{RUN}.get("sys_id", {CURRENT_ID})) return;')
            is_due = f"step={wait.key}^stateCHANGESFROMwaiting^stateCHANGESTOdue"
            trigger = Trigger(self.table, phase, ON_UPDATE)
            return self.source.rule(trigger, own_row + body, suffix=suffix, filter=is_due, filter_span=span)
        waiting = at(span, *query(RUN, self.table, step=quote(wait.key), state=WAITING, waiting_on=wait.found_by))
        return self.source.rule(
            Trigger(wait.table, phase, ON_UPDATE),
            [*waiting, *at(span, f"{'while' if every_run else 'if'} ({RUN}.next()) {{"), *body, *at(span, "}")],
            suffix=suffix,
            filter=wait.filter,
            filter_span=span,
            condition=waiting + at(span, f"return {RUN}.hasNext();"),
        )


def set_state(row: str, state: str) -> list[str]:
    return [f"{row}.state = {quote(state)};", f"{row}.setWorkflow(false);", f"{row}.update();"]


def wake(wait: Wait) -> Lines:
    return wait.gate + at(wait.span, *set_state(RUN, "resumed"))


def reload(variable: str, table: str, column: str) -> list[str]:
    """Opens the record that a column of the run's row names. The run ends if it is gone."""
    return [open_record(variable, table), f'if (!{variable}.get("sys_id", {RUN}.getValue({quote(column)}))) return;']
