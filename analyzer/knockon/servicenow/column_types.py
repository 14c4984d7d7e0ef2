"""The dictionary's names for column types and cascade rules, and what each means in a save."""

from knockon.ir.schema import FieldType, OnDelete

_NAMES = {
    FieldType.INTEGER: "integer longint int long order_index auto_increment",
    FieldType.DECIMAL: "decimal float double currency currency2 price percent_complete",
    FieldType.BOOLEAN: "boolean bool true/false",
    FieldType.REFERENCE: "reference",
    FieldType.ID: "guid document_id",
    FieldType.DATE: "glide_date date",
    FieldType.DATE_TIME: "glide_date_time date/time datetime date_time due_date",
    FieldType.JOURNAL: "journal journal_input journal_list",
}
_TYPES = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# P62. A blank rule clears.
_CASCADE_RULES = {
    "delete": OnDelete.DELETE,
    "cascade": OnDelete.DELETE,
    "delete_no_workflow": OnDelete.DELETE,
    "restrict": OnDelete.RESTRICT,
    "restrain": OnDelete.RESTRICT,
    "none": OnDelete.KEEP,
}
SECRET_TYPES = ("password", "password2", "glide_encrypted")
# The dictionary's `choice` for a free text whose list only suggests values, and the base columns that have it.
SUGGESTION = "2"
SUGGESTING_COLUMNS = (("task", "short_description"),)


def field_type(name: str) -> FieldType:
    """From the type's name, or from its label as a spreadsheet has it."""
    return _TYPES.get(name.strip().lower().replace(" ", "_"), FieldType.TEXT)


def on_delete(rule: str) -> OnDelete:
    return _CASCADE_RULES.get(rule.strip().lower(), OnDelete.CLEAR)
