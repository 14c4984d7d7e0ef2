"""The steps of a flow or a subflow."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from knockon.ir.source import Span
from knockon.readers.fluent.evaluation import Call, Evaluator
from knockon.readers.fluent.flows.bodies import UNREADABLE, Body, kind_named, members_of
from knockon.readers.fluent.flows.inputs import entries
from knockon.readers.fluent.options import Fields
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Object, Pill, Unknown, Value, name_of, options_of, text_of

ACTIONS = "sys_hub_action_instance_v2"
LOGIC = "sys_hub_flow_logic_instance_v2"
SUBFLOWS = "sys_hub_sub_flow_instance_v2"
# What the data pill of a stage begins with.
STAGES = "stages"

# What the SDK fills in where that differs from an input left empty.
_DEFAULTS: Mapping[str, dict[str, Value]] = {"lookUpRecords": {"max_results": 1000.0}}
# These say only what a step is called.
_NAMING = ("$id", "annotation", "label", "uuid")
_TIMER_INPUTS = {
    "durationType": "duration_type",
    "duration": "timer_duration",
    "schedule": "timer_schedule",
    "relativeOperator": "timer_relative_duration_operator",
    "relativeDatetime": "timer_relative_duration_datetime",
    "percentage": "timer_percentage",
    "percentageDatetime": "percentage_timer_input_datetime",
}


@dataclass
class _Step:
    table: str
    sys_id: str
    # What data pills and the steps inside it know it by.
    ui_id: str
    fields: Fields
    inputs: dict[str, Value]
    span: Span


class FlowBody(Body):
    def __init__(self, owner: str, output: Output, evaluator: Evaluator) -> None:
        super().__init__(owner, output, evaluator)
        self._steps: list[_Step] = []
        self._enclosing: list[_Step] = []
        # For each stage, how many steps come before each place where it begins.
        self.stages: dict[str, list[str]] = {}

    def add_records(self) -> None:
        for step in self._steps:
            column = "subflow_inputs" if step.table == SUBFLOWS else "values"
            fields = {**step.fields, column: json.dumps(entries(step.inputs))}
            self._output.add(step.table, step.sys_id, fields, step.span)

    def unreadable(self, span: Span) -> Value:
        return Pill((self._add(ACTIONS, {"action_type": UNREADABLE}, {}, None, span).ui_id,))

    def step(self, call: Call) -> Value:
        match call.path[1:], call.argument(0):
            case ("action" | "subflow",), _:
                return self._call(call)
            case ("stage",), Pill((root, name)) if root == STAGES:
                self.stages.setdefault(name, []).append(str(self._count))
                return None
            case ("flowLogic", "until"), given if self._is_in("doTheFollowing"):
                self._enclosing[-1].inputs["condition"] = options_of(given).get("condition", given)
                return None
            case ("flowLogic", kind), _:
                return self._logic(kind, call)
        return Unknown(f"{'.'.join(call.path)} is not modelled", call.span)

    def _is_in(self, kind: str) -> bool:
        return bool(self._enclosing) and self._enclosing[-1].fields["logic_definition"] == kind

    def _call(self, call: Call) -> Value:
        called, inputs = kind_named(call.argument(0)), members_of(call.argument(2))
        if inputs is None or not (isinstance(called, str) or text_of(called)):
            return self.unreadable(call.span)
        fields: Fields = {}
        if call.path[1] == "action":
            table, fields["action_type"] = ACTIONS, called
            inputs = _DEFAULTS.get(called, {}) | inputs if isinstance(called, str) else inputs
        else:
            table, fields = SUBFLOWS, {"subflow": called, "wait_for_completion": inputs.pop("waitForCompletion", True)}
        return Pill((self._add(table, fields, inputs, call.argument(1), call.span).ui_id,))

    def _logic(self, kind: str, call: Call) -> Value:
        settings, *rest = call.arguments[kind == "forEach" :] or [None]
        inputs = members_of(settings)
        if inputs is not None:
            inputs = {_TIMER_INPUTS.get(name, name): value for name, value in inputs.items() if name not in _NAMING}
        if kind == "forEach":
            inputs = {"items": call.argument(0)}
        elif kind == "doTheFollowing":
            inputs = {"condition": Unknown("it has no until", call.span)}
        elif kind.endswith(("Variables", "Outputs")):
            inputs, rest = members_of(call.argument(2)), []
        if inputs is None:
            return self.unreadable(call.span)
        if kind == "tryCatch":
            return self._try(settings, rest[0] if rest else None, call.span)
        with self._block(kind, inputs, settings, call.span) as step:
            for body in rest:
                if kind == "doInParallel":
                    with self._block("parallelBranch", {}, None, call.span):
                        self.walk(body, None, call.span)
                else:
                    self.walk(body, Pill((step.ui_id, "item")), call.span)
        return Pill((step.ui_id,))

    def _try(self, settings: Value, handlers: Value, span: Span) -> Value:
        """Catch is a step of its own, beside Try."""
        if not isinstance(handlers, Object) or handlers.members.keys() - {"try", "catch"}:
            return self.unreadable(span)
        with self._block("try", {}, settings, span) as attempt:
            self.walk(handlers.members.get("try"), None, span)
        with self._block("catch", {}, None, span) as rescue:
            rescue.fields["connected_to"] = attempt.ui_id
            self.walk(handlers.members.get("catch"), None, span)
        return Pill((attempt.ui_id,))

    @contextmanager
    def _block(self, kind: str, inputs: dict[str, Value], settings: Value, span: Span) -> Iterator[_Step]:
        self._enclosing.append(self._add(LOGIC, {"logic_definition": kind}, inputs, settings, span))
        yield self._enclosing[-1]
        self._enclosing.pop()

    def _add(self, table: str, fields: Fields, inputs: dict[str, Value], settings: Value, span: Span) -> _Step:
        sys_id = self._next_step()
        ui_id = name_of(options_of(settings).get("uuid")) or sys_id
        parent = self._enclosing[-1].ui_id if self._enclosing else ""
        place = {"flow": self._owner, "order": str(self._count), "ui_id": ui_id, "parent_ui_id": parent}
        self._steps.append(_Step(table, sys_id, ui_id, {**fields, **place}, inputs, span))
        return self._steps[-1]
