"""From the headings of a spreadsheet, which are column names or the platform's labels, to column names."""

import re
from collections.abc import Mapping, Sequence

from knockon.ir.schema import Schema
from knockon.readers.record import Record

# The hint on a record whose fields are named by headings, and whose values may be as displayed.
FROM_SHEET = ".sheet"

_EVERY_TABLE = {
    "class": "sys_class_name",
    "task_type": "sys_class_name",
    "created": "sys_created_on",
    "created_by": "sys_created_by",
    "updated": "sys_updated_on",
    "updated_by": "sys_updated_by",
    "updates": "sys_mod_count",
    "domain": "sys_domain",
    "tags": "sys_tags",
}
_CONFIGURATION = {"application": "sys_scope", "overrides": "sys_overrides", "package": "sys_package"}
# Only the labels that differ from the column's name.
LABELS = {
    "sys_script": {
        **_CONFIGURATION,
        "table": "collection",
        "insert": "action_insert",
        "update": "action_update",
        "delete": "action_delete",
        "query": "action_query",
        "filter_conditions": "filter_condition",
        "set_field_values": "template",
    },
    "sys_script_include": _CONFIGURATION,
    "sysevent_script_action": {**_CONFIGURATION, "execution_order": "order"},
    "sys_dictionary": {**_CONFIGURATION, "table": "name", "column_name": "element", "type": "internal_type"},
    "sys_choice": {"table": "name"},
    "sys_db_object": {**_CONFIGURATION, "extends_table": "super_class"},
    "sys_audit": {
        "table_name": "tablename",
        "field_name": "fieldname",
        "document_key": "documentkey",
        "old_value": "oldvalue",
        "new_value": "newvalue",
    },
}
# `Short description [short_description]`, as a list shows a table or a column beside its label.
_NAME_IN_BRACKETS = re.compile(r".*\[([a-z][a-z0-9_.]*)\]", re.DOTALL)


def name_in(text: str) -> str:
    """The name in `Incident [incident]`, or else the text itself."""
    named = _NAME_IN_BRACKETS.fullmatch(text.strip())
    return named[1] if named else text.strip()


def slug(heading: str) -> str:
    return re.sub(r"[^\w.]+", "_", name_in(heading).lower()).strip("_")


def column_names(headings: Sequence[str], table: str, schema: Schema) -> list[str]:
    """A heading that matches no column keeps its own spelling, in lower case and with underscores."""
    columns = schema.columns(table)
    labelled = {slug(column.label): name for name, column in columns.items() if column.label}
    unprefixed = {name.removeprefix("u_"): name for name in columns}
    known = unprefixed | _EVERY_TABLE | labelled | LABELS.get(table, {})
    slugs = [slug(heading) for heading in headings]
    # A label can be another column's name: an asset's `State` is install_status, and `Category` may be two things.
    return [
        name if (name in columns and name not in labelled) or heading == name in columns else known.get(name, name)
        for heading, name in zip(headings, slugs, strict=True)
    ]


def named_fields(record: Record, schema: Schema) -> Mapping[str, str]:
    """A row's fields by column name. The reader knew only the base tables' labels, not the export's own."""
    unknown = [name for name in record.fields if not schema.find(record.table, name)]
    if not unknown or not record.hints.get(FROM_SHEET):
        return record.fields
    names = dict(zip(unknown, column_names(unknown, record.table, schema), strict=True))
    return {names.get(name, name): value for name, value in record.fields.items()}
