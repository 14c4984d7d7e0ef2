"""The well-known platform tables, which no export lists in full.

Each is a table of one of the base_tables.*.toml files, with these keys, all optional:

    label, parent, scope, display, prefix, attributes   of the table
    text, integer, decimal, boolean, id, date, ...      column names by type, with spaces between
    references                                          column = target table
    cascades                                            references whose row is deleted with their target
    unique                                              columns that refuse duplicates
    labels                                              column = label, where the name does not tell it
    defaults, choices                                   by column; those of an inherited one override it
"""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from knockon.ir.schema import Choice, Column, FieldType, OnDelete, Origin, Table

_FILES = ("tasks", "foundation")


@cache
def base_tables() -> Mapping[str, Table]:
    tables: dict[str, Table] = {}
    for part in _FILES:
        text = files(__package__).joinpath(f"base_tables.{part}.toml").read_text("utf-8")
        for name, declared in tomllib.loads(text).items():
            tables[name] = _table(name, declared, tables)
    return tables


def _table(name: str, declared: dict[str, Any], earlier: Mapping[str, Table]) -> Table:
    columns = _own_columns(name, declared)
    overrides: dict[str, Column] = {}
    defaults, choices = declared.get("defaults", {}), declared.get("choices", {})
    for element in defaults | choices:
        column = columns.get(element) or _inherited(declared["parent"], element, earlier)
        listed = tuple(Choice(*pair) for pair in choices.get(element, {}).items())
        adjusted = replace(column, default=defaults.get(element, column.default), choices=listed or column.choices)
        (columns if element in columns else overrides)[element] = adjusted
    return Table(
        name,
        parent=declared.get("parent", ""),
        label=declared.get("label", ""),
        scope=declared.get("scope", "global"),
        columns=columns,
        overrides=overrides,
        display_field=declared.get("display", ""),
        number_prefix=declared.get("prefix", ""),
        attributes=declared.get("attributes", {}),
    )


def _own_columns(table: str, declared: dict[str, Any]) -> dict[str, Column]:
    references = declared.get("references", {})
    types = {name: kind for kind in FieldType for name in declared.get(kind, "").split()}
    return {
        name: Column(
            table,
            name,
            kind,
            declared.get("labels", {}).get(name) or name.replace("_", " ").capitalize(),
            reference=references.get(name, ""),
            on_delete=OnDelete.DELETE if name in declared.get("cascades", "").split() else OnDelete.CLEAR,
            unique=name in declared.get("unique", "").split(),
            origin=Origin.BASE,
        )
        for name, kind in (types | dict.fromkeys(references, FieldType.REFERENCE)).items()
    }


def _inherited(parent: str, element: str, tables: Mapping[str, Table]) -> Column:
    table = tables[parent]
    return table.overrides.get(element) or table.columns.get(element) or _inherited(table.parent, element, tables)
