"""The declarations whose scripts no save sets off."""

from knockon.readers.fluent.kinds.access import link_roles
from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Object, Text, name_of

UI_ACTION = Layout(
    "sys_ui_action",
    "name action_name script condition",
    {"sys_overrides": "overrides"},
    {"active": "true", "order": "100", "show_insert": "true", "show_update": "true"},
    "comments hint messages show_query show_multiple_update isolate_script include_in_views exclude_from_views",
)
_UI_ACTION_PARTS = {
    "client": Layout(
        UI_ACTION.table,
        renamed={"client": "is_client", "onclick": "on_click"},
        passive="is_ui11_compatible is_ui16_compatible",
    ),
    "form": Layout(
        UI_ACTION.table,
        renamed={f"form_{place}": f"show_{place}" for place in ("button", "link", "context_menu")},
        passive="style icon_name show_icon_only",
    ),
    "list": Layout(
        UI_ACTION.table,
        renamed={f"list_{place}": f"show_{place}" for place in ("button", "link", "context_menu", "banner_button")}
        | {"list_choice": "show_list_choice"},
        passive="style icon_name show_icon_only show_save_with_form_button",
    ),
    "workspace": Layout(
        UI_ACTION.table,
        "client_script_v2",
        passive="show_form_button_v2 show_form_menu_button_v2 is_configurable_workspace",
    ),
}
SCHEDULED_SCRIPT = Layout(
    "sysauto_script",
    "name script condition run_as",
    {"run_type": "frequency"},
    {"active": "true", "conditional": "false", "run_type": "daily"},
    "offset offset_type user_time_zone day_of_week days_of_week day_of_month week_in_month month execution_time "
    "execution_interval execution_start execution_end max_drift repeat_every upgrade_safe time_zone business_calendar "
    "advanced",
)
INBOUND_EMAIL_ACTION = Layout(
    "sysevent_in_email_action",
    "name description script condition_script filter_condition",
    {"template": "field_action"},
    {"active": "false", "order": "100", "type": "new", "action": "record_action", "stop_processing": "false"},
    "event_name from reply_email required_roles assignment_operator",
)
REST_API = Layout(
    "sys_ws_definition",
    "name service_id",
    defaults={"active": "true"},
    passive="namespace short_description consumes produces doc_link enforce_acl versions policy",
)
_ROUTE = Layout(
    "sys_ws_operation",
    renamed={"operation_script": "script", "http_method": "method", "relative_path": "path"},
    defaults={"active": "true", "http_method": "GET", "relative_path": "/"},
    passive="consumes produces enforce_acl authorization authentication internal_role short_description "
    "request_example version headers parameters policy",
)
IMPORT_SET = Layout(
    "sys_transform_map",
    "name script",
    defaults=dict.fromkeys(("active", "run_script", "run_business_rules", "copy_empty_fields"), "false"),
    passive="enforce_mandatory_fields create_on_empty_coalesce map_coalesce order",
)
_FIELD_MAP = Layout(
    "sys_transform_entry",
    "source_field source_script choice_action",
    defaults={"use_source_script": "false", "coalesce": "false"},
    passive="date_format reference_value_field coalesce_case_sensitive coalesce_empty_fields",
)
_TRANSFORM_SCRIPT = Layout(
    "sys_transform_script", "script", defaults={"active": "true", "order": "100", "when": "onAfter"}
)


def ui_action(output: Output, options: Options) -> Declared:
    fields: Fields = {"table": options.names("table")}
    for name, layout in _UI_ACTION_PARTS.items():
        fields |= options.part(name).fields(layout)
    action = output.declare(UI_ACTION, options, fields)
    link_roles(output, options, UI_ACTION.table, action)
    return action


def inbound_email_action(output: Output, options: Options) -> Declared:
    return output.declare(INBOUND_EMAIL_ACTION, options, {"table": options.names("table")})


def rest_api(output: Output, options: Options) -> Declared:
    api = output.declare(REST_API, options)
    for route in options.parts("routes"):
        path = name_of(route.get("path")) or "/"
        fields: Fields = {"name": route.get("name") or path, "web_service_definition": api}
        if options.get("active") is False:
            fields["active"] = False
        output.declare(_ROUTE, route, fields)
    return api


def import_set(output: Output, options: Options) -> Declared:
    tables: Fields = {name: options.names(name) for name in ("source_table", "target_table")}
    whole = output.declare(IMPORT_SET, options, tables)
    for script in options.parts("scripts"):
        output.declare(_TRANSFORM_SCRIPT, script, {"map": whole})
    for name, given in options.members("fields").items():
        spelled_out = Object({"source_field": given}, options.span) if isinstance(given, Text) else given
        entry = options.nested(f"field {name}", spelled_out)
        output.declare(_FIELD_MAP, entry, {"map": whole, "target_field": name, **tables}, key=(whole.sys_id, name))
    return whole
