"""The records behind each kind of Fluent declaration, other than flows."""

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from knockon.ir.source import Span
from knockon.readers.fluent.evaluation import UNKNOWN_MEMBERS
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.server_scripts import SCRIPT_DECLARATIONS
from knockon.readers.fluent.values import (
    Declared,
    Object,
    Unknown,
    Value,
    items_of,
    name_of,
    options_of,
    placed,
    snake_case,
    text_of,
)
from knockon.servicenow.column_types import SUGGESTION

Options: TypeAlias = dict[str, Value]
Fields: TypeAlias = Mapping[str, Value | str]

_ENTRY_POINT = re.compile(r"\bon(?:Before|After|Async|Display)\s*\(")
# Where a column's kind is not its dictionary type in snake case.
_COLUMN_TYPES = {
    "date": "glide_date",
    "date_time": "glide_date_time",
    "basic_date_time": "glide_date_time",
    "calendar_date_time": "glide_date_time",
    "schedule_date_time": "glide_date_time",
    "other_date": "glide_date",
    "duration": "glide_duration",
    "time": "glide_time",
    "list": "glide_list",
    "guid": "GUID",
}


def column(kind: str, options: Object) -> Object:
    """What a call such as `DateColumn({...})` gives: its options, with its dictionary type."""
    name = snake_case(kind.removesuffix("Column"))
    return Object({"column_type": placed(_COLUMN_TYPES.get(name, name), options.span), **options.members}, options.span)


def _add(output: Output, table: str, options: Options, span: Span, fields: Fields, **hints: str) -> Declared:
    """A record of the options that are fields as they stand, and of `fields`."""
    sys_id = output.sys_id(options.get("$id"), table, name_of(options.get("name")) or f"{span.line} {span.excerpt}")
    plain = {key: value for key, value in options.items() if key[:1] != "$" and not isinstance(value, Object)}
    return output.add(table, sys_id, {**plain, **fields}, span, **hints)


def _named(value: Value) -> Value | str:
    """Tables or roles by name, whether they are given as text or as declarations."""
    unknown = next((item for item in items_of(value) if text_of(item) is None), None)
    return unknown or ",".join(map(name_of, items_of(value)))


def _business_rule(output: Output, options: Options, span: Span) -> Declared:
    fields: dict[str, Value | str] = {
        "collection": _named(options.pop("table", None)),
        "template": options.pop("set_field_value", None),
        "role_conditions": _named(options.get("role_conditions")),
        "when": options.get("when", "before"),
        "active": options.get("active", True),
        "order": options.get("order", "100"),
        "advanced": "script" in options or "condition" in options,
        # Fluent has no such option, yet a script that only declares `onBefore` is plainly meant to have it called.
        "execute_function": len(_ENTRY_POINT.findall(text_of(options.get("script")) or "")) == 1,
    }
    ticked = text_of(options.get("action"))
    for operation in ("insert", "update", "delete", "query"):
        # A rule whose operations are unknown may run on any save. Its unread option makes that a gap.
        fields[f"action_{operation}"] = operation != "query" if ticked is None else operation in ticked.split(",")
    return _add(output, "sys_script", options, span, fields)


def _script_include(output: Output, options: Options, span: Span) -> Declared:
    api_name = placed(f"{output.scope}.{name_of(options.get('name'))}", span)
    return _add(output, "sys_script_include", {"api_name": api_name, "active": True, **options}, span, {})


def _script_action(output: Output, options: Options, span: Span) -> Declared:
    return _add(output, "sysevent_script_action", {"active": False, "order": 100.0, **options}, span, {})


def _property(output: Output, options: Options, span: Span) -> Declared:
    return _add(output, "sys_properties", options, span, {})


def _role(output: Output, options: Options, span: Span) -> Declared:
    return _add(output, "sys_user_role", options, span, {})


def _acl(output: Output, options: Options, span: Span) -> Declared:
    target = ".".join(name_of(options[key]) for key in ("table", "field") if key in options)
    fields: Fields = {
        "name": target or options.get("name"),
        "type": options.get("type", "record"),
        "advanced": text_of(options.get("script")) != "",
    }
    acl = _add(output, "sys_security_acl", {"active": True, "admin_overrides": True, **options}, span, fields)
    for role in items_of(options.get("roles")):
        link: Fields = {"sys_security_acl": acl, "sys_user_role": role}
        hint = {} if name_of(role) == output.sys_id(role) else {"sys_user_role": name_of(role)}
        output.add("sys_security_acl_role", output.sys_id(None, acl.sys_id, name_of(role)), link, span, **hint)
    return acl


def _sla(output: Output, options: Options, span: Span) -> Declared:
    conditions = {f"{key}_condition": value for key, value in options_of(options.get("conditions")).items()}
    moments = {f"when_to_{key}": value for key, value in options_of(options.get("when_to")).items()}
    basics = {"collection": _named(options.pop("table", None)) or "incident", "active": options.get("active", True)}
    return _add(output, "contract_sla", options, span, {**basics, **conditions, **moments})


