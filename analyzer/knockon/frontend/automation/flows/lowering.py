"""Flows as rules: one for the trigger, and one that resumes the run after each wait (P112 to P114)."""

import re
from collections.abc import Iterable, Iterator, Sequence

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.approvals import APPROVALS, listed_ids
from knockon.frontend.automation.attachments import attached_start
from knockon.frontend.automation.flows.pills import Row, Scalar, offering
from knockon.frontend.automation.flows.records import Flow, FlowStep, read_flows
from knockon.frontend.automation.flows.tree import FlowTree, Node
from knockon.frontend.automation.index import ON_INSERT, ON_UPDATE, ON_WRITE, RecordIndex, StepTally
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.runs import CURRENT_ID, FLOW_RUNS, RUN, Runs, Wait, column_holding, wake
from knockon.ir.program import Inventory
from knockon.ir.rules import Phase, Rule, RuleKind, Trigger
from knockon.runtime.exhaustion import pass_on_exhaustion

_RECORD_TRIGGERS = {"record_create": ON_INSERT, "record_update": ON_UPDATE, "record_create_or_update": ON_WRITE}
_ATTACHED_TRIGGERS = {"service_catalog": "sc_req_item", "sla_task": "task_sla"}
# Triggers that no save sets off.
_OUTSIDE_TRIGGERS = re.compile(r"daily|weekly|monthly|once|repeat|schedule|email|rest|kafka", re.IGNORECASE)
_TRIGGERING = "$trigger"
_VARIABLE = re.compile(r"\$(?:trigger|step\d+|flow)\w*", re.ASCII)
_RESULT = re.compile(r"\$(step\d+|flow)_(status|count|state|item|(variable|output)_\w+)")


def lower_flows(index: RecordIndex) -> tuple[list[Rule], Inventory]:
    flows, tally = read_flows(index), StepTally()
    called: set[str] = set()
    rules: list[Rule] = []
    # A subflow runs as part of its callers, which give its inputs their meaning.
    for flow in sorted(flows.values(), key=lambda each: each.trigger is None):
        if flow.trigger or flow.record.sys_id not in called:
            tree = FlowTree(flows, index, tally)
            try:
                lowering = _Lowering(flow, tree, index)
                lowered = list(lowering.rules()) if flow.is_active else []
            except Exception as fault:
                pass_on_exhaustion(fault)
                table = flow.trigger.get("table") if flow.trigger else ""
                lowered = [index.source(flow.record, RuleKind.FLOW).failed(table, fault)]
            called |= tree.inlined
            rules += lowered if flow.is_active else ()
    return rules, tally.inventory(len(flows), sum(flow.is_active for flow in flows.values()))


