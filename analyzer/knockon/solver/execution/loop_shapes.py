"""What the text of a loop shows: how it takes its rows, whether it ends, and whether it only adds rows up."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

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
    subexpressions,
)

Known = TypeVar("Known")
# What is known of each variable at some point of a pass. None where no path arrives.
Knowledge: TypeAlias = Mapping[str, Known] | None


def parted(loop: ir.Loop) -> tuple[ir.Body, ir.Body]:
    """The statements that decide whether there is another pass, and the rest."""

    def leaves(statement: ir.Statement) -> bool:
        return any(isinstance(part, ir.Leave) and part.label == loop.label for part in ir.flatten((statement,)))

    end = next((index + 1 for index, part in enumerate(loop.body) if leaves(part)), 0)
    end += _takes_the_row_seen(loop.body[: end + 1]) is not None
    return loop.body[:end], loop.body[end:]


def driving_record(head: ir.Body) -> str | None:
    """The record, if a loop's test is its `next()` and nothing else."""
    match head:
        case (ir.NextRow(record=record, result=found), ir.If(test=Apply(op=Op.NOT, operands=(Var(name=tested),)))):
            return record if found == tested else None
    return _takes_the_row_seen(head)


def _takes_the_row_seen(head: ir.Body) -> str | None:
    """The record, if a loop begins as `while (rows.hasNext()) { rows.next();` does."""
    match head:
        case (ir.If(test=Apply(op=Op.NOT, operands=(About(seen, Fact.HAS_NEXT),))), ir.NextRow(record=taken)):
            return seen if seen == taken else None
    return None


def _expressions_in(body: ir.Body) -> Iterator[Expr]:
    return (each for part in ir.flatten(body) for whole in ir.expressions_of(part) for each in subexpressions(whole))


def _assigned_in(body: ir.Body) -> set[str]:
    parts = list(ir.flatten(body))
    results = (part.result for part in parts if isinstance(part, ir.NextRow | ir.Get | ir.Save))
    return {*results, *(part.variable for part in parts if isinstance(part, ir.Assign))}


def _after_a_pass(
    body: ir.Body,
    start: Mapping[str, Known],
    learn: Callable[[ir.Statement, Mapping[str, Known]], Mapping[str, Known]],
    either: Callable[[Known, Known], Known],
    decide: Callable[[Expr, Mapping[str, Known]], bool | None] = lambda test, known: None,
) -> Knowledge[Known]:
    """What is known where the paths that go round again meet. `learn` gives what a statement changes."""
    leaving: dict[str, Knowledge[Known]] = {}

    def meet(first: Knowledge[Known], second: Knowledge[Known]) -> Knowledge[Known]:
        if first is None or second is None:
            return second if first is None else first
        return {name: either(first[name], second[name]) for name in first}

    def walk(statements: ir.Body, known: Knowledge[Known]) -> Knowledge[Known]:
        for statement in statements:
            if known is None:
                break
            if isinstance(statement, ir.If):
                verdict = decide(statement.test, known)
                taken = walk(statement.then, None if verdict is False else known)
                known = meet(taken, walk(statement.otherwise, None if verdict else known))
            elif isinstance(statement, ir.Leave):
                leaving[statement.label], known = meet(leaving.get(statement.label), known), None
            elif isinstance(statement, ir.Block):
                known = meet(walk(statement.body, known), leaving.pop(statement.label, None))
            elif isinstance(statement, ir.Loop):
                while (wider := meet(known, walk(statement.body, known))) != known:
                    known = wider
                known = leaving.pop(statement.label, None)
            else:
                known = {**known, **learn(statement, known)}
        return known

    return walk(body, start)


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
        lost = dict[str, _Drift].fromkeys(_assigned_in((statement,)))
        return (
            lost | {statement.record: moved(known[statement.record], 1)} if isinstance(statement, ir.NextRow) else lost
        )

    names = _assigned_in(loop.body) | {part.record for part in ir.flatten(loop.body) if isinstance(part, ir.NextRow)}
    start: dict[str, _Drift] = {name: (name, 0) for name in names}
    after = _after_a_pass(loop.body, start, learn, lambda one, other: one if one == other else None) or {}
    return {name: each[1] for name, each in after.items() if each and each[0] == name}


def surely_ends(loop: ir.Loop) -> bool:
    """Whether no path goes round again once its queries and lists have run out and its counters are past any mark."""
    parts, drifts = list(ir.flatten(loop.body)), _drifts(loop)
    restarted = {part.record for part in parts if isinstance(part, ir.Open | ir.Follow | ir.RunQuery | ir.Get)}
    written = {part.record for part in parts if isinstance(part, ir.Write | ir.NextRow | ir.Initialize)} | restarted
    # A variable is what it was when last assigned, so one that a pass assigns once can stand for that expression.
    assignments = [part for part in parts if isinstance(part, ir.Assign)]
    times, changing = Counter(part.variable for part in assignments), _assigned_in(loop.body)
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
        return dict.fromkeys(_assigned_in((statement,)), False if has_run_out else None)

    start = dict[str, bool | None].fromkeys(changing)
    return _after_a_pass(loop.body, start, learn, lambda one, other: one if one == other else None, truth) is None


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
    assigned, used = _assigned_in(rest), list(_expressions_in(rest))
    of_head = {Var(name) for name in _assigned_in(head)}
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
    after = _after_a_pass(rest, start, learn, frozenset.union, lambda test, known: tests.append(_origins(test, known)))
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
