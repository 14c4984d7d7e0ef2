"""Leaving password-type fields and properties out of what is pulled."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from knockon.instance.table_api import TableApi
from knockon.ir.schema import Schema
from knockon.readers.record import Record
from knockon.servicenow.column_types import SECRET_TYPES

# These go even where the dictionary cannot be read.
_SECRET_NAME = re.compile(r"(.*_)?(password\d?|passphrase|secret)")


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
            if not self._is_about_a_secret(record):
                kept = {name: value for name, value in record.fields.items() if not self._is_secret(record.table, name)}
                if record.get("internal_type") in SECRET_TYPES:
                    kept.pop("default_value", None)
                yield replace(record, fields=kept)

    def _is_secret(self, table: str, name: str) -> bool:
        if name in self._names and any((owner, name) in self._columns for owner in self._hierarchy.chain(table)):
            return True
        return _SECRET_NAME.fullmatch(name) is not None

    def _is_about_a_secret(self, record: Record) -> bool:
        if record.table == "sys_audit":
            return self._is_secret(record.get("tablename"), record.get("fieldname"))
        if record.table == "sys_properties":
            return record.get("type") in SECRET_TYPES
        return record.table == "sys_variable_value" and record.get("variable") in self._variables
