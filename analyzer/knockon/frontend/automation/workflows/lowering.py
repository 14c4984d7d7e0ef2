"""Legacy workflows as rules: one that starts a run, and one for each table whose saves can resume it (P111).

Each rule's script is the part of the graph that it reaches without waiting, in topological order,
with a flag for each activity.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.approvals import APPROVALS
from knockon.frontend.automation.attachments import attached_start
from knockon.frontend.automation.index import ON_INSERT, RecordIndex, RuleSource, StepTally, order_of
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.runs import (
    CAUSE,
    CURRENT_ID,
    RUN,
    WORKFLOW_RUNS,
    Runs,
    Wait,
    column_holding,
    is_at,
    reload,
    set_state,
    wake,
)
from knockon.frontend.automation.workflows.graph import Edge, WorkflowGraph, after
from knockon.frontend.automation.workflows.records import Workflow, read_workflows
from knockon.ir.program import Inventory
from knockon.ir.rules import Phase, Rule, RuleKind, Trigger
from knockon.runtime.exhaustion import pass_on_exhaustion

_LOGGING = ("debug", "info", "warn", "error")
# The scheduler ends these waits, so the workflow goes on as the system.
_TIMERS = ("Timer", "SLA Percentage Timer")


def lower_workflows(index: RecordIndex) -> tuple[list[Rule], Inventory]:
    workflows, tally = read_workflows(index), StepTally()
    active = [workflow for workflow in workflows.values() if workflow.is_active]
    subflows: set[str] = set()
    lowered: dict[str, list[Rule]] = {}
    for sys_id, workflow in workflows.items():
        try:
            graph = WorkflowGraph(workflow, workflows, index, tally)
            if workflow.is_active:
                subflows |= graph.inlined
                lowered[sys_id] = list(_Lowering(workflow, graph, index).rules(active))
        except Exception as fault:
            pass_on_exhaustion(fault)
            source = _source(workflow, index)
            lowered[sys_id] = [source.failed(workflow.version.get("table"), fault)] if workflow.is_active else []
    rules = [
        rule
        for sys_id, own in lowered.items()
        for rule in own
        if own[0].trigger.phase is not Phase.NEVER or sys_id not in subflows
    ]
    return rules, tally.inventory(len(workflows), len(active))


def _source(workflow: Workflow, index: RecordIndex) -> RuleSource:
    """A version is no application file, so the scope is that of its workflow."""
    owner = index.get("wf_workflow", workflow.sys_id)
    return index.source(workflow.version, RuleKind.WORKFLOW, sys_id=workflow.sys_id, owner=owner)


def _is_on_own_record(wait: Wait) -> bool:
    return wait.subject == CURRENT_ID and wait.table != APPROVALS


class _Lowering:
    def __init__(self, workflow: Workflow, graph: WorkflowGraph, index: RecordIndex) -> None:
        self.workflow, self.graph, self.index = workflow, graph, index
        self.source = _source(workflow, index)
        self.runs = Runs(WORKFLOW_RUNS, self.source)
        self.table = workflow.version.get("table")
        self.is_deferred = workflow.version.flag("after_business_rules")
        self.phase = Phase.AFTER_ENGINE if self.is_deferred else Phase.BEFORE_ENGINE
        self.flags = {key: f"$at{number}" for number, key in enumerate(graph.nodes)}

    def rules(self, rivals: Sequence[Workflow]) -> Iterator[Rule]:
        if not self.workflow.start:
            yield self.source.rule(Trigger(self.table, Phase.NEVER), [], unknowns=["has no Begin activity"])
            return
        yield self._starting_rule(rivals)
        if self.table not in ("", "global"):
            live = self.graph.reachable(self.workflow.start)
            groups: dict[tuple[str, bool], list[Wait]] = {}
            for wait in self.graph.waits():
                if wait.key in live:
                    groups.setdefault((wait.table, _is_on_own_record(wait)), []).append(wait)
            for (table, is_own), waits in groups.items():
                yield self._resuming_rule(waits)
                if table not in ("", APPROVALS) and not is_own:
                    yield self.runs.deletion_rule(waits)

    def _starting_rule(self, rivals: Sequence[Workflow]) -> Rule:
        version, span = self.workflow.version, self.source.span
        body = self._segment([self.workflow.start], at(span, f"{self.flags[self.workflow.start]} = true;"))
        script = self._on_saved_record(self._variables(resumed=False) + body)
        trigger = Trigger(self.table, self.phase, ON_INSERT)
        if version.get("condition_type") and self.table != "global":
            taken = js.any_of(js.matches("current", each.version.get("condition")) for each in self._preferred(rivals))
            condition = at(span, f"return !{taken};") if taken != "false" else None
            where = version.span("condition")
            return self.source.rule(
                trigger, script, filter=version.get("condition"), filter_span=where, condition=condition
            )
        if attached := attached_start(self.index, self.workflow.sys_id, self.table):
            return self.source.rule(trigger, script, filter=attached)
        unknowns = ["starts on inserts into any table, which is not modelled"] if version.get("condition_type") else []
        return self.source.rule(Trigger(self.table, Phase.NEVER), script, unknowns=unknowns)

    def _preferred(self, rivals: Sequence[Workflow]) -> Iterator[Workflow]:
        """The workflows whose start keeps one that runs only "if no other workflows matched" from starting."""

        def rank(workflow: Workflow) -> tuple[bool, int, str]:
            return workflow.version.get("condition_type") != "run_match", order_of(workflow.version), workflow.sys_id

        if rank(self.workflow)[0]:
            for rival in rivals:
                applies = self.index.schema.extends(self.table, rival.version.get("table"))
                if applies and rival.version.get("condition_type") and rank(rival) < rank(self.workflow):
                    yield rival

    def _resuming_rule(self, waits: Sequence[Wait]) -> Rule:
        entries = {after(wait.key): wait for wait in waits}
        entering: Lines = []
        timers = [wait for wait in waits if self.graph.nodes[wait.key].kind in _TIMERS]
        as_system = len(timers) == len(waits)
        for key, wait in entries.items():
            goes_on = f"if (!{js.matches(CAUSE, wait.filter)}) return;"
            entering += [*at(wait.span, f"if ({is_at(wait)}) {{", goes_on), *wait.gate]
            entering += at(wait.span, js.RUN_AS_SYSTEM) if wait in timers and not as_system else []
            entering += at(wait.span, f"{self.flags[key]} = true;", "}")
        body = self._variables(resumed=True) + self._segment(list(entries), entering + wake(waits[0].span))
        if not _is_on_own_record(waits[0]):
            reloaded = at(self.source.span, *reload("$record", self.table, column_holding(CURRENT_ID, waits, "record")))
            rule = self.runs.resuming_rule(waits, Phase.AFTER_ENGINE, reloaded + self._saving(body))
            return replace(rule, as_system=as_system)
        return self.runs.resuming_rule(waits, self.phase, self._on_saved_record(body), every_run=self.graph.forks)

    def _on_saved_record(self, body: Lines) -> Lines:
        """In its record's own save, a workflow changes `current` in memory, unless the write is already over."""
        if not self.is_deferred:
            return body
        opened = [js.open_record("$record", self.table), f'if (!$record.get("sys_id", {CURRENT_ID})) return;']
        return at(self.source.span, *opened) + self._saving(body)

    def _saving(self, body: Lines) -> Lines:
        span = self.source.span
        saved = at(span, "})($record);", "if ($record.changes()) $record.update();")
        return [*at(span, "(function (current) {"), *body, *saved]

    @cached_property
    def _code(self) -> str:
        nodes = self.graph.nodes.values()
        lines = [line.text for node in nodes for line in node.lines + (node.wait.gate if node.wait else [])]
        return js.without_comments("\n".join(lines + [edge.test for node in nodes for edge in node.edges]))

    @cached_property
    def _scratchpad(self) -> list[str]:
        return sorted(set(re.findall(r"\bworkflow\.scratchpad\.([A-Za-z_]\w*)", self._code, re.ASCII)))

    def _restored(self, name: str) -> str:
        """A row holds text, so a value gets back the type of the literals that are assigned to it."""
        text = f'{RUN}.getValue("saved_{name.lower()}")'
        if re.search(rf"scratchpad\.{name}\s*=\s*(true|false)\b", self._code):
            return f'{text} == "true"'
        return f"Number({text})" if re.search(rf"scratchpad\.{name}\s*=\s*-?\d", self._code) else text

    def _variables(self, *, resumed: bool) -> Lines:
        kept = ", ".join(f"{name}: {self._restored(name) if resumed else 'undefined'}" for name in self._scratchpad)
        members = [f"scratchpad: {{{kept}}}"]
        for name, call in sorted(dict(re.findall(r"\bworkflow\.([A-Za-z_]\w*)\s*(\(?)", self._code, re.ASCII)).items()):
            unknown = js.gap(f"uses workflow.{name}, which is not modelled")
            if call:
                members.append(f"{name}: function () {{ {'' if name in _LOGGING else f'return {unknown};'} }}")
            elif name != "scratchpad":
                members.append(f"{name}: {unknown}")
        declared = f"var workflow = {{{', '.join(members)}}};", 'var activity = {result: "", state: "finished"};'
        return at(self.source.span, *declared)

    def _segment(self, starts: Sequence[str], entering: Lines) -> Lines:
        """What runs from these nodes, once `entering` has raised the flag of one of them."""
        order, span = self.graph.running_order(starts), self.source.span
        position = {key: number for number, key in enumerate(order)}
        blocks = [self._node(key) for key in order]
        edges = ((position[key], position[edge.target]) for key in order for edge in self.graph.nodes[key].edges)
        if backward := [(source, target) for source, target in edges if target <= source]:
            targets = sorted({target for _, target in backward})
            again = " || ".join(self.flags[order[target]] for target in targets)
            blocks[targets[0]][:0] = at(span, "do {")
            blocks[max(backward)[0]] += at(span, f"}} while ({again});")
        lines = [line for block in blocks for line in block]
        flags = ", ".join(f"{self.flags[key]} = false" for key in order)
        return [*at(span, f"var {flags}, $ended = false;"), *entering, *lines, *self._cancel_other_branches(order)]

    def _node(self, key: str) -> Lines:
        node, flag = self.graph.nodes[key], self.flags[key]
        exits = [self._transition(edge) for edge in node.edges]
        lines = node.lines + at(node.span, *exits)
        if node.wait and not any(edge.test == "true" for edge in node.edges):
            saved = {f"saved_{name.lower()}": f"workflow.scratchpad.{name}" for name in self._scratchpad}
            otherwise = at(node.span, "else {" if exits else "{")
            lines += [*otherwise, *self.runs.suspend(node.wait, CURRENT_ID, saved), *at(node.span, "}")]
        elif node.kind == "Join":
            lines = self._join(key, lines)
        elif node.kind == "End":
            lines += at(node.span, "$ended = true;")
        return [*at(node.span, f"if ({flag}) {{", f"{flag} = false;"), *lines, *at(node.span, "}")]

    def _transition(self, edge: Edge) -> str:
        key = edge.target
        arrival = self.runs.note(CURRENT_ID, '"arrived"', "Join", step=quote(key)) if self._counts_arrivals(key) else []
        taken = " ".join([f"{self.flags[key]} = true;", *arrival])
        return taken if edge.test == "true" else f"if ({edge.test}) {{ {taken} }}"

    def _counts_arrivals(self, key: str) -> bool:
        """Whether this is a Join that goes on differently when a branch has passed it by."""
        node = self.graph.nodes[key]
        if node.kind != "Join":
            return False
        tests = {edge.test for edge in node.edges}
        routes = {frozenset(edge.target for edge in node.edges if edge.test == test) for test in tests}
        return tests != {"true"} and (len(tests) == 1 or len(routes) > 1)

    def _join(self, key: str, exits: Lines) -> Lines:
        """A Join goes on once no branch that leads to it is still waiting."""
        span = self.graph.nodes[key].span
        result = ['activity.result = "complete";']
        if self._counts_arrivals(key):
            incoming = sum(edge.target == key for node in self.graph.nodes.values() for edge in node.edges)
            result = self.runs.find("$arrived", CURRENT_ID, f"step={key}")
            result.append(f'activity.result = $arrived.getRowCount() < {incoming} ? "incomplete" : "complete";')
        before = self.graph.reachable(self.workflow.start, avoiding=key)
        waits = [
            wait.key for wait in self.graph.waits() if wait.key in before and key in self.graph.reachable(wait.key)
        ]
        if not waits:
            return at(span, *result) + exits
        behind = self.runs.find("$behind", CURRENT_ID, f"state=waiting^stepIN{','.join(waits)}")
        return [*at(span, *behind, "if (!$behind.hasNext()) {", *result), *exits, *at(span, "}")]

    def _cancel_other_branches(self, order: Sequence[str]) -> Lines:
        nodes = self.graph.nodes
        if not (self.graph.forks and any(self.graph.waits()) and any(nodes[key].kind == "End" for key in order)):
            return []
        left = self.runs.find("$left", CURRENT_ID, "state=waiting")
        return at(
            self.source.span, "if ($ended) {", *left, "while ($left.next()) {", *set_state("$left", "cancelled"), "}}"
        )
