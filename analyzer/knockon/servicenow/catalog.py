"""Catalog variables that one record shares with another."""

from knockon.ir.schema import Schema

# A catalog task has the variables of the requested item that this field refers to.
ITEM_FIELD = "request_item"
SHARED_WRITE = "sets a catalog variable through a task, which shares it with its requested item"


def shares_variables(schema: Schema, table: str) -> bool:
    return schema.extends(table, "sc_task")
