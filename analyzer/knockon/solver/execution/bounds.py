"""How far loops are followed, and what a proof must allow for in the passes beyond.

For a proof, one further pass stands for all the rest. What it does to its own row is done to every
remaining row where that is plainly the same for each. Whatever else it changes becomes a doubt.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial

from knockon.analysis.graph.effects import tables_queried
from knockon.ir import statements as ir
from knockon.ir.expressions import Const, Var, operands_of, subexpressions
from knockon.ir.rules import Operation, Rule
from knockon.ir.schema import UPDATE_STAMPS
from knockon.ir.source import Gap, GapKind, Span
from knockon.solver.database.results import Results
from knockon.solver.database.store import Entry
from knockon.solver.execution.context import Context
from knockon.solver.execution.trace import Doubt, Run, ShortLoop
from knockon.solver.logic.terms import EMPTY, FALSE, TRUE, Op, Sort, Term, and_, const, free, given

# A table that the state gives is followed row by row, up to this many rows that may or may not match.
MAX_UNCERTAIN_ROWS = 12
MAX_PASSES = 300
_MOST_COUNTED = 5


def passes_for(execution: Context, results: Results | None, run: Run | None) -> int:
    """How many passes are followed, not counting those that are certain to happen."""
    if results and results.is_closed:
        return MAX_UNCERTAIN_ROWS
    is_nested = run is not None and run.cause is not None
    return execution.limits.nested_rows if is_nested else execution.limits.rows


@lru_cache(maxsize=256)
def rows_counted_by(rule: Rule) -> int:
    """One more than the largest small number at which a rule stops a query, or against which it tests a counter."""
    parts = list(ir.flatten(rule.code.body))
    counters = {
        Var(part.variable)
        for part in parts
        if isinstance(part, ir.Assign) and operands_of(part.value) == (Var(part.variable), Const(1))
    }
    marks = [part.value for part in parts if isinstance(part, ir.SetOption) and part.option is ir.Option.LIMIT]
    for expression in (each for part in parts for whole in ir.expressions_of(part) for each in subexpressions(whole)):
        if not counters.isdisjoint(operands_of(expression)):
            marks += operands_of(expression)
    numbers = (mark.value for mark in marks if isinstance(mark, Const) and isinstance(mark.value, int))
    return max((number + 1 for number in numbers if number <= _MOST_COUNTED), default=0)


def cut_short(span: Span, passes: int) -> Gap:
    return Gap(GapKind.LIMIT, f"has a loop that was followed for {passes} passes and may go on", span)


def for_each_row(
    execution: Context, results: Results, guard: Term, run: Run | None, visit: Callable[[Term, Term], None]
) -> None:
    uncertain = 0
    for index in range(MAX_PASSES + 1):
        found, row = results.row(index)
        if (reached := and_(guard, found)) is FALSE:
            return
        if uncertain >= passes_for(execution, results, run) or index == MAX_PASSES:
            gap = cut_short(run.rule.span if run else Span(), index)
            execution.trace.cut_loops.append(reached)
            execution.trace.looping.update([run.rule] if run else ())
            if execution.for_proof:
                with further_passes(execution, reached, gap, run, ShortLoop(results, index)):
                    visit(row, reached)
            return
        uncertain += found is not TRUE
        visit(row, reached)


@contextmanager
def further_passes(
    execution: Context, guard: Term, gap: Gap, run: Run | None, loop: ShortLoop | None, body: ir.Body = ()
) -> Iterator[None]:
    """Surrounds the pass that stands for all the rest."""
    store, trace = execution.store, execution.trace
    gap = execution.located(gap, run.rule) if run else gap
    # A limit can leave any row out, so the pass says nothing of the others.
    loop = None if loop and loop.results.is_limited else loop
    start, queued, begun = store.time, len(execution.jobs), len(trace.runs)
    yield
    lookups = [(rule, execution.graph.accesses(rule).queried) for rule in {each.rule for each in trace.runs[begun:]}]
    if run:
        lookups.append((run.rule, frozenset(tables_queried(run.rule, store.schema, body))))
    row = loop.results.row(loop.last)[1] if loop else None
    for entry in store.log[start:]:
        fields = frozenset(store.schema.column(entry.table, name).key for name in (*entry.fields, *UPDATE_STAMPS))
        tables = frozenset(() if entry.operation is Operation.UPDATE else (entry.table,))
        if loop is None or given(entry.row, entry.guard) is not row or entry.selects:
            if not _allow_on_any_row(execution, entry, guard, gap):
                trace.doubts.append(Doubt(entry.guard, gap, fields, tables))
            continue
        trace.short_loops.append(replace(loop, room=loop.last + 1))
        skipped = Doubt(entry.guard, gap, fields, tables, loop.results.table)
        if any(_can_see(execution, rule, queried, skipped) for rule, queried in lookups):
            trace.doubts.append(replace(skipped, loop_table=""))
            continue
        # A pass that counts the table's rows would have to see the passes before it.
        is_counted = any(store.schema.overlap(table, entry.table) for table in store.tables_totalled)
        if not is_counted and (for_all := _for_every_row(entry, guard, loop)):
            store.record(for_all)
        else:
            trace.doubts.append(skipped)
    for job in execution.jobs[queued:]:
        execution.doubt_cascade(job.rules, job.guard, gap)


def doubt_skipped_rows(execution: Context, rule: Rule, table: str, guard: Term) -> None:
    """A query after a loop that was cut short can find the rows that the passes left out would have changed."""
    doubts = execution.trace.doubts
    seen = [doubt for doubt in doubts if doubt.loop_table and _can_see(execution, rule, [table], doubt)]
    doubts += (replace(doubt, guard=and_(doubt.guard, guard), loop_table="") for doubt in seen)


def _can_see(execution: Context, rule: Rule, queried: Collection[str], skipped: Doubt) -> bool:
    """Whether a rule that looks into these tables can tell what further passes do to their own rows."""
    read = execution.graph.accesses(rule).stored_reads
    is_telling = bool(skipped.tables) or not read.isdisjoint(skipped.fields or ())
    return is_telling and any(execution.schema.overlap(table, skipped.loop_table) for table in queried)


def _constants(entry: Entry) -> dict[str, Term] | None:
    """What an entry stores, if that is the same in every pass."""
    values = {name: given(entry.sets(name)[1], entry.guard) for name in entry.fields}
    return values if all(value.op is Op.CONST for value in values.values()) else None


def _setting(constants: dict[str, Term]) -> Callable[[str], tuple[Term, Term]]:
    return lambda name: (const(name in constants), constants.get(name, EMPTY))


def _for_every_row(entry: Entry, guard: Term, loop: ShortLoop) -> Entry | None:
    results, constants = loop.results, _constants(entry)
    if constants is None or given(entry.guard, and_(guard, results.matches(results.row(loop.last)[1]))) is not TRUE:
        return None
    return replace(entry, sets=_setting(constants), selects=lambda row: results.is_beyond(row, loop.last))


def _allow_on_any_row(execution: Context, entry: Entry, guard: Term, gap: Gap) -> bool:
    """Constants that no rule reads can do no more, in further passes, than land on further rows."""
    constants, read = _constants(entry), execution.footprints.of(execution.rules).reads
    is_read = any(execution.schema.column(entry.table, name).key in read for name in entry.fields)
    if entry.operation is not Operation.UPDATE or constants is None or is_read:
        return False

    def selects(name: Hashable, row: Term) -> Term:
        is_hit = free(name, Sort.BOOL, row)
        execution.world.guesses[is_hit] = gap
        return is_hit

    for name, value in constants.items():
        sets, anywhere = _setting({name: value}), partial(selects, execution.unique())
        execution.store.record(replace(entry, guard=guard, sets=sets, fields=(name,), selects=anywhere))
    return True
