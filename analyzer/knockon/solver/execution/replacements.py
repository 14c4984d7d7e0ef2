"""When one run's write to a field replaces another's, at a cost that grows only with the pairs of rival writes."""

from collections.abc import Iterator, Sequence

from knockon.solver.execution.trace import Assignment, Run
from knockon.solver.logic import text
from knockon.solver.logic.terms import FALSE, Term, and_, not_, or_


class Replacements:
    """Among the writes to one field, in their order. Of a run's writes to one row, only the last stored one counts."""

    def __init__(self, writes: Sequence[Assignment]) -> None:
        self._writes, self._places = writes, {write: place for place, write in enumerate(writes)}
        self._rivals: dict[Run, list[Assignment]] = {}
        self._counts: dict[Assignment, Term] = {}
        later: dict[Run, dict[Term, Term]] = {}
        for write in reversed(writes):
            by_row = later.setdefault(write.run, {})
            is_redone = or_(*(and_(saved, text.same(row, write.row)) for row, saved in by_row.items()))
            self._counts[write] = and_(write.saved, not_(is_redone))
            by_row[write.row] = or_(by_row.get(write.row, FALSE), write.saved)

    def of_write(self, first: Assignment) -> Iterator[tuple[Assignment, Term]]:
        """Each later write of another run, and when it is the next to that row, with another value."""
        if first.run not in self._rivals:
            self._rivals[first.run] = [write for write in self._writes if write.run is not first.run]
        later = [write for write in self._rivals[first.run] if self._places[write] > self._places[first]]
        return self._replacing(first.row, first.value, self._counts[first], later)

    def of_value(self, row: Term, value: Term, stands: Term) -> Iterator[tuple[Assignment, Term]]:
        """The same for a value that a row has before any of the writes."""
        return self._replacing(row, value, stands, self._writes)

    def _replacing(
        self, row: Term, value: Term, stands: Term, later: Sequence[Assignment]
    ) -> Iterator[tuple[Assignment, Term]]:
        replaced = FALSE
        for write in later:
            if (still_stands := and_(stands, not_(replaced))) is FALSE:
                return
            hits = and_(self._counts[write], text.same(write.row, row))
            yield write, and_(still_stands, hits, not_(text.same(write.value, value)))
            replaced = or_(replaced, hits)
