"""Subflows and custom actions, which are inlined where they are called."""

import re
from collections.abc import Mapping
from dataclasses import replace

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.nodes import Call, Node, Place, Unmodelled
from knockon.frontend.automation.flows.pills import Outputs, Pills, Scalar, Value
from knockon.frontend.automation.flows.records import Flow, FlowStep
from knockon.frontend.automation.flows.variables import Declarations, Slots
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.javascript import quote
from knockon.ir.source import Script
from knockon.runtime.limits import SIZE_WITH_SUBFLOWS, SUBFLOW_DEPTH


def slots_of(index: RecordIndex, flow: Flow, variable: str) -> tuple[Slots, Slots]:
    """A flow's variables and its outputs."""
    variables, outputs = (
        Slots(f"{variable}_{kind}", Declarations(index, f"sys_hub_flow_{kind}", flow.owners))
        for kind in ("variable", "output")
    )
    return variables, outputs


def _inputs(node: Node, declared: Declarations) -> Outputs:
    """What the called steps see of this step's inputs."""
    slots, step = Slots(f"{node.variable}_input", declared), node.step
    given: dict[str, Value] = {}
    for name in dict.fromkeys([*step.inputs, *step.scripts]):
        if name in step.scripts:
            node.emit(*slots.store(name, node.value(name, ""), is_scripted=True))
            given[name.lower()] = slots.read(name)
        elif step.inputs[name]:
            given[name.lower()] = declared.get(name).given(node.pills.value(step.inputs[name]))
    return lambda name: given.get(name.lower()) or declared.get(name).given(Scalar(quote(declared.get(name).default)))


def _enter(node: Node, flow: Flow, sources: Mapping[str, Outputs]) -> Call:
    caller, index = node.place.call, node.pills.index
    variables, outputs = slots_of(index, flow, node.variable)
    pills = Pills(index, node.tables, {**sources, "flow_variable": variables.read})
    chain = (*caller.chain, flow.record.sys_id)
    return Call(caller.build, flow, pills, caller.permissions, variables, outputs, chain, node.key, node.variable)


def _check_limits(node: Node, what: str) -> None:
    caller = node.place.call
    for reached, limit in ((caller.build.size, SIZE_WITH_SUBFLOWS), (len(caller.chain), SUBFLOW_DEPTH)):
        if reached > limit.most:
            raise Unmodelled(f"calls {what} that was not followed: {limit.refusal}")


def call_subflow(node: Node) -> None:
    step, outer, index = node.step, node.place, node.pills.index
    subflow = _called(index, outer.call.build.flows, step.record.get("subflow"))
    if subflow is None or not subflow.steps:
        raise Unmodelled("calls a subflow whose steps are not in the export")
    if subflow.record.sys_id in outer.call.chain:
        raise Unmodelled("calls a subflow which calls itself")
    _check_limits(node, "a subflow")
    outer.call.build.inlined.add(subflow.record.sys_id)
    call = _enter(node, subflow, {"subflow": _inputs(node, Declarations(index, "sys_hub_flow_input", subflow.owners))})
    call = replace(call, permissions=call.permissions.within(subflow))
    if any("{{" in text for text in (step.record.get("wait_for_completion"), step.get("wait_for_completion"))):
        node.admit("takes from a data pill whether to wait for its subflow")
    leave = f"break {node.variable}_call;"
    # The caller does not wait for a detached subflow, nor share its failure.
    node.is_detached = not step.record.flag("wait_for_completion", step.flag("wait_for_completion", default=True))
    fail, pause = (leave, leave) if node.is_detached else (outer.fail, outer.pause)
    caller = outer.call.permissions
    entering, returning = call.permissions.switch_from(caller), caller.switch_from(call.permissions)
    if returning:
        fail, pause = (each if each == "return;" else f"{{ {returning} {each} }}" for each in (fail, pause))
    node.reopening, node.reclosing = f"{node.variable}_call: {{ {entering}".strip(), f"}} {returning}".strip()
    first_values = (
        line for slots in (call.variables, call.outputs) for line in slots.first_values(is_reused=outer.in_loop)
    )
    node.emit(*first_values, node.reopening)
    node.enclose(Place(call, outer.in_loop, False, fail, leave, pause), subflow.steps)
    node.closing = js.at(step.span, node.reclosing)
    node.outputs = call.outputs.read


