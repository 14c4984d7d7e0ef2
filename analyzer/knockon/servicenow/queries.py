"""How the platform reads the parts of a query."""

from collections.abc import Sequence

from knockon.ir.schema import Schema

# P77
NO_ROWS_PROPERTY = "glide.invalid_query.returns_no_rows"
# P14
RETEST_PROPERTY = "glide.businessrule.async_condition_check"


def listed(text: str) -> list[str]:
    """The items of an IN."""
    return [item.strip() for item in text.split(",")]


def lacks_path(schema: Schema, table: str, path: Sequence[str]) -> bool:
    """Whether some field on a dot-walk is certain not to exist."""
    if len(path) == 1:
        return schema.lacks(table, path[0])
    for name in path:
        if schema.lacks(table, name):
            return True
        table = schema.column(table, name).reference
    return False
