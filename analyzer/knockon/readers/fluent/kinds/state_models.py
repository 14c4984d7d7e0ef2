"""State models, with their states, transitions and conditions. They came with SDK 4.12, and follow its manual."""

from dataclasses import replace

from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Unknown, Value
from knockon.servicenow.values import is_sys_id

MODEL = Layout(
    "sttrm_model",
    "name description record_preset",
    defaults={"active": "true", "state_field": "state"},
    passive="advanced_security read_roles write_roles available_for writable_for not_available_for available_in_ui "
    "template_proposal_access template_approval_users template_approval_groups default_model task_type color "
    "itil_change_process",
)
# The tables that have a kind of model of their own.
_MODEL_TABLES = {"change_request": "chg_model", "problem": "prb_model", "problem_task": "prb_task_model"}
_STATE = Layout(
    "sttrm_state",
    renamed={"state_label": "label", "state_value": "value", "initial_state": "initial"},
    passive="sequence attributes",
)
_TRANSITION = Layout("sttrm_state_transition", defaults={"automatic": "false"})
_CONDITION = Layout(
    "sttrm_transition_condition",
    "name description condition condition_script",
    defaults={"active": "true", "order": "100"},
)
_FIELD = Layout("sttrm_transition_condition_field", "name")


def state_model(output: Output, options: Options) -> Declared:
    table = options.word("table")
    layout = replace(MODEL, table=_MODEL_TABLES.get(table, MODEL.table))
    model = output.declare(layout, options, {"table_name": table})
    states = {
        key: output.declare(_STATE, options.nested(f"state {key}", given), {MODEL.table: model}, (model.sys_id, key))
        for key, given in options.members("states").items()
    }
    for position, transition in enumerate(options.parts("transitions")):
        start, end = transition.word("from"), transition.word("to")
        missing: Value = Unknown("it is not among the model's states", transition.span)
        ends: Fields = {"from_state": states.get(start, missing), "to_state": states.get(end, missing)}
        key = (model.sys_id, str(position))
        declared = output.declare(_TRANSITION, transition, {"name": f"{start} to {end}", **ends}, key)
        for number, condition in enumerate(transition.parts("conditions")):
            _condition(output, condition, declared, (*key, str(number)))
    return model


def _condition(output: Output, condition: Options, transition: Declared, key: tuple[str, ...]) -> None:
    fields: Fields = {_TRANSITION.table: transition}
    if kind := condition.word("condition_type"):
        fields["condition_type"] = kind if is_sys_id(kind) else Declared(output.sys_id(None, "requires", kind), kind)
    declared = output.declare(_CONDITION, condition, fields, key)
    for position, field in enumerate(condition.parts("fields")):
        output.declare(_FIELD, field, {"transition_condition": declared}, (*key, str(position)))
