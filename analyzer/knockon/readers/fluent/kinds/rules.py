"""Business rules, what they call, and the engines that run in a save."""

from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, name_of, text_of

BUSINESS_RULE = Layout(
    "sys_script",
    "name description message add_message condition filter_condition script",
    {"template": "set_field_value"},
    {"order": "100", "active": "true", "abort_action": "false", "execute_function": "false", "priority": "100"},
    "rest change_fields client_callable access",
)
_WHEN = {None: "before", "async": "async_always", "async_deprecated": "async", "display": "before_display"}
SCRIPT_INCLUDE = Layout(
    "sys_script_include",
    "name script description api_name",
    {"access": "accessible_from"},
    {"active": "true", "access": "package_private", "client_callable": "false"},
    "caller_access mobile_callable sandbox_callable",
)
SCRIPT_ACTION = Layout(
    "sysevent_script_action",
    "name description event_name condition_script script",
    defaults={"active": "false", "order": "100"},
)
PROPERTY = Layout(
    "sys_properties",
    "name value description",
    defaults={"type": "string", "is_private": "false"},
    passive="ignore_cache choices roles",
)
DATA_POLICY = Layout(
    "sys_data_policy2",
    "short_description description conditions",
    {
        "apply_import_set": "apply_to_import_sets",
        "apply_soap": "apply_to_soap",
        "enforce_ui": "use_as_ui_policy_on_client",
    },
    dict.fromkeys(("active", "reverse_if_false", "apply_import_set", "apply_soap", "enforce_ui"), "true")
    | {"inherit": "false"},
    "model_id",
)
_POLICY_RULE = Layout(
    "sys_data_policy_rule", "table", {"disabled": "read_only"}, {"mandatory": "ignore", "disabled": "ignore"}
)
DATA_LOOKUP = Layout(
    "dl_definition",
    "name",
    defaults={"active": "true", "run_on_insert": "true", "run_on_update": "false", "run_on_form_change": "true"},
)
_LOOKUP_RULES = {
    "match_rules": Layout(
        "dl_definition_rel_match",
        renamed={"source_table_field": "source_field", "matcher_table_field": "matcher_field"},
        defaults={"exact_match": "false"},
    ),
    "set_rules": Layout(
        "dl_definition_rel_set",
        renamed={"source_table_field": "target_field", "matcher_table_field": "matcher_field"},
        defaults={"always_replace": "false"},
    ),
}
SLA = Layout(
    "contract_sla",
    "name duration duration_type schedule schedule_source_field workflow vendor timezone target",
    {
        "adv_condition_type": "advanced_condition_type",
        "condition_class": "condition_type",
        "sys_overrides": "overrides",
    },
    {
        "active": "true",
        "type": "SLA",
        "adv_condition_type": "none",
        "reset_action": "cancel",
        "schedule_source": "sla_definition",
        # The platform's own flow for notifying and escalating.
        "flow": "828f267973333300e289235f04f6a7a3",
    },
    "relative_duration_works_on timezone_source enable_logging domain_path",
)
_SLA_PARTS = {
    "conditions": Layout(
        SLA.table,
        renamed={f"{name}_condition": name for name in ("start", "stop", "reset", "cancel", "pause", "resume")},
    ),
    "when_to": Layout(
        SLA.table,
        renamed={"when_to_resume": "resume", "when_to_cancel": "cancel"},
        defaults={"when_to_resume": "on_condition", "when_to_cancel": "on_condition"},
    ),
    "retroactive": Layout(
        SLA.table, "set_start_to", {"retroactive": "start", "retroactive_pause": "pause"}, {"retroactive": "false"}
    ),
}
NOTIFICATION = Layout(
    "sysevent_email_action",
    "name description",
    defaults={"active": "true"},
    passive="category notification_type mandatory enable_dynamic_translation digest",
)
_NOTIFICATION_PARTS = {
    "trigger_conditions": Layout(
        NOTIFICATION.table,
        "event_name condition advanced_condition",
        {"action_insert": "on_record_insert", "action_update": "on_record_update"},
        {"generation_type": "engine", "action_insert": "false", "action_update": "false", "order": "100"},
        "item_table affected_field_on_event item weight",
    ),
    "recipient_details": Layout(
        NOTIFICATION.table,
        "recipient_fields",
        passive="recipient_users recipient_groups exclude_delegates is_subscribable_by_all_users send_to_creator "
        "event_parm1_with_recipient event_parm2_with_recipient",
    ),
    "email_content": Layout(
        NOTIFICATION.table,
        "subject message message_html message_text sms_alternate",
        passive="content_type template style importance include_attachments omit_watermark from reply_to "
        "push_message_only push_message_list force_delivery",
    ),
}


def business_rule(output: Output, options: Options) -> Declared:
    when, ticked = options.get("when"), text_of(options.get("action"))
    fields: Fields = {
        "collection": options.names("table"),
        "role_conditions": options.names("role_conditions"),
        "when": _WHEN.get(None if when is None else name_of(when), when),
        "advanced": options.get("script") is not None,
    }
    for operation in ("insert", "update", "delete", "query"):
        fields[f"action_{operation}"] = operation != "query" if ticked is None else operation in ticked.split(",")
    if ticked is None:
        # Such a rule may run on any save. The unread field makes that a gap.
        fields["action"] = options.get("action")
    return output.declare(BUSINESS_RULE, options, fields)


def script_include(output: Output, options: Options) -> Declared:
    api_name = options.get("api_name") or f"{output.scope}.{name_of(options.get('name'))}"
    return output.declare(SCRIPT_INCLUDE, options, {"api_name": api_name})


def data_policy(output: Output, options: Options) -> Declared:
    table = options.names("table")
    policy = output.declare(DATA_POLICY, options, {"model_table": table})
    for name, given in options.members("rules").items():
        rule = options.nested(f"rule for {name}", given)
        fields: Fields = {"sys_data_policy": policy, "field": name, "table": rule.get("table") or table}
        output.declare(_POLICY_RULE, rule, fields, key=(policy.sys_id, name))
    return policy


def data_lookup(output: Output, options: Options) -> Declared:
    tables: Fields = {name: options.names(name) for name in ("source_table", "matcher_table")}
    lookup = output.declare(DATA_LOOKUP, options, tables)
    for name, layout in _LOOKUP_RULES.items():
        for position, rule in enumerate(options.parts(name)):
            output.declare(layout, rule, {"dl_definition": lookup, **tables}, key=(lookup.sys_id, name, str(position)))
    return lookup


def sla(output: Output, options: Options) -> Declared:
    fields: Fields = {"collection": options.names("table") or "incident"}
    for name, layout in _SLA_PARTS.items():
        fields |= options.part(name).fields(layout)
    return output.declare(SLA, options, fields)


def notification(output: Output, options: Options) -> Declared:
    fields: Fields = {"collection": options.names("table")}
    for name, layout in _NOTIFICATION_PARTS.items():
        fields |= options.part(name).fields(layout)
    return output.declare(NOTIFICATION, options, fields)
