"""Which questions a program raises. Each job stands alone, so that it can be sharded, cached or run anywhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeVar

from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.graph.dependencies import Cause
from knockon.analysis.routes import Route, with_prefixes
from knockon.checks.questions import aborts, conflicts, cycles, dead_rules, invariants, proofs, survivors, ties
from knockon.checks.questions.contests import Contest, contests
from knockon.checks.questions.inquiry import Answers, Inquiry
from knockon.checks.questions.meetings import stale_reads, tied_pairs
from knockon.errors import InputError
from knockon.ir.actions import Action, State
from knockon.ir.rules import Operation, Rule
from knockon.servicenow.values import is_sys_id
from knockon.simulator.resolve import resolve_action
from knockon.solver.execution.actions import Root
from knockon.solver.formulas import tables_of

Item = TypeVar("Item")

_BATCH = 16
# An update is the most telling witness, since it has a record to start from.
_OPERATIONS = (Operation.UPDATE, Operation.INSERT, Operation.DELETE)


@dataclass(frozen=True, slots=True)
class Job:
    ask: Callable[..., Answers]
    arguments: tuple[object, ...]
    # What it is about, for people.
    topic: str
    # The actions whose cascades decide its answer.
    roots: tuple[Root, ...]
    # The index of the invariant that it is about, if any.
    invariant: int | None = None


def roots_of(inquiry: Inquiry, actions: Sequence[Action]) -> list[Root]:
    """Named records are looked up in the state. In a table that it does not give, the name describes any row."""
    schema, state = inquiry.schema, inquiry.state or State()
    roots: list[Root] = []
    for action in actions:
        is_given = any(table in state.tables for table in schema.chain(action.table))
        where = {} if is_given else dict(action.where)
        if not is_given and action.record and not is_sys_id(action.record):
            if not (name := schema.display_field(action.table)):
                raise InputError(
                    f"Nothing says which {action.table} record is {action.record!r}. Give it with --state."
                )
            action, where = replace(action, record=""), {name: action.record}
        if not is_given:
            opened = replace(action, record="", where={})
            roots += (
                Root(replace(each, record=action.record, where=where)) for each in resolve_action(opened, state, schema)
            )
        else:
            roots += map(Root, resolve_action(action, state, schema))
    return roots


def every_save(inquiry: Inquiry) -> list[Root]:
    """Every save that runs a rule, on each table that has rules of its own or whose deletes cascade to one."""
    schedule, schema = inquiry.graph.schedule, inquiry.schema
    roots = [Root(Action(operation, table), True) for table in schedule.tables for operation in _OPERATIONS]
    owners = {
        column.reference
        for table in schedule.tables
        for column in schema.columns(table).values()
        if column.on_delete == "delete"
    }
    roots += (Root(Action(Operation.DELETE, table), True) for table in sorted(owners - {"", *schedule.tables}))
    return [root for root in roots if inquiry.reached(root)]


def agenda(inquiry: Inquiry, given: Sequence[Root], only_rules: frozenset[str] | None) -> Iterator[Job]:
    roots = given or every_save(inquiry)
    asked, left_out = contests(inquiry, roots)
    if only_rules is not None:
        roots = [root for root in roots if any(rule.sys_id in only_rules for rule in inquiry.reached(root))]
    # Ties can be long, so they do not come last.
    yield from _about_rules(inquiry, given, {root.table for root in roots}, only_rules)
    for table, group in groupby(roots, lambda root: root.table):
        yield from _about_saves(inquiry, table, tuple(group))
    yield from _about_contests(asked, left_out, {root.cause for root in roots})
    for index, invariant in enumerate(inquiry.invariants):
        about = tables_of(*invariant.rows, invariant.body)
        affecting = given or proofs.roots_affecting(inquiry, invariants.read_by(inquiry, invariant), about)
        for table, group in groupby(affecting, lambda root: root.table):
            own = tuple(group)
            yield Job(
                invariants.ask_invariant, (index, own), f'the invariant "{invariant.name}" on {table}', own, index
            )


def _batches(groups: Sequence[Sequence[Item]], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Work in pieces large enough to be worth a solver context, with no group split."""
    batch: list[Item] = []
    for group in groups:
        batch += group
        if sum(map(size, batch)) >= _BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def _about_contests(asked: Sequence[Contest], left_out: Sequence[Contest], wanted: set[Cause]) -> Iterator[Job]:
    """Writers at the end of the same chains share an execution, and so do fields with the same writers."""
    roots = {id(contest.root): contest.root for contest in asked if contest.root.cause in wanted}
    writers: dict[tuple[int, FieldKey, frozenset[Route]], set[Route]] = {}
    for contest in sorted(asked, key=lambda each: (each.key, each.saves)):
        if id(contest.root) in roots:
            ways = with_prefixes(route[:-1] for route in contest.routes)
            writers.setdefault((id(contest.root), contest.key, ways), set()).update(contest.routes)
    fields: dict[tuple[int, tuple[tuple[str, ...], ...]], list[FieldKey]] = {}
    for (root, key, _), routes in writers.items():
        named = tuple(sorted(tuple(rule.sys_id for rule in route) for route in routes))
        fields.setdefault((root, named), []).append(key)
    by_table: dict[str, list[conflicts.Contested]] = {}
    for (root, named), keys in fields.items():
        by_table.setdefault(roots[root].table, []).append((roots[root], keys, named))
    for table, listed in sorted(by_table.items()):
        for batch in _batches(
            [list(group) for _, group in groupby(listed, lambda item: item[1][0])], lambda item: len(item[2])
        ):
            reached_from = tuple({id(root): root for root, _, _ in batch}.values())
            yield Job(conflicts.ask_fixed_conflicts, (batch,), f"write conflicts on {table}", reached_from)
    for table in sorted({contest.root.table for contest in left_out if contest.root.cause in wanted}):
        yield Job(conflicts.leave_open, (table,), f"write conflicts on {table}", ())


