"""A flow's steps, with its subflows inlined, as a tree of code."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.actions import ACTIONS, PASSIVE_ACTIONS, Action, Unmodelled
from knockon.frontend.automation.flows.pills import Outputs, Pills, Row, Rows, Scalar, Value, offering
from knockon.frontend.automation.flows.records import SUBFLOW, Flow, FlowStep
from knockon.frontend.automation.index import RecordIndex, StepTally
from knockon.frontend.automation.javascript import Lines, at
from knockon.frontend.automation.runs import step_key
from knockon.runtime.limits import SIZE_WITH_SUBFLOWS, SUBFLOW_DEPTH

_TESTS = ("if", "elseif")


@dataclass(slots=True)
class Node:
    action: Action
    # The position in the whole flow, counted before the children.
    number: int
    in_loop: bool
    children: Sequence["Node"] = ()
    closing: Lines = field(default_factory=list)
    # Continues the If before it.
    is_else: bool = False
    # What stands around the rest of the children when a run resumes among them.
    reopening: str = "{"
    reclosing: str = "}"
    # For a loop that then goes round again, the test for that.
    repeats: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def own_lines(self) -> Lines:
        action = self.action
        waiting = action.wait.gate + at(action.wait.span, action.passes, action.wait.subject) if action.wait else []
        if any(each.action.wait for child in self.children for each in child.walk()):
            waiting += at(action.step.span, self.reclosing)
        return action.lines + waiting + action.ending + self.closing


@dataclass(frozen=True, slots=True)
class _Call:
    """The flow itself, or one inlined call of a subflow."""

    pills: Pills
    flows: tuple[str, ...]
    key: str = ""
    variable: str = "$flow"

    def slot(self, kind: str, name: str) -> str:
        safe = name.lower() if js.is_name(name) else hashlib.sha256(name.encode()).hexdigest()[:8]
        return f"{self.variable}_{kind}_{safe}"


class FlowTree:
    def __init__(self, flows: Mapping[str, Flow], index: RecordIndex, tally: StepTally) -> None:
        self._flows, self._index, self._tally = flows, index, tally
        self._count = 0
        # The table of each record variable.
        self.tables: dict[str, str] = {}
        self.inlined: set[str] = set()

    def build(self, flow: Flow, trigger: Outputs) -> list[Node]:
        call = _Call(Pills(self._index, {"trigger": trigger}), (flow.record.sys_id,))
        return self._body(flow, call, in_loop=False)

    def _body(self, flow: Flow, call: _Call, *, in_loop: bool) -> list[Node]:
        call.pills.sources["flow_variable"] = lambda name: Scalar(call.slot("variable", name))
        return self._nodes(flow.steps, call, in_loop, can_leave=False)

    def _nodes(self, steps: Sequence[FlowStep], call: _Call, in_loop: bool, *, can_leave: bool) -> list[Node]:
        nodes: list[Node] = []
        for step in steps:
            self._count += 1
            key = step_key(call.key, step.record.sys_id)
            node = Node(Action(step, key, f"$step{self._count}", call.pills, self.tables), self._count, in_loop)
            follows_if = bool(nodes) and nodes[-1].action.step.kind in _TESTS
            try:
                self._lower(node, call, follows_if=follows_if, can_leave=can_leave)
            except Unmodelled as reason:
                unknown = js.gap(f"has a step {step.label!r} that {reason}")
                is_block = bool(step.children) or step.kind in _TESTS
                node.action.lines = at(step.span, f"if ({unknown}) {{" if is_block else f"{unknown};")
                if is_block:
                    self._enclose(node, call, can_leave=can_leave)
            self._publish(node, call, node.action.outputs)
            self._tally.note(step.record.sys_id, not js.has_gap(node.own_lines))
            nodes.append(node)
        return nodes

    @staticmethod
    def _publish(node: Node, call: _Call, outputs: Outputs) -> None:
        record = node.action.step.record
        call.pills.sources |= {record.get("ui_id"): outputs, f"_{record.get('order')}": outputs}

    def _enclose(self, node: Node, call: _Call, *, can_leave: bool, loops: bool = False) -> None:
        step = node.action.step
        node.children = self._nodes(step.children, call, node.in_loop or loops, can_leave=can_leave or loops)
        node.closing = at(step.span, "}")
        if loops:
            node.reopening, node.reclosing = "do {", "} while (false);"

    def _lower(self, node: Node, call: _Call, *, follows_if: bool, can_leave: bool) -> None:
        action, step = node.action, node.action.step
        if step.fault:
            raise Unmodelled(step.fault)
        match step.kind:
            case "if" | "elseif" | "else":
                if step.kind != "if" and not follows_if:
                    raise Unmodelled("follows no If")
                node.is_else = step.kind != "if"
                test = "" if step.kind == "else" else f"if ({call.pills.test(step.get('condition'))}) "
                action.emit(f"{'else ' * node.is_else}{test}{{")
                self._enclose(node, call, can_leave=can_leave)
            case "foreach":
                self._for_each(node, call)
            case "dothefollowinguntil" | "dothefollowing" | "dountil":
                action.emit("do {")
                self._enclose(node, call, can_leave=True, loops=True)
                node.repeats = f"!{call.pills.test(step.get('condition'))}"
                node.closing = at(step.span, f"}} while ({node.repeats});")
            case "exitloop" | "skipiteration" if can_leave:
                action.emit("break;" if step.kind == "exitloop" else "continue;")
            case "end" | "endflow":
                action.emit(f"break {call.variable}_call;" if call.key else "return;")
            case "setflowvariables" | "assignsubflowoutputs":
                kind = "variable" if step.kind == "setflowvariables" else "output"
                for name in dict.fromkeys([*step.inputs, *step.scripts]):
                    value = action.value(name, step.inputs.get(name, ""))
                    # A pill's element would follow its record as that changes.
                    action.emit(f"{call.slot(kind, name)} = String({value});")
            case _ if step.kind == SUBFLOW:
                self._subflow(node, call)
            case _ if step.kind in ACTIONS:
                if step.has_unnamed_input and step.kind not in PASSIVE_ACTIONS:
                    action.emit(js.gap(f"has a step {step.label!r} with an input that the export does not name") + ";")
                ACTIONS[step.kind](action)
            case _:
                raise Unmodelled("is not modelled")

    def _for_each(self, node: Node, call: _Call) -> None:
        action, item = node.action, node.action.variable
        items = call.pills.value(action.step.get("items"))
        current: Value
        if isinstance(items, Rows):
            self.tables[item], current = items.table, Row(item)
            action.emit(*items.find(item), f"while ({item}.next()) {{")
        else:
            current = Scalar(f"{item}_item")
            action.emit(
                f'var {item}_list = gs.nil({items.code}) ? [] : String({items.code}).split(",");',
                f"for (var {item}_at = 0; {item}_at < {item}_list.length; {item}_at++) {{",
                f"{item}_item = {item}_list[{item}_at];",
            )
        self._publish(node, call, offering(item=current))
        self._enclose(node, call, can_leave=True, loops=True)
        node.reclosing += js.gap("waits inside For Each, and the items after that wait are not followed") + ";"

    def _subflow(self, node: Node, caller: _Call) -> None:
        action, step = node.action, node.action.step
        subflow = self._called(step.record.get("subflow"))
        if subflow is None or not subflow.steps:
            raise Unmodelled("calls a subflow whose steps are not in the export")
        if subflow.record.sys_id in caller.flows:
            raise Unmodelled("calls a subflow which calls itself")
        for reached, limit in ((self._count, SIZE_WITH_SUBFLOWS), (len(caller.flows), SUBFLOW_DEPTH)):
            if reached > limit.most:
                raise Unmodelled(f"calls a subflow that was not followed: {limit.refusal}")
        self.inlined.add(subflow.record.sys_id)
        inputs = {name: caller.pills.value(text) for name, text in step.inputs.items()}
        for name in step.scripts:
            inputs[name] = Scalar(js.gap(f"computes the subflow's input {name} with a script"))
        pills = Pills(self._index, {"subflow": lambda name: inputs.get(name, Scalar('""'))})
        call = _Call(pills, (*caller.flows, subflow.record.sys_id), action.key, action.variable)
        node.children = self._body(subflow, call, in_loop=node.in_loop)
        runs_apart = not step.record.flag("wait_for_completion", step.flag("wait_for_completion", default=True))
        if runs_apart and any(each.action.wait for each in node.walk()):
            action.emit(js.gap("goes on while a subflow waits, which is not modelled") + ";")
        node.reopening = f"{call.variable}_call: {{"
        action.emit(node.reopening)
        node.closing = at(step.span, "}")
        action.outputs = lambda name: Scalar(call.slot("output", name))

    def _called(self, name: str) -> Flow | None:
        """A call names the subflow, one of its snapshots, or in Fluent its name."""
        snapshot = self._index.get("sys_hub_flow_snapshot", name)
        owners = (
            record
            for column in ("master_snapshot", "latest_snapshot", "name")
            for record in self._index.where("sys_hub_flow", column, name)
        )
        owner = snapshot.get("parent_flow") if snapshot else next((record.sys_id for record in owners), "")
        return self._flows.get(name) or self._flows.get(owner)
