"""Leaving secret fields and properties out of what is pulled."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from knockon.instance.properties import PROPERTIES, withheld
from knockon.instance.table_api import TableApi
from knockon.ir.schema import Schema
from knockon.readers.record import Record
from knockon.servicenow.column_types import SECRET_TYPES
from knockon.servicenow.secret_names import holds_secret, is_secret_property
from knockon.servicenow.values import is_sys_id


class Secrets:
    def __init__(self, api: TableApi, hierarchy: Schema) -> None:
        entries = api.rows_with("sys_dictionary", "internal_type", SECRET_TYPES)
        self._hierarchy = hierarchy
        self._columns = {(entry.get("name"), entry.get("element")) for entry in entries}
        self._names = {name for _, name in self._columns}
        # The inputs of workflow activities and flow actions are dictionary entries too.
        self._variables = {entry.sys_id for entry in entries} - {""}

    def removed_from(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.table == PROPERTIES:
                yield withheld(record) if record.get("value") and is_secret_property(record.fields) else record
            elif not self._is_about_a_secret(record):
                kept = {
                    name: text for name, text in record.fields.items() if not self._is_secret(record.table, name, text)
                }
                if record.get("internal_type") in SECRET_TYPES:
                    kept.pop("default_value", None)
                yield replace(record, fields=kept)

    def _is_secret(self, table: str, name: str, value: str) -> bool:
        if name in self._names and any((owner, name) in self._columns for owner in self._hierarchy.chain(table)):
            return True
        # A name counts even where the dictionary cannot be read. A sys_id under `credential` is only a reference.
        return holds_secret(name, "" if is_sys_id(value) else value)

    def _is_about_a_secret(self, record: Record) -> bool:
        if record.table == "sys_audit":
            table, name = record.get("tablename"), record.get("fieldname")
            is_secret = any(self._is_secret(table, name, record.get(side)) for side in ("oldvalue", "newvalue"))
            return is_secret or (table, name) == (PROPERTIES, "value")
        return record.table == "sys_variable_value" and record.get("variable") in self._variables
