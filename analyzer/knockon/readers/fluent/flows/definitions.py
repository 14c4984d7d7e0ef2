"""A flow, a subflow or a custom action as a whole: its settings, its variables and its trigger."""

import json

from knockon.readers.fluent.evaluation import Call, Evaluator
from knockon.readers.fluent.flows.action_steps import STEPS, ActionBody
from knockon.readers.fluent.flows.bodies import Body, members_of
from knockon.readers.fluent.flows.inputs import entries
from knockon.readers.fluent.flows.steps import ACTIONS, LOGIC, STAGES, SUBFLOWS, FlowBody
from knockon.readers.fluent.flows.variables import add_variables
from knockon.readers.fluent.kinds.tables import MADE_BY
from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Object, Pill, Symbol, Unknown, name_of, snake_case

FLOW_KINDS = ("Flow", "Subflow", "Action")

_PASSIVE = "internal_name annotation category access master_snapshot latest_snapshot"
# The SDK builds a draft, and activates it as it installs it.
_FLOW = Layout(
    "sys_hub_flow",
    "name description run_with_roles",
    defaults={"active": "true", "run_as": "user"},
    passive=f"{_PASSIVE} flow_priority allow_high_security_roles",
)
_ACTION = Layout("sys_hub_action_type_definition", "name description", defaults={"active": "true"}, passive=_PASSIVE)
_STAGE = Layout("sys_hub_flow_stage", "label value", passive=f"duration always_show states {MADE_BY}")
_TRIGGERS = "sys_hub_trigger_instance_v2"
# Where the platform's name for a trigger is not Fluent's in snake case.
_TRIGGER_TYPES = {
    "created": "record_create",
    "updated": "record_update",
    "createdOrUpdated": "record_create_or_update",
    "inboundEmail": "email",
}
# What the data pills of each member of the body's parameter begin with.
_FLOW_PILLS = {"trigger": "trigger", "inputs": "subflow", "flowVariables": "flow_variable", "stages": STAGES}
_ACTION_PILLS = {"inputs": "action"}


def read_flow(call: Call, options: Options, output: Output, evaluator: Evaluator, bodies: list[Body]) -> Declared:
    """While its steps are read, the last of `bodies` takes them."""
    kind = call.path[-1]

    def walk(body: Body, pills: dict[str, str]) -> None:
        parameter = Object({name: Pill((root,)) for name, root in {**pills, "outputs": "outputs"}.items()}, call.span)
        bodies.append(body)
        body.walk(call.argument(2 if kind == "Flow" else 1), parameter, call.span)
        bodies.pop()

    key = ("flow", name_of(options.get("name")))
    if kind == "Action":
        declared = output.declare(_ACTION, options, key=("action", key[1]))
        output.delete_where(STEPS, {"action": declared.sys_id}, call.span)
        _variables(output, options, declared, inputs="sys_hub_action_input", outputs="sys_hub_action_output")
        walk(ActionBody(declared.sys_id, output, evaluator), _ACTION_PILLS)
        return declared
    declared = output.declare(_FLOW, options, {"type": kind.lower()}, key)
    # An earlier path may hold the installed flow, whose parts have other sys_ids.
    for table in (_TRIGGERS, ACTIONS, LOGIC, SUBFLOWS, _STAGE.table):
        output.delete_where(table, {"flow": declared.sys_id}, call.span)
    tables = {"inputs": "sys_hub_flow_input", "outputs": "sys_hub_flow_output"}
    _variables(output, options, declared, **tables, flow_variables="sys_hub_flow_variable")
    if kind == "Flow" and call.argument(1) is not None:
        _trigger(output, call, declared.sys_id)
    walk(body := FlowBody(declared.sys_id, output, evaluator), _FLOW_PILLS)
    body.add_records()
    for name, stage in options.members("stages").items():
        fields: Fields = {"flow": declared.sys_id, "component_indexes": ",".join(body.stages.get(name, ()))}
        output.declare(_STAGE, options.nested(f"stage {name}", stage), fields, key=(declared.sys_id, "stage", name))
    return declared


def _variables(output: Output, options: Options, owner: Declared, **tables: str) -> None:
    for option, table in tables.items():
        add_variables(output, table, owner.sys_id, options.members(option), options.span)


def _trigger(output: Output, call: Call, flow: str) -> None:
    # `wfa.trigger(kind, {$id}, inputs)` evaluates to its arguments.
    match call.argument(1):
        case [Symbol([*_, name]), _, *given] if (inputs := members_of(given[0] if given else None)) is not None:
            kind = _TRIGGER_TYPES.get(name, snake_case(name))
            fields = {"flow": flow, "trigger_type": kind, "trigger_inputs": json.dumps(entries(inputs))}
            output.add(_TRIGGERS, output.sys_id(None, flow, "trigger"), fields, call.span)
            for setting, value in inputs.items():
                if isinstance(value, Unknown) and kind.startswith("record"):
                    output.gap(f"the {setting} of this flow's trigger could not be read: {value.reason}", value.span)
        case _:
            output.gap("the trigger of this flow could not be read", call.span)
