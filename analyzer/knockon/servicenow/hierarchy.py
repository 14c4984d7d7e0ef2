"""What an export can tell of the tables that an instance has, and of how they extend each other."""

import re

from knockon.ir.schema import Origin, Schema, is_unknown_target
from knockon.servicenow.base_tables import base_tables


def exists(schema: Schema, table: str) -> bool | None:
    """None where only the instance can tell. That a script names a table is no proof of it."""
    known = schema.table(table)
    is_described = known.complete or any(column.origin is Origin.EXPORT for column in known.columns.values())
    # A stock table of another scope comes with an application that may not be installed.
    if is_described or (table in base_tables() and known.scope == "global") or is_unknown_target(table):
        return True
    return None if re.fullmatch(r"\s*[\w$]+\s*", table) else False


def has_all_ancestors(schema: Schema, table: str) -> bool:
    return all(schema.table(each).complete or each in base_tables() for each in schema.chain(table))


def has_all_descendants(schema: Schema, table: str) -> bool:
    """The export that defines a table is taken to hold the tables that extend it."""
    return all(schema.table(each).complete for each in schema.family(table))


def sure_descendants(schema: Schema, table: str) -> list[str]:
    """The table, then those that the export shows to extend it. A stock one may need a plugin that is not there."""
    return [each for each in schema.family(table) if each == table or schema.table(each).complete]
