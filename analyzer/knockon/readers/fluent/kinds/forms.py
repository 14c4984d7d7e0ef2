"""What runs or shows in a browser. It decides which saves a form can make, and it names tables and fields."""

from collections.abc import Iterator

from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Object, Value, items_of, name_of, options_of
from knockon.readers.xml.layouts import ENTRY

UI_POLICY = Layout(
    "sys_ui_policy",
    "short_description description conditions script_true script_false set_values view",
    defaults=dict.fromkeys(("active", "global", "on_load", "reverse_if_false"), "true")
    | {"inherit": "false", "run_scripts": "false", "order": "100"},
    passive="isolate_script model_id model_table related_list_actions",
)
_POLICY_ACTION = Layout(
    "sys_ui_policy_action",
    "field value",
    {"disabled": "read_only"},
    dict.fromkeys(("visible", "disabled", "mandatory", "value_action"), "ignore") | {"cleared": "false"},
    "field_message field_message_type",
)
CLIENT_SCRIPT = Layout(
    "sys_script_client",
    "name description type field script view order",
    defaults={"active": "true", "global": "true", "applies_extended": "false"},
    passive="messages isolate_script",
)
_UI_TYPES = {"mobile-or-service-portal": "1", "mobile_or_service_portal": "1", "all": "10"}
# Of these, only the code is of any use.
CATALOG_CLIENT_SCRIPT = Layout("catalog_script_client", "name type script", defaults={"active": "true"})
CATALOG_UI_POLICY = Layout(
    "catalog_ui_policy",
    "short_description",
    {"script_true": "execute_if_true", "script_false": "execute_if_false"},
    {"active": "true", "run_scripts": "false"},
)
WIDGET = Layout("sp_widget", "name client_script", {"script": "server_script", "link": "link_script"})
UI_PAGE = Layout("sys_ui_page", "client_script processing_script", {"name": "endpoint"})
LIST = "sys_ui_list"
FORM = "sys_ui_section"


def ui_policy(output: Output, options: Options) -> Declared:
    table = options.names("table")
    policy = output.declare(UI_POLICY, options, {"table": table, "ui_type": _ui_type(options)})
    for position, action in enumerate(options.parts("actions")):
        fields: Fields = {"ui_policy": policy, "table": action.names("table") or table}
        output.declare(_POLICY_ACTION, action, fields, key=(policy.sys_id, str(position)))
    return policy


def client_script(output: Output, options: Options) -> Declared:
    return output.declare(CLIENT_SCRIPT, options, {"table": options.names("table"), "ui_type": _ui_type(options)})


def _ui_type(options: Options) -> str:
    return _UI_TYPES.get(options.word("ui_type"), "0")


def code_only(layout: Layout, output: Output, options: Options) -> Declared:
    options.pass_over_the_rest()
    return output.declare(layout, options)


def list_layout(output: Output, options: Options) -> Declared:
    shown = [options_of(column).get("element", column) for column in options.items("columns")]
    return _layout(output, options, LIST, shown)


def form(output: Output, options: Options) -> Declared:
    return _layout(output, options, FORM, list(_fields_in(options.items("sections"))))


def _fields_in(value: Value) -> Iterator[Value]:
    if isinstance(value, Object):
        for name, member in value.members.items():
            yield from [member] if name == "field" else _fields_in(member)
    elif isinstance(value, list):
        for item in items_of(value):
            yield from _fields_in(item)


def _layout(output: Output, options: Options, holder: str, shown: list[Value]) -> Declared:
    """One record with an entry for each field, as the reader of XML gives a layout."""
    options.pass_over_the_rest()
    table, view = options.word("table"), name_of(options.get("view"))
    fields: Fields = {"table": table, "view": view, "sys_name": f"{table}, view {view}" if view else table}
    fields |= {f"{ENTRY}{position}": field for position, field in enumerate(shown)}
    return output.add(holder, output.sys_id(None, holder, table, view), fields, options.span)
