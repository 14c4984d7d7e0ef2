"""Reading the simulator's outcome for what the solver claimed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from knockon.ir.actions import State, Witness
from knockon.ir.outcomes import Change, Firing, Outcome
from knockon.ir.rules import Operation
from knockon.ir.source import RuleRef

_NEW = "(new)"


@dataclass(frozen=True, slots=True)
class Clash:
    """Two writes to one field of one row, and the write whose value was stored in the end."""

    first: Change
    second: Change
    last: Change


def clash_in(outcome: Outcome, field: str, first: str | None, second: str) -> Clash | None:
    """`first` and `second` are rule sys_ids. None is the action."""
    writes = [write for write in outcome.writes if write.field == field and write.saved]
    for index, later in enumerate(writes):
        if later.exact and later.rule and later.rule.sys_id == second:
            on_row = [write for write in writes if write.sys_id == later.sys_id]
            for earlier in reversed(writes[:index]):
                is_theirs = (earlier.rule.sys_id if earlier.rule else None) == first
                if is_theirs and earlier.exact and earlier.sys_id == later.sys_id and earlier.new != later.new:
                    net = (
                        change for change in outcome.changes if (change.sys_id, change.field) == (later.sys_id, field)
                    )
                    return Clash(earlier, later, next(net, on_row[-1]))
    return None


def causes_of(outcome: Outcome, firing: Firing) -> list[Firing]:
    """The firings that led to this one, the first first, and itself."""
    return [firing] if firing.cause is None else [*causes_of(outcome, outcome.fired[firing.cause]), firing]


def chain_to(outcome: Outcome, change: Change) -> list[RuleRef]:
    return [] if change.firing is None else [each.rule for each in causes_of(outcome, outcome.fired[change.firing])]


def stored_values(outcome: Outcome, old_rows: Collection[str]) -> dict[tuple[str, str], Counter[tuple[str, str]]]:
    """By table and field, the (row, value) pairs that were stored. Rows that rules inserted all look alike."""
    own_row = outcome.action.record if outcome.action.operation is Operation.INSERT else ""
    new_rows = {change.sys_id for change in outcome.changes} - {*old_rows, own_row}
    found: dict[tuple[str, str], Counter[tuple[str, str]]] = {}
    for change in outcome.changes:
        if change.exact:
            row, value = (_NEW if text in new_rows else text for text in (change.sys_id, change.new))
            found.setdefault((change.table, change.field), Counter())[row, value] += 1
    return found


def differing_fields(first: Outcome, second: Outcome, old_rows: Collection[str]) -> list[tuple[str, str]]:
    """The (table, field) pairs that two outcomes are known to leave different."""
    one, other = stored_values(first, old_rows), stored_values(second, old_rows)
    unsure = {
        (change.table, change.field) for outcome in (first, second) for change in outcome.changes if not change.exact
    }
    return sorted(key for key in {*one, *other} - unsure if one.get(key) != other.get(key))


def rows_of(witness: Witness) -> set[str]:
    return {row.get("sys_id", "") for rows in witness.state.tables.values() for row in rows}


def without_idle_rows(witness: Witness, given: State) -> Witness | None:
    """Less the rows of the solver's making that are empty and that nothing points at, if there are any."""
    tables, session = witness.state.tables, witness.state.session
    named = {
        session.user,
        *(value for each in witness.actions for value in (each.record, *(each.fields or {}).values())),
    }
    named.update(value for rows in tables.values() for row in rows for name, value in row.items() if name != "sys_id")
    named.update(row.get("sys_id") for rows in given.tables.values() for row in rows)
    kept = {
        table: [row for row in rows if row.get("sys_id") in named or row.keys() - {"sys_id", "sys_class_name"}]
        for table, rows in tables.items()
    }
    return None if kept == tables else replace(witness, state=replace(witness.state, tables=kept))
