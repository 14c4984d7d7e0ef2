"""The tables and fields in a formula that nothing else knows. Each may be a slip, which would test nothing."""

from collections.abc import Iterable

from knockon.ir.actions import State
from knockon.ir.formulas import Attribute, Bound, Formula, IsIn, parts
from knockon.ir.schema import Schema, is_unknown_target


def unknown_names(formulas: Iterable[Formula], schema: Schema, state: State | None) -> list[str]:
    """Each `table` and `table.field` that is not in the export, the stock tables or the state."""
    given, names = state.tables if state else {}, []
    for part in parts(*formulas):
        if not isinstance(part, Bound | IsIn | Attribute):
            continue
        is_anywhere = is_unknown_target(part.table)
        if not (is_anywhere or part.table in schema.tables or part.table in given):
            classes = (row.get("sys_class_name") for rows in given.values() for row in rows)
            if part.table not in classes:
                names.append(part.table)
                continue
        if isinstance(part, Attribute) and (field := part.column.name) not in schema.field_names(part.table):
            holders = (rows for table, rows in given.items() if is_anywhere or schema.overlap(table, part.table))
            if not any(field in row for rows in holders for row in rows):
                names.append(f"{part.table[1:] if is_anywhere else part.table}.{field}")
    return list(dict.fromkeys(names))


def name_doubts(subject: str, formulas: Iterable[Formula], schema: Schema, state: State | None) -> list[str]:
    """A sentence for each unknown name. `subject` says whose formulas they are."""
    return [f"{subject} {unknown_name_clause(name)}." for name in unknown_names(formulas, schema, state)]


def unknown_name_clause(name: str) -> str:
    return f"reads {name}, which is not in the export, the stock tables or the state and may be misspelt"
