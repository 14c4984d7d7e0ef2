"""For which rows the last step can have changed an invariant's truth: references are followed back from its changes."""

from collections.abc import Mapping
from functools import cache
from typing import TypeAlias

from knockon.ir.formulas import Attribute, Bound, Exists, Formula, Invariant, IsIn, Sum, operands
from knockon.simulator.invariants.evaluation import Evaluator, conjuncts, indexed_field, join_sides

# The quantifier that binds each inner variable, and the scope around it.
_Scope: TypeAlias = Mapping[str, tuple[Exists | Sum, "_Scope"]]


class _Everywhere(Exception):
    """A change bears on rows that no reference leads to, as it does through a count of a whole table."""


def affected_rows(invariant: Invariant, evaluator: Evaluator, now: int) -> dict[str, set[str]] | None:
    """By variable. A binding that has none of these rows is as true as it was. None if any binding may differ."""
    if invariant.about_step or not now:
        return None
    trail = _Trail(evaluator, (now - 1, now))
    try:
        for row in invariant.rows:
            trail.back(row, trail.changed(row.table, "sys_id"), {})
        trail.visit(invariant.body, {})
    except _Everywhere:
        return None
    return trail.rows


class _Trail:
    def __init__(self, evaluator: Evaluator, times: tuple[int, int]) -> None:
        self._evaluator, self._times = evaluator, times
        self.changed = cache(self._changed)
        self.rows: dict[str, set[str]] = {}

    def _changed(self, table: str, field: str) -> set[str]:
        """The rows that came, went, or have another value in this field."""
        before, after = (self._evaluator.table(table, time) for time in self._times)
        pairs = ((sys_id, before.get(sys_id), after.get(sys_id)) for sys_id in after.differences(before))
        return {sys_id for sys_id, old, new in pairs if not (old and new) or old[1].get(field) != new[1].get(field)}

    def visit(self, formula: Formula, scope: _Scope) -> None:
        match formula:
            case Attribute(row, table, column):
                self.back(row, self.changed(table, column.name), scope)
            case IsIn(row, table):
                self.back(row, self.changed(table, "sys_id"), scope)
            case Exists() | Sum():
                scope = {**scope, formula.variable.name: (formula, scope)}
                self.back(formula.variable, self.changed(formula.variable.table, "sys_id"), scope)
        for operand in operands(formula):
            self.visit(operand, scope)

    def back(self, formula: Formula, values: set[str], scope: _Scope) -> None:
        """Notes the rows for which the formula has one of these values, before the step or after it."""
        if not values:
            return
        if isinstance(formula, Bound) and formula.name in scope:
            self._back_through(*scope[formula.name], values)
        elif isinstance(formula, Bound):
            self.rows.setdefault(formula.name, set()).update(values)
        elif isinstance(formula, Attribute) and (field := indexed_field(formula)) and "" not in values:
            views = (self._evaluator.table(formula.table, time) for time in self._times)
            holders = {sys_id for view in views for value in values for sys_id in view.having(field, value)}
            self.back(formula.row, holders, scope)
        else:
            raise _Everywhere

    def _back_through(self, quantifier: Exists | Sum, outer: _Scope, sys_ids: set[str]) -> None:
        variable = quantifier.variable
        joins = filter(None, (join_sides(condition, variable.name) for condition in conjuncts(quantifier.where)))
        join = next((sides for sides in joins if all(map(indexed_field, sides))), None)
        if join is None:
            raise _Everywhere
        key = self._evaluator.compile(join[0])
        keys = {
            key({variable.name: sys_id}, time) or ""
            for time in self._times
            for sys_id in sys_ids
            if self._evaluator.table(variable.table, time).get(sys_id)
        }
        self.back(join[1], keys, outer)
