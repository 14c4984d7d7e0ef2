"""Whether the text of a loop shows that it ends."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

from knockon.ir import statements as ir
from knockon.ir.expressions import (
    About,
    Aggregate,
    Apply,
    Const,
    Expr,
    Fact,
    Matches,
    Op,
    Read,
    Returns,
    Unknown,
    Var,
    operands_of,
)
from knockon.solver.execution.loops.passes import after_a_pass, assigned_in

# The variable whose value at the start of the pass this is, and the sign of what has been added to it.
_Drift: TypeAlias = tuple[str, int] | None


def _drifts(loop: ir.Loop) -> dict[str, int]:
    """The variables that each pass raises or lowers by a constant, and the queries that it takes a row from."""

    def drift(value: Expr, known: Mapping[str, _Drift]) -> _Drift:
        match value:
            case Var(name):
                return known.get(name)
            case Apply(Op.NUMBER, (operand,)):
                return drift(operand, known)
            case Apply(Op.ADD | Op.SUBTRACT as op, (operand, Const(int(amount) | float(amount)))) if amount:
                return moved(drift(operand, known), 1 if (amount > 0) == (op is Op.ADD) else -1)
        return None

    def moved(before: _Drift, sign: int) -> _Drift:
        return (before[0], sign) if before and before[1] != -sign else None

    def learn(statement: ir.Statement, known: Mapping[str, _Drift]) -> Mapping[str, _Drift]:
        if isinstance(statement, ir.Assign):
            return {statement.variable: drift(statement.value, known)}
        lost = dict[str, _Drift].fromkeys(assigned_in((statement,)))
        return (
            lost | {statement.record: moved(known[statement.record], 1)} if isinstance(statement, ir.NextRow) else lost
        )

    names = assigned_in(loop.body) | {part.record for part in ir.flatten(loop.body) if isinstance(part, ir.NextRow)}
    start: dict[str, _Drift] = {name: (name, 0) for name in names}
    after = after_a_pass(loop.body, start, learn, lambda one, other: one if one == other else None) or {}
    return {name: each[1] for name, each in after.items() if each and each[0] == name}


def surely_ends(loop: ir.Loop) -> bool:
    """Whether no path goes round again once its queries and lists have run out and its counters are past any mark."""
    parts, drifts = list(ir.flatten(loop.body)), _drifts(loop)
    restarted = {part.record for part in parts if isinstance(part, ir.Open | ir.Follow | ir.RunQuery | ir.Get)}
    written = {part.record for part in parts if isinstance(part, ir.Write | ir.NextRow | ir.Initialize)} | restarted
    # A variable is what it was when last assigned, so one that a pass assigns once can stand for that expression.
    assignments = [part for part in parts if isinstance(part, ir.Assign)]
    times, changing = Counter(part.variable for part in assignments), assigned_in(loop.body)
    sources = {part.variable: part.value for part in assignments if times[part.variable] == 1}

    def trend(value: Expr, seen: frozenset[str] = frozenset()) -> int | None:
        """Whether it grows without end, falls without end, or stays as it is."""
        match value:
            case Var(name) if name in changing and name not in drifts:
                return trend(sources[name], seen | {name}) if name in sources and name not in seen else None
            case Var(name):
                return drifts.get(name, 0)
            case Read(record=record) | Aggregate(record=record) | Matches(record=record):
                return None if record in written else 0
            case About(record=record):
                return None if record in restarted else 0
            case Apply(Op.ADD | Op.SUBTRACT | Op.NUMBER, (first, *others)) if all(trend(o, seen) == 0 for o in others):
                return trend(first, seen)
            case Apply(Op.MULTIPLY, (first, Const(int(factor)))) if factor > 0:
                return trend(first, seen)
            case Unknown(gap=gap):
                # The length of a list that is not tracked.
                return None if gap else 0
        return 0 if all(trend(operand, seen) == 0 for operand in operands_of(value)) else None

    def truth(test: Expr, known: Mapping[str, bool | None]) -> bool | None:
        match test:
            case Const(bool(value)):
                return value
            case Var(name):
                return known.get(name)
            case Apply(Op.NOT, (operand,)):
                return None if (inner := truth(operand, known)) is None else not inner
            case Apply(Op.AND | Op.OR as op, operands):
                truths = {truth(operand, known) for operand in operands}
                return op is Op.OR if (op is Op.OR) in truths else None if None in truths else op is Op.AND
            case Apply(Op.LESS | Op.AT_MOST, (low, high)):
                first, second = trend(low), trend(high)
                if first is None or second is None or first == second:
                    return None
                # No counter gets past a mark that is NaN.
                return first < second if first > second or isinstance(low, Const) or isinstance(high, Const) else None
            case About(record, Fact.HAS_NEXT) if drifts.get(record) and record not in restarted:
                return False
            case Unknown(gap=None, returns=Returns.BOOLEAN):
                # Whether a list or an object that is not tracked has another item.
                return False
        return None

    def learn(statement: ir.Statement, known: Mapping[str, bool | None]) -> Mapping[str, bool | None]:
        if isinstance(statement, ir.Assign):
            return {statement.variable: truth(statement.value, known)}
        has_run_out = isinstance(statement, ir.NextRow) and statement.record not in restarted
        return dict.fromkeys(assigned_in((statement,)), False if has_run_out else None)

    start = dict[str, bool | None].fromkeys(changing)
    return after_a_pass(loop.body, start, learn, lambda one, other: one if one == other else None, truth) is None
