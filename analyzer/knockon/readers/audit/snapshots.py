"""The audit rows that lie between two snapshots of the same tables."""

from collections.abc import Iterator, Mapping

from knockon.errors import InputError
from knockon.ir.actions import Row, State
from knockon.ir.outcomes import DELETED
from knockon.ir.schema import SYSTEM_COLUMNS
from knockon.readers.audit.rows import AuditRow, Log, LoggedStep


def log_between(before: State, after: State, name: str) -> Log:
    """One step that takes `before` to `after`."""
    if missing := sorted(table for table in before.tables if before.tables[table] and table not in after.tables):
        raise InputError(
            f"{name}: the later snapshot lacks {', '.join(missing)}. Give the same tables in both; [] is an empty one"
        )
    return Log(name, (LoggedStep(tuple(_differences(_records(before), _records(after)))),), before)


def _records(state: State) -> dict[tuple[str, str], Row]:
    rows = ((table, row) for table, rows in state.tables.items() for row in rows)
    return {(row.get("sys_class_name") or table, row.get("sys_id", "")): row for table, row in rows}


def _differences(before: Mapping[tuple[str, str], Row], after: Mapping[tuple[str, str], Row]) -> Iterator[AuditRow]:
    for (table, key), new in after.items():
        old = before.get((table, key), {})
        for name in {**old, **new}:
            if name not in SYSTEM_COLUMNS and old.get(name, "") != new.get(name, ""):
                yield AuditRow(table, name, old.get(name, ""), new.get(name, ""), key, version="1" if old else "0")
    for table, key in before:
        if (table, key) not in after:
            yield AuditRow(table, DELETED, DELETED, DELETED, key)
