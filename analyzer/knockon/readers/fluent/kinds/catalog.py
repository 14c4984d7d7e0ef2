"""Catalog items, record producers and variable sets, with their variables."""

from dataclasses import replace

from knockon.readers.fluent.kinds.tables import MADE_BY
from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Object, Value

_LOOKS = (
    "access_type availability categories catalogs checked_out icon mandatory_attachment meta mobile_picture "
    "mobile_picture_type hide_attachment hide_save_as_draft order owner picture image model roles state version view "
    "show_variable_help_on_load start_closed assigned_topics type use_sc_layout visible_bundle visible_guide "
    "visible_standalone hide_add_to_cart hide_add_to_wish_list hide_delivery_time hide_quantity_selector hide_sp "
    "make_item_non_conversational no_search available_for not_available_for "
)
ITEM = Layout(
    "sc_cat_item",
    "name short_description description workflow delivery_plan_script entitlement_script",
    {"flow_designer_flow": "flow", "delivery_plan": "execution_plan", "group": "fulfillment_group"},
    {"active": "true"},
    _LOOKS + "billable cost ignore_price omit_price mobile_hide_price pricing_details display_price_property "
    "fulfillment_automation_level delivery_time request_method custom_cart recurring_frequency no_cart no_order "
    "no_order_now no_proceed_checkout no_quantity vendor location",
)
PRODUCER = Layout(
    "sc_cat_item_producer",
    "name short_description description script post_insert_script save_script",
    defaults={"active": "true"},
    passive=_LOOKS + "redirect_url allow_edit can_cancel save_options",
)
VARIABLE_SET = Layout(
    "item_option_new_set",
    "title name internal_name description",
    passive="layout order display_title set_attributes version read_roles write_roles create_roles",
)
_VARIABLE = Layout(
    "item_option_new",
    "default_value field reference_qual reference_qual_condition list_table choice_table choice_field read_script "
    "post_insert_script",
    {"question_text": "question", "lookup_table": "lookup_from_table", "lookup_value": "lookup_value_field"},
    {"active": "true", "order": "0"}
    | dict.fromkeys(("mandatory", "read_only", "hidden", "map_to_field", "include_none"), "false"),
    "disable_initial_slot_fill conversational_label layout tooltip example_text show_help help_tag help_text "
    "instructions width attributes read_roles write_roles create_roles delete_roles visible_standalone visible_summary "
    "visible_guide visible_bundle remove_from_conversational_interfaces display_title macro summary_macro widget "
    "macroponent topic_block lookup_source lookup_label_fields lookup_price_field lookup_recurring_price_field "
    "choices_depend_on choice_direction unique_values_only use_confirmation use_encryption do_not_select_first_choice "
    "scale_min scale_max use_reference_qualifier dynamic_ref_qual enable_also_request_for rich_text validate_regex "
    "ui_page default_html delivery_plan visibility roles_to_use_also_request_for category pricing_implications "
    "pricing_details always_expand use_dynamic_default unique global description dot_walk_path dependent_question",
)
_CHOICE = Layout(
    "question_choice",
    renamed={"text": "label", "order": "sequence"},
    defaults={"inactive": "false", "order": "0"},
    passive="pricing_details",
)
# The platform's number for each type is its place here. 13 and 30 are not used.
_TYPES = (
    "- yes_no multi_line_text multiple_choice numeric_scale select_box single_line_text checkbox reference date "
    "date_time label break - custom uipage wide_single_line_text custom_with_label lookup_select_box container_start "
    "container_end list_collector lookup_multiple_choice html container_split masked email url ip_address duration - "
    "requested_for rich_text_label attachment"
)
_TYPE_NUMBERS = {name: str(number) for number, name in enumerate(_TYPES.split())}


def item(output: Output, options: Options) -> Declared:
    return _with_questions(output, options, output.declare(ITEM, options))


def producer(output: Output, options: Options) -> Declared:
    return _with_questions(output, options, output.declare(PRODUCER, options, {"table_name": options.names("table")}))


def variable_set(output: Output, options: Options) -> Declared:
    kind = "one_to_many" if options.word("type") == "multiRow" else "one_to_one"
    return _with_variables(output, options, output.declare(VARIABLE_SET, options, {"type": kind}), "variable_set")


def _with_questions(output: Output, options: Options, owner: Declared) -> Declared:
    for position, link in enumerate(options.parts("variable_sets")):
        layout = Layout("io_set_item", "variable_set order")
        output.declare(layout, link, {"sc_cat_item": owner}, key=(owner.sys_id, "set", str(position)))
    return _with_variables(output, options, owner, "cat_item")


def _with_variables(output: Output, options: Options, owner: Declared, owner_field: str) -> Declared:
    """Other declarations name a variable as `item.variables.name`."""
    variables: dict[str, Value] = {
        name: _variable(output, options.nested(f"variable {name}", given), name, {owner_field: owner})
        for name, given in options.members("variables").items()
    }
    return replace(owner, members={"variables": Object(variables, options.span)})


def _variable(output: Output, variable: Options, name: str, owner: dict[str, Declared]) -> Declared:
    kind = variable.word(MADE_BY)
    fields: Fields = {
        **owner,
        "name": name,
        "type": _TYPE_NUMBERS.get(kind, kind),
        "reference": "sys_user" if kind == "requested_for" else variable.names("reference_table"),
    }
    if kind == "checkbox":
        fields["mandatory"] = variable.get("selection_required") or False
    key = (*(each.sys_id for each in owner.values()), name)
    declared = output.declare(_VARIABLE, variable, fields, key=key)
    for value, given in variable.members("choices").items():
        choice = variable.nested(f"choice {value}", given)
        own: Fields = {"question": declared, "value": value, "text": choice.get("label") or value}
        output.declare(_CHOICE, choice, own, key=(*key, value))
    return declared