def _called(index: RecordIndex, flows: Mapping[str, Flow], name: str) -> Flow | None:
    """A call names the subflow, one of its snapshots, or in Fluent its name."""
    snapshot = index.get("sys_hub_flow_snapshot", name)
    columns = ("master_snapshot", "latest_snapshot", "name")
    owners = (record.sys_id for column in columns for record in index.where("sys_hub_flow", column, name))
    return flows.get(name) or flows.get(snapshot.get("parent_flow") if snapshot else next(owners, ""))


def call_custom_action(node: Node, action: Flow) -> None:
    index, owners = node.pills.index, action.owners
    _check_limits(node, "an action")
    call = _enter(node, action, {"action": _inputs(node, Declarations(index, "sys_hub_action_input", owners))})
    evaluations = index.where("sys_hub_action_status_metadata", "action_type_id", owners[0])
    if any(index.where("sys_hub_status_condition", "action_status_metadata_id", each.sys_id) for each in evaluations):
        node.admit("has error conditions of its own, which are not modelled")
    node.emit("{")
    node.enclose(replace(node.place, call=call, can_leave=False), action.steps)
    declared = Declarations(index, "sys_hub_action_output", owners)
    written = {
        entry.get("element"): each.get("value")
        for each in index.where("sys_variable_value", "document_key", owners[0])
        if (entry := index.get("sys_hub_action_output", each.get("variable")))
    }
    mapped = {each.get("field"): each.get("value") for each in index.where("sys_element_mapping", "id", owners[0])}
    texts = written | {name: text for name, text in mapped.items() if text}
    node.outputs = lambda name: declared.get(name).given(call.pills.value(texts[name])) if name in texts else None


def run_script_step(node: Node) -> None:
    """A custom action's script, which sees `inputs` and fills `outputs`."""
    step, index, owner = node.step, node.pills.index, [node.step.record.sys_id]
    if "mid" in step.get("required_run_time").lower():
        raise Unmodelled("runs its script on a MID Server")
    script = _script_of(index, step)

    def names(kind: str, declared: Declarations) -> list[str]:
        used = re.findall(rf"\b{kind}\.(\w+)", script.text, re.ASCII)
        return [each.name for each in declared.by_name.values()] or list(dict.fromkeys(used))

    def given(name: str) -> str:
        return node.value(name, "") if name in step.scripts else node.pills.for_script(node.pills.value(step.get(name)))

    outputs = Slots(f"{node.variable}_output", Declarations(index, "sys_hub_step_ext_output", owner))
    taken, filled = (
        names("inputs", Declarations(index, "sys_hub_step_ext_input", owner)),
        names("outputs", outputs.declared),
    )
    members = ", ".join(f"{quote(name)}: {given(name)}" for name in taken)
    empty = ", ".join(f"{quote(name)}: undefined" for name in filled)
    node.emit(f"var $inputs = {{{members}}}, $outputs = {{{empty}}};")
    node.run_script(js.call_script(script, inputs="$inputs", outputs="$outputs"))
    for name in filled:
        node.emit(*outputs.store(name, f"$outputs[{quote(name)}]", is_scripted=True))
    node.outputs = lambda name: outputs.read(name) if name in filled else None


def _script_of(index: RecordIndex, step: FlowStep) -> Script:
    """At its own lines in the export, where a row holds it."""
    text, record = step.get("script"), step.record
    if not text:
        raise Unmodelled("has no script in the export")
    rows = (
        row
        for row in index.where("sys_variable_value", "document_key", record.sys_id)
        if row.get("value").strip() == text
    )
    return next((row.script("value") for row in rows), None) or Script(
        text, record.path, record.line, keeps_lines=False
    )