def _about_saves(inquiry: Inquiry, table: str, roots: tuple[Root, ...]) -> Iterator[Job]:
    graph = inquiry.graph
    pairs: dict[tuple[str, str], list[Root]] = {}
    reading: dict[tuple[str, str], tuple[str, FieldKey]] = {}
    for root in roots:
        for first, second in tied_pairs(inquiry, root):
            pair = first.sys_id, second.sys_id
            pairs.setdefault(pair, []).append(root)
            reading[pair] = next(iter(stale_reads(inquiry, (first, second))), (first.sys_id, (second.sys_id, "")))
    # Pairs with one reader of one field stay together, since the first of them that is confirmed speaks for all.
    readers = groupby(sorted(pairs.items(), key=lambda item: reading[item[0]]), lambda item: reading[item[0]])
    for batch in _batches([list(group) for _, group in readers], lambda _: 1):
        yield Job(ties.ask_ties, (batch,), f"tied rules on {table}", roots)
    if circling := tuple(root for root in roots if cycles.laps_from(inquiry, root)):
        yield Job(cycles.ask_cycles, (circling,), f"cycles from {table}", circling)
    if guarded := tuple(
        root for root in roots if any(graph.accesses(rule).aborts for rule in aborts.before_rules(inquiry, root))
    ):
        yield Job(aborts.ask_aborts, (guarded,), f"refused saves of {table}", guarded)
    if exposed := tuple(root for root in roots if survivors.routes_to_writers(inquiry, root)):
        yield Job(survivors.ask_survivors, (exposed,), f"writes that outlive a refused save of {table}", exposed)


def _about_rules(
    inquiry: Inquiry, given: Sequence[Root], affected: set[str], only_rules: frozenset[str] | None
) -> Iterator[Job]:
    schema = inquiry.schema
    by_table: dict[str, list[Rule]] = {}
    for rule in filter(dead_rules.could_be_dead, inquiry.program.rules):
        by_table.setdefault(rule.trigger.table, []).append(rule)
    for table, rules in sorted(by_table.items()):
        is_asked = not given or any(schema.overlap(root.table, table) for root in given)
        is_affected = (
            only_rules is None
            or any(rule.sys_id in only_rules for rule in rules)
            or affected.intersection(schema.family(table))
        )
        if is_asked and is_affected:
            roots = tuple(
                Root(Action(operation, member), True) for member in schema.family(table) for operation in Operation
            )
            yield Job(
                dead_rules.ask_dead_rules, (table, [rule.sys_id for rule in rules]), f"dead rules on {table}", roots
            )
