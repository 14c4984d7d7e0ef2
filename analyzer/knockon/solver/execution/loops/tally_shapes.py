"""Which loops do nothing but count, add up or look for rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from knockon.ir import statements as ir
from knockon.ir.expressions import (
    About,
    Aggregate,
    Apply,
    Const,
    Expr,
    Matches,
    Op,
    Read,
    Unknown,
    Var,
    operands_of,
    subexpressions,
)
from knockon.solver.execution.loops.passes import after_a_pass, assigned_in, driving_record, parted


@dataclass(frozen=True, slots=True)
class Tally:
    """A loop over rows that leaves nothing behind but sums, and flags that any one row can set."""

    loop: ir.Loop
    record: str
    sums: tuple[str, ...]
    flags: Mapping[str, Const]
    # The variables that the running sums pass through, which must all hold numbers.
    running: frozenset[str]
    # What it reads that is the same for every row.
    fixed: tuple[Expr, ...]


# What a variable can hold: ("start", v) is the value of v when the pass began, and ("sum", v) that plus an amount.
_Origins: TypeAlias = frozenset[tuple[str, object]]
_OF_THE_ROW: _Origins = frozenset({("row", None)})
_TANGLED: _Origins = frozenset({("tangled", None)})


def _is_of_the_row(origins: _Origins) -> bool:
    return all(kind in ("row", "constant") for kind, _ in origins)


def _origins(value: Expr, known: Mapping[str, _Origins]) -> _Origins:
    if isinstance(value, Var | Const):
        return frozenset({("constant", value)}) if isinstance(value, Const) else known.get(value.name, _OF_THE_ROW)
    operands = [_origins(operand, known) for operand in operands_of(value)]
    carrying = [index for index, origins in enumerate(operands) if not _is_of_the_row(origins)]
    if not carrying:
        return _OF_THE_ROW
    match value, carrying:
        case Apply(Op.CHOOSE), _ if 0 not in carrying:
            return operands[1] | operands[2]
        case (Apply(Op.ADD), [_]) | (Apply(Op.SUBTRACT | Op.NUMBER, (Var() | Apply(Op.NUMBER), *_)), [0]):
            if all(kind in ("start", "sum") for kind, _ in operands[carrying[0]]):
                return frozenset(("sum", name) for _, name in operands[carrying[0]])
    return _TANGLED


def tallies_in(body: ir.Body) -> dict[str, Tally]:
    """By label. `body` is all the code that can read what the loops leave."""
    loops = [part for part in ir.flatten(body) if isinstance(part, ir.Loop)]
    reads = Counter(each.name for each in _expressions_in(body) if isinstance(each, Var)) if loops else Counter()
    return {loop.label: tally for loop in loops if (tally := _tally(loop, reads))}


def _tally(loop: ir.Loop, reads: Counter[str]) -> Tally | None:
    head, rest = parted(loop)
    only_computes = all(isinstance(part, ir.Assign | ir.If | ir.Block | ir.Leave) for part in ir.flatten(rest))
    if not (record := driving_record(head)) or not only_computes or ir.can_jump_out(rest):
        return None
    assigned, used = assigned_in(rest), list(_expressions_in(rest))
    of_head = {Var(name) for name in assigned_in(head)}
    if any(isinstance(each, Unknown | Matches) or each in of_head for each in used):
        return None
    if any(isinstance(each, About | Aggregate) and each.record == record for each in used):
        return None
    tests: list[_Origins] = []
    running: set[str] = set()

    def learn(statement: ir.Statement, known: Mapping[str, _Origins]) -> Mapping[str, _Origins]:
        assert isinstance(statement, ir.Assign)
        origins = _origins(statement.value, known)
        running.update([statement.variable] if any(kind == "sum" for kind, _ in origins) else ())
        return {statement.variable: origins}

    start: dict[str, _Origins] = {name: frozenset({("start", name)}) for name in assigned}
    after = after_a_pass(rest, start, learn, frozenset.union, lambda test, known: tests.append(_origins(test, known)))
    if after is None or not all(map(_is_of_the_row, tests)):
        return None
    sums, flags = [], {}
    for name in sorted(assigned.intersection(reads - Counter(each.name for each in used if isinstance(each, Var)))):
        match list(after[name] - start[name]):
            case [("sum", source)] if source == name:
                sums.append(name)
            case [("constant", Const() as value)]:
                flags[name] = value
            case [_, *_]:
                return None
    fixed = (
        each
        for each in used
        if not (isinstance(each, Const) or operands_of(each))
        and not (each.name in assigned if isinstance(each, Var) else isinstance(each, Read) and each.record == record)
    )
    return Tally(loop, record, tuple(sums), flags, frozenset(running), tuple(fixed))


def _expressions_in(body: ir.Body) -> Iterator[Expr]:
    return (each for part in ir.flatten(body) for whole in ir.expressions_of(part) for each in subexpressions(whole))
