"""Whether a step has done further harm to rows that broke an invariant before it and still do."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from knockon.ir.formulas import Attribute, Binary, Exists, Formula, IsIn, Not, free_variables, operands, parts
from knockon.simulator.invariants.evaluation import Bindings, Evaluator


class Worsening:
    def __init__(self, evaluator: Evaluator, now: int) -> None:
        self._compiled, self._search, self._now = cache(evaluator.compile), cache(evaluator.search), now

    def is_worse(self, formula: Formula, bound: Bindings, wanted: bool = True) -> bool:
        """Whether the formula is not as wanted now, and either was before, or missed by less, or in another way."""
        before, after = map(bool, self._values(formula, bound))
        if after == wanted or before == wanted:
            return after != wanted
        match formula:
            case Not(operand):
                return self.is_worse(operand, bound, not wanted)
            case Binary("and" | "or", left, right):
                return self.is_worse(left, bound, wanted) or self.is_worse(right, bound, wanted)
            case Exists(variable, where) if not wanted:
                table = IsIn(variable, variable.table)
                found = self._search((variable,), (where,)).bindings(bound, self._now)
                return any(self._differs(table, each) or self.is_worse(where, each, False) for each in found)
            case Exists():
                return any(self._differs(part, bound) for part in _settled_parts(formula, bound))
        followed = (part.row for part in parts(formula) if isinstance(part, Attribute))
        if any(self._differs(row, bound) for row in followed if free_variables(row) <= bound.keys()):
            return True
        if isinstance(formula, Binary) and (misses := self._misses(formula, bound, wanted)):
            return misses[1] > misses[0]
        return any(self._differs(operand, bound) for operand in operands(formula))

    def _misses(self, comparison: Binary, bound: Bindings, wanted: bool) -> list[float]:
        """By how much a comparison of numbers or dates was missed, before and now. Empty for other values."""
        left, right = self._values(comparison.left, bound), self._values(comparison.right, bound)
        if any(value is None or isinstance(value, bool | str) for value in (*left, *right)):
            return []
        excesses = [one - other for one, other in zip(left, right, strict=True)]
        return [abs(each) if comparison.operator == "==" else each if wanted else -each for each in excesses]

    def _values(self, formula: Formula, bound: Bindings) -> list[Any]:
        return [self._compiled(formula)(bound, time) for time in (self._now - 1, self._now)]

    def _differs(self, formula: Formula, bound: Bindings) -> bool:
        before, after = self._values(formula, bound)
        return bool(before != after)


def _settled_parts(formula: Formula, bound: Bindings) -> Iterator[Formula]:
    """The largest parts of a search that do not depend on the row tried: what it is looking for."""
    for operand in operands(formula):
        if free_variables(operand) <= bound.keys():
            yield operand
        else:
            yield from _settled_parts(operand, bound)
