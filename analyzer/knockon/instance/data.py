"""The records that some actions need, as a state for `predict` and `check`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from knockon.analysis.graph.dependencies import Cause
from knockon.instance.catalog import answers_of
from knockon.instance.configuration import Reach
from knockon.instance.table_api import TableApi, as_own_class
from knockon.ir.actions import Action
from knockon.ir.rules import Operation
from knockon.ir.schema import is_unknown_target
from knockon.readers.record import Record

# How many references away from an action's record the rows of a large table are taken.
LINKS = 3


def records_for(api: TableApi, reach: Reach, actions: Sequence[Action], most_rows: int) -> dict[str, list[Record]]:
    """By table. A table is taken whole if it can be, since a query or a count may depend on any of its rows."""
    schema = reach.graph.program.schema
    rules = reach.cascade(Cause(action.operation, action.table) for action in actions)
    names = [name for action in actions for name in _names(action, reach)]
    deleted = reach.graph.deleted_with(action.table for action in actions if action.operation is Operation.DELETE)
    wanted = {*(action.table for action in actions), *reach.touched_by(rules), *(name[0] for name in names), *deleted}
    tables = sorted(table for table in wanted if not is_unknown_target(table))
    large = [table for table in tables if (count := api.count(table)) is not None and count > most_rows]

    found = {row.sys_id: row for table in tables if table not in large for row in api.rows(table)}
    named = [row for table, field, value in names for row in api.rows_with(table, field, [value])] if large else []
    read = {key for rule in rules for key in reach.graph.accesses(rule).reads}
    found |= {row.sys_id: row for row in _linked(api, reach, named, large, read, found)}
    for table in large:
        api.problems[table] = f"it has over {most_rows:,} rows, so the state holds only those linked to the actions"

    # A table that could not be read is left out, so that reading it is a gap and not an empty answer.
    unread = {table for table in tables if table in (*api.problems, *api.invalid) and table not in large}
    state: dict[str, list[Record]] = {table: [] for table in tables if table not in unread}
    for row in _with_variables(api, _with_all_columns(api, found.values()), names):
        if not state.keys().isdisjoint(schema.chain(row.table)):
            state.setdefault(row.table, []).append(row)
    return state


def _names(action: Action, reach: Reach) -> Iterator[tuple[str, str, str]]:
    """The table, field and value of each way in which the action may name a record."""
    schema = reach.graph.program.schema
    mentions = [(action.table, action.record)]
    for field, value in (*(action.fields or {}).items(), *action.where.items()):
        mentions.append((schema.column(action.table, field).reference, value or ""))
    for table, text in mentions:
        fields = {"sys_id", schema.display_field(table), *(n for n in ("number", "user_name") if schema.find(table, n))}
        if table and text and not is_unknown_target(table):
            yield from ((table, field, text) for field in sorted(fields - {""}))
    yield from ((action.table, field, value) for field, value in action.where.items() if value)


def _linked(
    api: TableApi,
    reach: Reach,
    named: Sequence[Record],
    large: Sequence[str],
    read: set[tuple[str, str]],
    whole: dict[str, Record],
) -> Iterable[Record]:
    """The named rows, and those joined to them, either way, by a reference that some rule reads."""
    schema = reach.graph.program.schema
    references = [column for key in sorted(read) if (column := schema.column(*key)).reference]
    found = {row.sys_id: row for row in named}
    edge = list(found.values())
    for _ in range(LINKS):
        rows: list[Record] = []
        for column in references:
            targets = {row.get(column.name) for row in edge if schema.overlap(row.table, column.table)} - found.keys()
            rows += (whole[sys_id] for sys_id in sorted(targets) if sys_id in whole)
            sources = [row.sys_id for row in edge if schema.overlap(row.table, column.reference)]
            for table in large:
                if schema.overlap(table, column.reference):
                    rows += api.rows_with(table, "sys_id", targets)
                if schema.extends(table, column.table):
                    rows += api.rows_with(table, column.name, sources)
        edge = [row for row in rows if row.sys_id not in found]
        found |= {row.sys_id: row for row in edge}
    return found.values()


def _with_variables(api: TableApi, rows: Sequence[Record], names: Sequence[tuple[str, str, str]]) -> list[Record]:
    """Each variable is a row of its own, so only the items that an action names, or its record, get theirs."""
    wanted = {(field, value.lower()) for _, field, value in names}
    named = (row for row in rows if any(row.get(field).lower() == value for field, value in wanted))
    near = {value for row in named for value in row.fields.values()}
    answers = answers_of(api, [row.sys_id for row in rows if row.table == "sc_req_item" and row.sys_id in near])
    return [
        replace(row, fields={**row.fields, **answers[row.sys_id]}) if row.sys_id in answers else row for row in rows
    ]


def _with_all_columns(api: TableApi, rows: Iterable[Record]) -> list[Record]:
    """A query of a parent table gives only the parent's columns, so a child's row is asked for again."""
    by_id = {row.sys_id: row for row in rows}
    children = defaultdict(list)
    for row in by_id.values():
        if (own := as_own_class(row)).table != row.table:
            children[own.table].append(row.sys_id)
    for table, sys_ids in sorted(children.items()):
        by_id |= {row.sys_id: row for row in api.rows_with(table, "sys_id", sys_ids)}
    return [as_own_class(row) for _, row in sorted(by_id.items())]