def _data_policy(output: Output, options: Options, span: Span) -> Declared:
    rules = options.get("rules")
    fields = {"model_table": _named(options.pop("table", None)), "active": options.get("active", True)}
    policy = _add(output, "sys_data_policy2", options, span, fields)
    for name, rule in rules.members.items() if isinstance(rules, Object) else ():
        given = options_of(rule) if isinstance(rule, Object) else {"mandatory": rule}
        row = {"mandatory": given.get("mandatory", "ignore"), "disabled": given.get("read_only", "ignore")}
        sys_id = output.sys_id(given.get("$id"), policy.sys_id, name)
        place = rule.span if isinstance(rule, Object) else span
        output.add("sys_data_policy_rule", sys_id, {"sys_data_policy": policy, "field": name, **row}, place)
    return policy


def _notification(output: Output, options: Options, span: Span) -> Declared:
    trigger = options_of(options.get("trigger_conditions"))
    fields = {
        "collection": _named(options.pop("table", None)),
        "active": options.get("active", True),
        "action_insert": trigger.pop("on_record_insert", False),
        "action_update": trigger.pop("on_record_update", False),
    }
    return _add(output, "sysevent_email_action", options, span, {**fields, **trigger})


def _record(output: Output, options: Options, span: Span) -> Declared:
    table, data = name_of(options.get("table")), options.get("data")
    sys_id = output.sys_id(options.get("$id"), table, span.path, str(span.line))
    if not table:
        output.gap("the table of this Record could not be read", span)
        return Declared(sys_id)
    return output.add(table, sys_id, data.members if isinstance(data, Object) else {UNKNOWN_MEMBERS: data}, span)


def _table(output: Output, options: Options, span: Span) -> Declared:
    name, parent, schema = name_of(options.get("name")), name_of(options.get("extends")), options.get("schema")
    columns = schema.members if isinstance(schema, Object) else {}
    unread = [value for value in (*options.values(), *columns.values()) if isinstance(value, Unknown)]
    own_prefixes = ("u_", "x_") if output.scope == "global" else (f"{output.scope}_",)
    if unread:
        output.gap(f"part of the table {name} could not be read: {unread[0].reason}", unread[0].span)
    # Under another application's table name, the declaration only adds columns.
    elif parent or name.startswith(own_prefixes):
        fields = {"name": name, "label": options.get("label"), "super_class": parent}
        output.add("sys_db_object", output.sys_id(None, name), fields, span, super_class=parent)
    if numbering := options_of(options.get("auto_number")):
        output.add("sys_number", output.sys_id(None, name, "#"), {"category": name, **numbering}, span)
    for element, declared in columns.items():
        if name and isinstance(declared, Object):
            _column(output, name, element, declared, display=element == text_of(options.get("display")))
    return Declared(name, name)


_DROPDOWNS = {"dropdown_with_none": "1", "suggestion": SUGGESTION, "dropdown_without_none": "3"}


def _column(output: Output, table: str, element: str, declared: Object, *, display: bool) -> None:
    options = declared.options()
    dynamic = options_of(options.get("dynamic_value_definitions"))
    fields: Fields = {
        "name": table,
        "element": element,
        "internal_type": options.get("column_type"),
        "column_label": text_of(options.get("label")) or "",
        "reference": _named(options.get("reference_table")),
        "reference_cascade_rule": options.get("cascade_rule"),
        "default_value": options.get("default"),
        "calculation": dynamic.get("calculated_value"),
        "virtual": text_of(dynamic.get("calculated_value")) != "",
        "unique": options.get("unique", False),
        "display": display,
        "choice": _DROPDOWNS.get(text_of(options.get("dropdown")) or "", ""),
        "read_only": options.get("read_only", False),
        "mandatory": options.get("mandatory", False),
    }
    output.add("sys_dictionary", output.sys_id(None, table, element), fields, declared.span)
    choices = options.get("choices")
    for value, choice in choices.members.items() if isinstance(choices, Object) else ():
        if value != UNKNOWN_MEMBERS:
            row = {"name": table, "element": element, "value": value, **(options_of(choice) or {"label": choice})}
            output.add("sys_choice", output.sys_id(None, table, element, value), row, declared.span)


DECLARATIONS: Mapping[str, Callable[[Output, Options, Span], Declared]] = {
    **SCRIPT_DECLARATIONS,
    "Acl": _acl,
    "BusinessRule": _business_rule,
    "DataPolicy": _data_policy,
    "EmailNotification": _notification,
    "Property": _property,
    "Record": _record,
    "Role": _role,
    "ScriptAction": _script_action,
    "ScriptInclude": _script_include,
    "Sla": _sla,
    "Table": _table,
}
