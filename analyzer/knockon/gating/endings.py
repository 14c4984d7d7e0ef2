"""How a replayed save leaves one field, in a form in which two versions can be compared."""

from collections.abc import Hashable

from knockon.analysis.graph.accesses import FieldKey
from knockon.checks.questions.replays import rows_of, stored_values
from knockon.ir.actions import Witness
from knockon.ir.outcomes import DELETED, Change, Outcome
from knockon.solver.differences import ROWS

# Stands for whether the save is refused.
REFUSAL = ("", "")


def _bearing(outcome: Outcome, key: FieldKey) -> list[Change]:
    return [change for change in outcome.changes if key[1] in (change.field, ROWS)]


def is_exact(outcome: Outcome, key: FieldKey) -> bool:
    return key == REFUSAL or all(change.exact for change in _bearing(outcome, key))


def _come_and_gone(outcome: Outcome, witness: Witness) -> tuple[tuple[str, str], ...]:
    """The table and sys_id of each deleted row, and the table of each inserted one."""
    old_rows = rows_of(witness) | {outcome.action.record}
    rows = {
        (change.table, change.sys_id)
        for change in outcome.changes
        if change.field == DELETED or change.sys_id not in old_rows
    }
    return tuple(sorted((table, row if row in old_rows else "") for table, row in rows))


def ending(outcome: Outcome, key: FieldKey, witness: Witness) -> Hashable:
    if key == REFUSAL:
        return outcome.aborted
    if key[1] == ROWS:
        return _come_and_gone(outcome, witness)
    stored = stored_values(outcome, rows_of(witness) | {outcome.action.record})
    return tuple(sorted(each for (_, field), values in stored.items() if field == key[1] for each in values.elements()))


def described(outcome: Outcome, key: FieldKey, witness: Witness) -> str:
    if key == REFUSAL:
        return "refused" if outcome.aborted else "saved"
    if key[1] == ROWS:
        rows = _come_and_gone(outcome, witness)
        deleted = sum(bool(row) for _, row in rows)
        return f"{len(rows) - deleted} inserted, {deleted} deleted"
    return (
        ", ".join(sorted(change.new for change in _bearing(outcome, key))) if _bearing(outcome, key) else "(unchanged)"
    )
