"""A flow's steps, with its subflows and custom actions inlined, as a tree of code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows import calls, decisions
from knockon.frontend.automation.flows.actions import ACTIONS, lower_action
from knockon.frontend.automation.flows.logic import LOGIC, TESTS, catching, perhaps_missing
from knockon.frontend.automation.flows.nodes import Build, Call, Node, Place, Unmodelled
from knockon.frontend.automation.flows.permissions import Permissions
from knockon.frontend.automation.flows.pills import Outputs, Pills
from knockon.frontend.automation.flows.records import ACTION_STEPS, SUBFLOW, Flow, FlowStep, read_custom_action
from knockon.frontend.automation.flows.stages import stage_changes
from knockon.frontend.automation.flows.stock_names import LABEL_OF
from knockon.frontend.automation.index import RecordIndex, StepTally
from knockon.frontend.automation.javascript import Lines, at
from knockon.frontend.automation.runs import Runs, step_key

TRIGGERING = "$trigger"
# The choice of If this step fails that goes on to the next step.
_GOES_ON = "2"
_CHANGE_NOTHING = (
    *TESTS,
    "else",
    "end",
    "log",
    "lookuprecord",
    "lookuprecords",
    "getattachmentsonrecord",
    "getcatalogvariables",
)


class FlowTree:
    def __init__(self, flows: Mapping[str, Flow], index: RecordIndex, tally: StepTally) -> None:
        self._flows, self._index, self._tally = flows, index, tally
        self._stages: Mapping[str, Lines] = {}
        self._named = 0
        # The table of each record variable.
        self.tables: dict[str, str] = {}
        self.inlined: set[str] = set()
        # What a run starts with.
        self.first_values: list[str] = []
        # Gives scripts and rules the flow's own roles, if it has any.
        self.taking_roles: list[str] = []

    def build(self, flow: Flow, trigger: Outputs, runs: Runs, record_id: str, *, overlaps: bool) -> list[Node]:
        index = self._index
        build = Build(self._flows, runs, record_id, overlaps, self._nodes, inlined=self.inlined)
        variables, outputs = calls.slots_of(index, flow, "$flow")
        pills = Pills(index, self.tables, {"trigger": trigger, "flow_variable": variables.read})
        permissions = Permissions(index).within(flow)
        self._stages = stage_changes(index, flow, self.tables.get(TRIGGERING, ""), TRIGGERING)
        call = Call(build, flow, pills, permissions, variables, outputs, (flow.record.sys_id,))
        nodes = self._nodes(flow.steps, Place(call))
        self.first_values = permissions.noted() + variables.first_values(is_reused=False)
        if permissions.roles and not permissions.is_system:
            self.taking_roles = [permissions.switch_from(Permissions(index))]
        return nodes

    def _nodes(self, steps: Sequence[FlowStep], place: Place) -> list[Node]:
        nodes: list[Node] = []
        for position, step in enumerate(steps):
            call = place.call
            call.build.size += 1
            key, previous = step_key(call.key, step.record.sys_id), nodes[-1] if nodes else None
            node = Node(step, place, key, call.build.size, self._variable(step, call, position), previous)
            call.build.changes += not call.key and step.record.get("order") in self._stages
            try:
                self._lower(node)
            except Unmodelled as reason:
                unknown = js.gap(f"has a step {step.label!r} that {reason}")
                is_block = bool(step.children) or step.kind in TESTS
                node.lines = at(step.span, f"if ({unknown}) {{" if is_block else f"{unknown};")
                if is_block:
                    node.enclose(replace(place, deciding=None))
            self._enter_stage(node)
            call.build.changes += step.kind not in _CHANGE_NOTHING or bool(step.scripts)
            call.build.has_waited |= node.wait is not None
            node.publish(node.outputs)
            if step.record.table != ACTION_STEPS:
                inner = (each for each in node.children if each.step.record.table == ACTION_STEPS)
                parts = (part for each in inner for part in each.walk())
                self._tally.note(step.record.sys_id, not any(js.has_gap(each.own_lines) for each in (node, *parts)))
            nodes.append(node)
        return nodes

    def _variable(self, step: FlowStep, call: Call, position: int) -> str:
        """Saved states hold these names, so a custom action's steps take no number from the steps after it."""
        if step.record.table == ACTION_STEPS:
            return f"{call.variable}x{position}"
        self._named += 1
        return f"$step{self._named}"

    def _enter_stage(self, node: Node) -> None:
        if not node.place.call.key and (change := self._stages.get(node.step.record.get("order"))):
            is_inside = node.is_else or node.step.kind in ("catch", "decision")
            node.lines = node.lines + change if is_inside else change + node.lines

    def _lower(self, node: Node) -> None:
        step, kind = node.step, node.step.kind
        if step.fault:
            raise Unmodelled(step.fault)
        if step.record.get("error_handling_type") == _GOES_ON and not node.place.is_tolerated:
            inside = replace(catching(node), is_tolerated=True, call=replace(node.place.call, variable=node.variable))
            node.enclose(inside, [step])
            node.rescope(perhaps_missing)
            node.outputs = node.children[0].outputs
        elif kind == SUBFLOW:
            calls.call_subflow(node)
        # A custom action can have the name of one of the platform's own.
        elif step.record.get("action_type") not in LABEL_OF and (
            action := read_custom_action(self._index, step.record)
        ):
            calls.call_custom_action(node, action)
        elif kind == "script" and step.record.table == ACTION_STEPS:
            calls.run_script_step(node)
        elif kind == "makeadecision":
            decisions.make_decision(node)
        elif kind == "decision" and node.place.deciding:
            decisions.take_decision(node, node.place.deciding)
        elif kind in LOGIC:
            LOGIC[kind](node)
        elif kind in ACTIONS:
            lower_action(node)
        else:
            raise Unmodelled("is not modelled")
