"""Which rows a violation rests on. It stands for as long as none of them changes and no row joins their searches."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

from knockon.ir.actions import State
from knockon.ir.formulas import (
    Attribute,
    Bound,
    Earlier,
    Exists,
    Formula,
    Invariant,
    IsIn,
    Old,
    Sum,
    operands,
    parts,
)
from knockon.ir.outcomes import Violation
from knockon.ir.schema import Schema
from knockon.simulator.invariants.evaluation import Bindings, Evaluator, conjuncts, indexed_field, join_sides

# Shaped as in `Outcome.lookups`.
Lookup: TypeAlias = tuple[str, str, str]


def lookups_behind(
    violations: Iterable[Violation], invariants: Sequence[Invariant], schema: Schema, history: Sequence[State]
) -> Iterator[Lookup]:
    walk, by_name = _Walk(schema, history), {invariant.name: invariant for invariant in invariants}
    for violation in violations:
        invariant = by_name[violation.invariant]
        bound = {row.name: sys_id for row, (_, sys_id) in zip(invariant.rows, violation.records, strict=True)}
        yield from (("", "sys_id", sys_id) for sys_id in bound.values())
        yield from walk.lookups(invariant.body, bound, len(history) - 1)


class _Walk:
    def __init__(self, schema: Schema, history: Sequence[State]) -> None:
        self._schema, self._evaluator = schema, Evaluator(schema, history)
        self._compiled = cache(self._evaluator.compile)
        self._search = cache(self._evaluator.search)

    def lookups(self, formula: Formula, bound: Bindings, time: int) -> Iterator[Lookup]:
        if isinstance(formula, Exists | Sum):
            yield from self._searched(formula, bound, time)
            return
        if isinstance(formula, Attribute | IsIn):
            yield "", "sys_id", self._compiled(formula.row)(bound, time) or ""
        times = range(time) if isinstance(formula, Earlier) else [max(time - isinstance(formula, Old), 0)]
        for moment in times:
            for operand in operands(formula):
                yield from self.lookups(operand, bound, moment)

    def _searched(self, formula: Exists | Sum, bound: Bindings, time: int) -> Iterator[Lookup]:
        variable = formula.variable
        for condition in conjuncts(formula.where):
            match join_sides(condition, variable.name):
                case Attribute(Bound(), table, column) as own, other if indexed_field(own):
                    root = "" if column.name == "sys_id" else self._schema.root(table)
                    yield root, column.name, self._compiled(other)(bound, time) or ""
                    yield from self.lookups(other, bound, time)
                    for each in self._search((variable,), (condition,)).bindings(bound, time):
                        for operand in operands(formula):
                            yield from self.lookups(operand, each, time)
                    return
        tables = {part.table for part in parts(formula) if isinstance(part, Bound | Attribute | IsIn)}
        yield from ((self._schema.root(table), "", "") for table in tables)
