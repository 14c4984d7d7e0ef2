"""The typed variables, inputs and outputs of a flow, an action or a step. They are declared as columns are."""

from collections.abc import Mapping

from knockon.ir.source import Span
from knockon.readers.fluent.kinds.tables import type_of
from knockon.readers.fluent.options import Fields, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Object, Value

_STRUCTURES = {"flow_object": "object", "flow_array": "array"}


def add_variables(output: Output, table: str, owner: str, declared: Mapping[str, Value], span: Span) -> None:
    for name, given in declared.items():
        if not isinstance(given, Object):
            output.gap(f"the type of {name} could not be read", span)
            continue
        column = Options(given)
        kind = type_of(column) or "string"
        fields: Fields = {
            "model": owner,
            "element": name,
            "internal_type": _STRUCTURES.get(kind, kind),
            "reference": column.names("reference_table"),
            "default_value": None if kind in _STRUCTURES else column.get("default"),
        }
        output.add(table, output.sys_id(None, owner, table, name), fields, given.span)
