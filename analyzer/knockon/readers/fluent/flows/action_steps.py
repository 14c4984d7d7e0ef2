"""The steps of a custom action. Each input is a row of its own."""

import json
from collections.abc import Mapping

from knockon.ir.source import Span
from knockon.readers.fluent.evaluation import Call
from knockon.readers.fluent.flows.bodies import UNREADABLE, Body, kind_named, members_of
from knockon.readers.fluent.flows.inputs import scripts_of, text
from knockon.readers.fluent.flows.variables import add_variables
from knockon.readers.fluent.options import Fields
from knockon.readers.fluent.values import Pill, Text, Unknown, Value, items_of, name_of, options_of, text_of

STEPS = "sys_hub_step_instance"


class ActionBody(Body):
    def unreadable(self, span: Span) -> Value:
        return Pill((f"step[{self._add({'step_type': UNREADABLE}, span)}]",))

    def step(self, call: Call) -> Value:
        match call.path[1:]:
            case ("actionStep",):
                return self._action_step(call)
            case ("assignActionOutputs",) if (outputs := members_of(call.argument(1))) is not None:
                for name, value in outputs.items():
                    fields = {"id": self._owner, "field": name, "value": text(value)}
                    self._add_part("sys_element_mapping", self._owner, name, fields, call.span)
                return None
            case ("errorEvaluation",):
                self._error_conditions(call)
                return None
        return Unknown(f"{'.'.join(call.path)} is not modelled", call.span)

    def _action_step(self, call: Call) -> Value:
        kind, inputs, span = kind_named(call.argument(0)), members_of(call.argument(2)), call.span
        if inputs is None or not (isinstance(kind, str) or text_of(kind)):
            return self.unreadable(span)
        taken, given = (members_of(inputs.pop(name, None)) for name in ("inputVariables", "outputVariables"))
        if taken is None or given is None:
            return self.unreadable(span)
        goes_on = name_of(inputs.pop("errorHandlingType", None)) == "dont_stop_the_action"
        sys_id = self._add({"step_type": kind, "error_handling_type": "2" if goes_on else "1"}, span)
        add_variables(self._output, "sys_hub_step_ext_input", sys_id, taken, span)
        add_variables(self._output, "sys_hub_step_ext_output", sys_id, given, span)
        inputs |= {name: options_of(variable).get("value", variable) for name, variable in taken.items()}
        for name, value in inputs.items():
            # As it is, a script keeps its place in its file.
            written = value if isinstance(value, Text) else text(value)
            fields: Fields = {"document_key": sys_id, "variable": name, "value": written}
            self._add_part("sys_variable_value", sys_id, name, fields, span)
            if scripts := scripts_of(name, value):
                fields = {"instance": sys_id, "script": json.dumps(scripts)}
                self._add_part("sys_hub_input_scripts", sys_id, name, fields, span)
        return Pill((f"step[{sys_id}]",))

    def _error_conditions(self, call: Call) -> None:
        owner: Fields = {"action_type_id": self._owner}
        status = self._add_part("sys_hub_action_status_metadata", self._owner, "", owner, call.span)
        for position, entry in enumerate(items_of(call.argument(0))):
            fields = {"action_status_metadata_id": status, "condition": text(options_of(entry).get("condition"))}
            self._add_part("sys_hub_status_condition", status, str(position), fields, call.span)

    def _add(self, fields: Fields, span: Span) -> str:
        sys_id = self._next_step()
        self._output.add(
            STEPS, sys_id, {**fields, "action": self._owner, "order": str(self._count), "cid": sys_id}, span
        )
        return sys_id

    def _add_part(self, table: str, owner: str, name: str, fields: Mapping[str, Value | str], span: Span) -> str:
        return self._output.add(table, self._output.sys_id(None, owner, table, name), fields, span).sys_id
