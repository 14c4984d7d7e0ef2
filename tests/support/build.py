"""Small programs for tests, built from the same records that the readers give."""

import hashlib

from knockon.frontend.program import build_program, declare_program
from knockon.ir.settings import Settings
from knockon.readers.record import Record


def sys_id(name):
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def record(table, key, /, **fields):
    text = {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in fields.items()}
    return Record(table, {"sys_id": sys_id(key), **text}, path=f"{key}.xml")


def rule(name, table, script="", *, when="before", on="update", order=100, filter="", set="", abort=False, **fields):
    """A business rule. `on` lists its operations, and the script gets the usual wrapper."""
    ticked = {f"action_{operation}": operation in on for operation in ("insert", "update", "delete", "query")}
    declared = {"collection": table, "when": when, "order": order, "filter_condition": filter, "template": set}
    wrapped = f"(function executeRule(current, previous) {{\n{script}\n}})(current, previous);"
    defaults = {"name": name, "active": True, "abort_action": abort, "script": wrapped}
    return record("sys_script", name, **defaults | ticked | declared | fields)


def include(name, script, scope="global"):
    return record("sys_script_include", name, name=name, api_name=f"{scope}.{name}", active=True, script=script)


def table(name, /, parent="", **columns):
    """A table. A column is its type, `-> target` for a reference, or a dict of sys_dictionary fields."""
    definition = record("sys_db_object", name, name=name, super_class=parent and sys_id(parent))
    records = [Record(definition.table, definition.fields, definition.path, hints={"super_class.name": parent})]
    for element, declared in columns.items():
        fields = {"internal_type": declared} if isinstance(declared, str) else dict(declared)
        if fields.setdefault("internal_type", "string").startswith("->"):
            fields |= {"internal_type": "reference", "reference": fields["internal_type"][2:].strip()}
        for value, label in fields.pop("choices", {}).items():
            key = f"{name}.{element}.{value}"
            records.append(record("sys_choice", key, name=name, element=element, value=value, label=label))
        records.append(record("sys_dictionary", f"{name}.{element}", name=name, element=element, **fields))
    return records


def records_of(parts):
    """Each part is a record or a list of records."""
    return [each for part in parts for each in (part if isinstance(part, list) else [part])]


def program(*parts, settings=None):
    return build_program(records_of(parts), settings or Settings())


def declared(*records, settings=None):
    """A program whose rules are not lowered."""
    return declare_program(records, settings or Settings())
