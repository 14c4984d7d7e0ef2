"""The records behind the Fluent declarations whose scripts no save sets off."""

from collections.abc import Callable, Mapping

from knockon.ir.source import Span
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Object, Unknown, Value, items_of, name_of, options_of, text_of

_Options = dict[str, Value]


def _add(output: Output, holder: str, options: _Options, span: Span, kept: str, **fields: Value | str) -> Declared:
    """A record of its name, the `kept` options and `fields`. The other options say only how it looks."""
    sys_id = output.sys_id(options.get("$id"), holder, name_of(options.get("name")) or f"{span.line} {span.excerpt}")
    given = {key: options[key] for key in ("name", "active", *kept.split()) if key in options}
    return output.add(holder, sys_id, given | {key: each for key, each in fields.items() if each is not None}, span)


def _table(value: Value) -> Value | str:
    return value if isinstance(value, Unknown) else name_of(value)


def _parts(output: Output, listed: Value, what: str) -> list[Object]:
    for item in items_of(listed):
        if isinstance(item, Unknown):
            output.gap(f"{what} could not be read: {item.reason}", item.span)
    return [item for item in items_of(listed) if isinstance(item, Object)]


def _ui_action(output: Output, options: _Options, span: Span) -> Declared:
    client, table = options_of(options.get("client")).get("is_client"), _table(options.get("table"))
    return _add(output, "sys_ui_action", options, span, "script condition", table=table, client=client)


def _scheduled_script(output: Output, options: _Options, span: Span) -> Declared:
    return _add(output, "sysauto_script", options, span, "script condition conditional")


def _inbound_email_action(output: Output, options: _Options, span: Span) -> Declared:
    table = _table(options.get("table"))
    return _add(output, "sysevent_in_email_action", options, span, "script condition_script", table=table)


def _record_producer(output: Output, options: _Options, span: Span) -> Declared:
    scripts = "script post_insert_script save_script"
    return _add(output, "sc_cat_item_producer", options, span, scripts, table_name=_table(options.get("table")))


def _rest_api(output: Output, options: _Options, span: Span) -> Declared:
    for route in _parts(output, options.get("routes"), "a route of this RestApi"):
        own = route.options()
        name = own.get("name") or f"{name_of(options.get('name'))}: {text_of(own.get('method')) or 'GET'}"
        active = False if options.get("active") is False else own.get("active")
        _add(
            output,
            "sys_ws_operation",
            own,
            route.span,
            "",
            name=name,
            active=active,
            operation_script=own.get("script"),
        )
    return _add(output, "sys_ws_definition", options, span, "")


def _import_set(output: Output, options: _Options, span: Span) -> Declared:
    target = _table(options.get("target_table"))
    whole = _add(output, "sys_transform_map", options, span, "script run_script", target_table=target)
    for script in _parts(output, options.get("scripts"), "a script of this ImportSet"):
        _add(output, "sys_transform_script", script.options(), script.span, "script when", map=whole)
    fields = options.get("fields")
    for name, entry in fields.members.items() if isinstance(fields, Object) else ():
        if isinstance(entry, Object):
            own = {"$id": Declared(output.sys_id(None, whole.sys_id, name)), **entry.options()}
            kept = "source_script use_source_script"
            _add(output, "sys_transform_entry", own, entry.span, kept, map=whole, target_field=name)
    return whole


SCRIPT_DECLARATIONS: Mapping[str, Callable[[Output, _Options, Span], Declared]] = {
    "CatalogItemRecordProducer": _record_producer,
    "ImportSet": _import_set,
    "InboundEmailAction": _inbound_email_action,
    "RestApi": _rest_api,
    "ScheduledScript": _scheduled_script,
    "UiAction": _ui_action,
}
