"""The SDK's functions that give a value, and declare no record."""

import re
from dataclasses import replace

from knockon.readers.fluent.evaluation import Call
from knockon.readers.fluent.flows import inputs
from knockon.readers.fluent.kinds.tables import MADE_BY
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import (
    Declared,
    Object,
    Unknown,
    Value,
    name_of,
    options_of,
    placed,
    snake_case,
    text_of,
)

_TYPED = re.compile(r"(\w+?)(?:Column|Variable)|(FlowObject|FlowArray|FlowStage)")


def helper_value(call: Call, output: Output) -> Value:
    """None if it is no such function."""
    match call.path:
        case ("wfa", "dataPill") | ("FieldList",):
            return call.argument(0)
        case ("wfa", "trigger"):
            return call.arguments
        case ("wfa", "approvalRules"):
            return inputs.approval_rules(call)
        case ("wfa", "approvalDueDate"):
            return inputs.due_date(call)
        case ("wfa", "inlineScript"):
            return inputs.inline_script(call)
        case ("TemplateValue",):
            return inputs.template_value(call)
        case ("Time",) if text_of(call.argument(1)) != "UTC":
            return Unknown("the SDK converts this time from a zone as it is on the day of the build", call.span)
        case ("Duration" | "Time",):
            return inputs.duration(call.argument(0), call.span)
        case ("Now", "ref"):
            return _reference(call, output)
        case ("Now", "attach"):
            return Declared(output.sys_id(None, "attachment", name_of(call.argument(0))))
        case (name,) if typed := _TYPED.fullmatch(name):
            given = call.argument(0) or Object({}, call.span)
            made_by = placed(snake_case(typed[1] or typed[2]), call.span)
            return replace(given, members={**given.members, MADE_BY: made_by}) if isinstance(given, Object) else given
    return None


def _reference(call: Call, output: Output) -> Declared:
    """By sys_id, by `Now.ID` key, or by the fields that tell the record apart."""
    table, target = name_of(call.argument(0)), call.argument(1)
    keys = options_of(call.arguments[-1] if call.arguments else None)
    return Declared(output.sys_id(target, table, *map(name_of, keys.values())), name_of(keys.get("name")))
