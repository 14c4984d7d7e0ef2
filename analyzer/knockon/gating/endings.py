"""How a replayed save ends in one respect, in a form in which two versions can be compared."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

from knockon.ir.outcomes import DELETED, UNKNOWN, Change, Outcome
from knockon.ir.schema import Schema
from knockon.search.replay import Replay, stored_values


class Kind(Enum):
    REFUSAL = auto()
    VALUE = auto()
    # Which rows of a table there are.
    ROWS = auto()
    # Messages, events and outbound calls.
    EFFECTS = auto()


@dataclass(frozen=True, slots=True)
class Respect:
    kind: Kind
    table: str = ""
    field: str = ""

    def _changes(self, outcome: Outcome, schema: Schema) -> list[Change]:
        named = (each for each in outcome.changes if self.kind is Kind.ROWS or each.field == self.field)
        return [each for each in named if schema.overlap(each.table, self.table)]

    def is_exact(self, outcome: Outcome, schema: Schema) -> bool:
        if self.kind is Kind.EFFECTS:
            return not any(UNKNOWN in each.text for each in outcome.effects if each.kind == "event")
        return self.kind is Kind.ROWS or all(change.exact for change in self._changes(outcome, schema))

    def ending(self, outcome: Outcome, start: Replay, schema: Schema) -> Hashable:
        if self.kind is Kind.VALUE:
            stored = stored_values(outcome, start.old_rows).items()
            own = (
                values for (table, field), values in stored if field == self.field and schema.overlap(table, self.table)
            )
            return tuple(sorted(each for values in own for each in values.elements()))
        if self.kind is Kind.ROWS:
            changes, own_row = self._changes(outcome, schema), outcome.action.record
            added = {each.sys_id for each in changes if each.sys_id in outcome.inserted and each.sys_id != own_row}
            return len(added), frozenset(each.sys_id for each in changes if each.field == DELETED)
        return self.described(outcome, start, schema)

    def described(self, outcome: Outcome, start: Replay, schema: Schema) -> str:
        if self.kind is Kind.REFUSAL:
            return "refused" if outcome.aborted else "saved"
        if self.kind is Kind.EFFECTS:
            # An exception's text holds its line, which any edit can move.
            said = (each.kind if each.kind == "exception" else f"{each.kind}: {each.text}" for each in outcome.effects)
            return "; ".join(sorted(said)) or "(none)"
        changes = self._changes(outcome, schema)
        if self.kind is Kind.ROWS:
            deleted = {each.sys_id for each in changes if each.field == DELETED}
            added = {each.sys_id for each in changes}.intersection(outcome.inserted) - {outcome.action.record}
            return f"{len(added)} inserted, {len(deleted)} deleted"
        values = Counter(sorted(change.new for change in changes))
        return (
            ", ".join(value if n == 1 else f"{value} on {n} rows" for value, n in values.items())
            if changes
            else "(unchanged)"
        )
