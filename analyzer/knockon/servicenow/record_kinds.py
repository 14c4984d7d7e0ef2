"""What people call the records of each configuration table, and which kinds cannot bear on a save."""

import re

# Each of these is read, or is known to do nothing in a save.
_KINDS = {
    "catalog_script_client": "catalog client script",
    "catalog_ui_policy": "catalog UI policy",
    "contract_sla": "SLA",
    "metric_definition": "metric",
    "sc_cat_item_producer": "record producer",
    "sp_widget": "widget",
    "sys_app_module": "module",
    "sys_choice": "choice",
    "sys_data_policy2": "data policy",
    "sys_db_object": "table",
    "sys_dictionary": "field",
    "sys_dictionary_override": "dictionary override",
    "sys_filter": "filter",
    "sys_hub_action_type_definition": "flow action",
    "sys_hub_flow": "flow",
    "sys_properties": "property",
    "sys_report": "report",
    "sys_script": "business rule",
    "sys_script_client": "client script",
    "sys_script_email": "mail script",
    "sys_script_fix": "fix script",
    "sys_script_include": "script include",
    "sys_security_acl": "ACL",
    "sys_transform_entry": "field map",
    "sys_transform_map": "transform map",
    "sys_transform_script": "transform script",
    "sys_ui_action": "UI action",
    "sys_ui_form": "form",
    "sys_ui_list": "list",
    "sys_ui_page": "UI page",
    "sys_ui_policy": "UI policy",
    "sys_ui_related": "related lists",
    "sys_ui_script": "UI script",
    "sys_ui_section": "form section",
    "sys_ws_operation": "REST operation",
    "sysauto_script": "scheduled job",
    "sysevent_email_action": "notification",
    "sysevent_in_email_action": "inbound action",
    "sysevent_register": "event",
    "sysevent_script_action": "script action",
    "sysrule_assignment": "assignment rule",
    "wf_workflow": "workflow",
}
# How the names of the other passive tables begin.
_PASSIVE = (
    # What users see
    "announcement cab_ cmn_map cmn_timeline content_ cxs_ db_image expert label menu_ request_filter sn_ex_sp sp_",
    "sys_app sys_aw sys_cb_ sys_cs_ sys_declarative_action sys_documentation sys_embedded sys_filter sys_navigator",
    "sys_portal sys_process_flow sys_relationship sys_sg_ sys_template sys_translated sys_ui sys_user_preference",
    "sys_ux sys_wizard sysrule_view vtb_",
    # The catalog's forms
    "catalog_ io_set item_option_new question sc_cat sc_template sm_template_definition",
    # Reports, search and tests
    "ais_ analytics_ pa_ par_ scan_ sn_codesearch sys_atf sys_db_view sys_gauge sys_report sys_search ts_",
    "asmt_metric sn_cmdb_ws sys_analytics",
    # The wording of messages
    "sys_email sys_notification_ sys_push_notif sysevent_email_",
    # Imports, exports and jobs, whose saves are actions like any other
    "ldap_ scheduled_ sys_archive sys_auto_flush sys_data_source sys_export sys_impex sys_import sys_rest",
    "sys_robust_import sys_rte sys_soap sys_transform sys_trigger sys_web_service sys_ws sysauto sn_ihub",
    # The parts of flows and workflows
    "sn_decision_table sys_decision sys_flow_ sys_hub_ var_dictionary wf_",
    # The dictionary and applications
    "sys_choice sys_es_latest sys_m2m sys_metadata sys_number sys_remote_update sys_scope sys_security_acl",
    "sys_kmf sys_storage sys_store_app sys_update",
    # Logs
    "metric_instance sys_attachment sys_audit sys_history sys_journal sys_watermark sysapproval_ sysevent$ syslog",
)
_PASSIVE_NAME = re.compile("|".join(" ".join(_PASSIVE).split()))


def is_accounted_for(table: str) -> bool:
    """Whether a kind is one that is read, or one that is known to change no save."""
    return table in _KINDS or _PASSIVE_NAME.match(table) is not None


def kind_of_record(table: str) -> str:
    return _KINDS.get(table, table)