class _Lowering:
    def __init__(self, flow: Flow, tree: FlowTree, index: RecordIndex) -> None:
        self.flow, self.tables, self.index = flow, tree.tables, index
        self.source = index.source(flow.record, RuleKind.FLOW)
        self.runs = Runs(FLOW_RUNS, self.source)
        self.trigger = trigger = flow.trigger or FlowStep(flow.record, "", "", {})
        self.table = _ATTACHED_TRIGGERS.get(trigger.kind) or trigger.get("table")
        self.strategy = "every" if trigger.kind == "record_create" else trigger.get("trigger_strategy") or "once"
        record, table = Row(_TRIGGERING), Scalar(quote(self.table))
        outputs = offering(current=record, request_item=record, task_sla_record=record, table_name=table)
        if self.table:
            self.tables[_TRIGGERING] = self.table
        self.record_id = record.code if self.table else '""'
        self.nodes = tree.build(flow, outputs if self.table else offering())
        self.all_nodes = [node for top in self.nodes for node in top.walk()]
        self.kept = {node.number: self._kept(node, wait) for node in self.all_nodes if (wait := node.action.wait)}

    def rules(self) -> Iterator[Rule]:
        start = self._starting_rule()
        yield start
        if start.trigger.phase is not Phase.NEVER:
            yield from (self._resuming_rule(node, node.action.wait) for node in self.all_nodes if node.action.wait)

    def _starting_rule(self) -> Rule:
        trigger, span = self.trigger, self.source.span
        body = self._steps(self.nodes)
        if self.table:
            body = at(span, f'if (!{_TRIGGERING}.get("sys_id", {CURRENT_ID})) return;') + body
        script = self._declarations(body) + body
        if trigger.kind in _RECORD_TRIGGERS and self.table:
            return self._record_triggered(script)
        if attached := attached_start(self.index, self.source.sys_id, self.table):
            return self.source.rule(Trigger(self.table, Phase.ASYNC, ON_INSERT), script, filter=attached)
        return self.source.rule(Trigger(self.table, Phase.NEVER), script, unknowns=self._why_never_started())

    def _why_never_started(self) -> list[str]:
        kind = self.trigger.kind
        if self.flow.trigger is None:
            return [] if self.flow.record.get("type") == "subflow" else ["has no trigger in the export"]
        if kind in _ATTACHED_TRIGGERS:
            return ["is started by a catalog item or an SLA that is not in the export"]
        if kind in _RECORD_TRIGGERS:
            return ["has a record trigger whose table cannot be read"]
        return [] if _OUTSIDE_TRIGGERS.search(kind) else [f"has a trigger of type {kind!r}, which is not modelled"]

    def _record_triggered(self, script: Lines) -> Rule:
        trigger, span = self.trigger, self.source.span
        guard = at(span, *(f"if ({test}) return false;" for test in self._excluded_sessions()))
        if self.strategy == "once" or (self.strategy == "always" and any(node.action.wait for node in self.all_nodes)):
            earlier = self.runs.find("$earlier", CURRENT_ID, "" if self.strategy == "once" else "state=waiting")
            repeated = at(span, *earlier, "if ($earlier.hasNext()) return false;")
            started = self.runs.note(CURRENT_ID, '"started"', self.source.name) if self.strategy == "once" else []
            guard += repeated
            # Two saves can each queue a run before either has started.
            script = [*repeated, *at(span, *started), *script]
        phase = Phase.AFTER_ENGINE if trigger.get("run_flow_in") == "foreground" else Phase.ASYNC
        return self.source.rule(
            Trigger(self.table, phase, _RECORD_TRIGGERS[trigger.kind], inherited=trigger.flag("run_on_extended")),
            script,
            filter=trigger.get("condition"),
            filter_span=trigger.span,
            condition=guard + at(span, "return true;") if guard else None,
        )

    def _excluded_sessions(self) -> Iterator[str]:
        session, users = self.trigger.get("run_when_setting"), self.trigger.get("run_when_user_setting")
        if session in ("interactive", "non_interactive"):
            yield "!gs.isInteractive()" if session == "interactive" else "gs.isInteractive()"
        if users in ("one_of", "not_one_of"):
            named = listed_ids(re.sub(r'[\[\]"]', "", self.trigger.get("run_when_user_list")))
            yield "!" * (users == "one_of") + js.any_of(f"(gs.getUserID() == {quote(user)})" for user in named)

    def _resuming_rule(self, node: Node, wait: Wait) -> Rule:
        restored = [
            f'{name}.get("sys_id", {RUN}.getValue({quote(column)}));'
            if name in self.tables
            else f'{name} = {RUN}.getValue({quote(column)}) || "";'
            for name, column in self.kept[node.number].items()
        ]
        if self.table:
            column = column_holding(self.record_id, [wait], "record")
            restored.append(f'if (!{_TRIGGERING}.get("sys_id", {RUN}.getValue({quote(column)}))) return;')
        body = at(wait.span, *restored) + wait.gate + wake(wait.span) + self._resumed(self.nodes, node)
        overlapping = self.strategy in ("every", "unique_changes") and self.trigger.kind != "record_create"
        every_run = overlapping and wait.table != APPROVALS
        return self.runs.resuming_rule([wait], Phase.ASYNC, self._declarations(body) + body, every_run=every_run)

    def _kept(self, waiting: Node, wait: Wait) -> dict[str, str]:
        """The variables that are set before a wait and used after it, with the column that keeps each."""
        before = (node for node in self.all_nodes if node.number <= waiting.number)
        later = [node for node in self.all_nodes if node.number > waiting.number or node.repeats]
        later += [node for node in self.all_nodes if waiting.in_loop and node.in_loop]
        used = [*(line for node in later for line in node.own_lines), *waiting.action.ending, *wait.gate]
        known = set(self._variables(line for node in before for line in node.action.lines))
        names = (name for name in self._variables(used) if name in known and name != _TRIGGERING)
        return {name: column_holding(Row(name).code, [wait], f"saved_{name[1:]}") for name in names}

    def _variables(self, lines: Iterable[js.Line]) -> list[str]:
        names = {name for line in lines for name in _VARIABLE.findall(line.text)}
        return sorted(name for name in names if name in self.tables or _RESULT.fullmatch(name))

    def _declarations(self, body: Lines) -> Lines:
        """Each record is opened once, up front, so that it is the same object on every path."""
        names = self._variables(body)
        declared = [
            js.open_record(name, self.tables[name]) if name in self.tables else f'var {name} = "";' for name in names
        ]
        return at(self.source.span, *declared)

    def _steps(self, nodes: Sequence[Node]) -> Lines:
        lines: Lines = []
        for node in nodes:
            action, span = node.action, node.action.step.span
            if node.in_loop and action.variable in self.tables and not node.children:
                lines += at(span, js.open_record(action.variable, self.tables[action.variable]))
            lines += action.lines + self._steps(node.children) + node.closing
            if action.wait:
                saved = {
                    column: Row(name).code if name in self.tables else name
                    for name, column in self.kept[node.number].items()
                }
                suspended = self.runs.suspend(action.wait, self.record_id, saved) + at(span, "return;")
                if action.passes == "false":
                    return lines + suspended
                lines += [*at(span, f"if (!{action.passes}) {{"), *suspended, *at(span, "}"), *action.ending]
        return lines

    def _resumed(self, nodes: Sequence[Node], waiting: Node) -> Lines:
        """The steps that follow a wait, from the innermost block outward."""
        position = max(position for position, node in enumerate(nodes) if node.number <= waiting.number)
        node, rest = nodes[position], list(nodes[position + 1 :])
        if node is waiting:
            return node.action.ending + self._steps(rest)
        span = node.action.step.span
        lines = [*at(span, node.reopening), *self._resumed(node.children, waiting), *at(span, node.reclosing)]
        if node.repeats:
            lines += [*at(span, f"if ({node.repeats}) {{"), *self._steps([node]), *at(span, "}")]
        while rest and rest[0].is_else:
            rest.pop(0)
        return lines + self._steps(rest)
