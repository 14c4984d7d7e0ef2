"""Gives each field that nothing declares one type, from all that the rules do with it.

Every use is a vote. Fields that are copied to or compared with each other pool their votes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from knockon.frontend.field_uses import CERTAIN, Field, Uses, places_of, uses_of_rules
from knockon.ir import statements as s
from knockon.ir.program import Program
from knockon.ir.rules import Rule
from knockon.ir.schema import (
    SYSTEM_COLUMNS,
    Column,
    FieldType,
    Origin,
    Schema,
    Table,
    is_unknown_target,
    unknown_target,
)

Key: TypeAlias = tuple[str, str]

_JOURNALS = ("comments", "work_notes")

# Fields that many tables have without being tasks say nothing about a table's parent.
_COMMON_FIELDS = frozenset(
    {"active", "state", "number", "description", "short_description", "order", "parent", "company", "location"}
    | {"priority", "comments", "assigned_to", "due_date", "cmdb_ci", "correlation_id", "contract", "skills"}
)
_TASK_FIELDS_NEEDED = 3


def with_inferred_types(program: Program) -> Program:
    """The program with the inferred schema, in which more references have a known table to be followed into."""
    uses = uses_of_rules(program)
    seen = {field: None for each in uses for field in each.seen}
    schema = _with_guessed_parents(program.schema, seen)
    # A reference's target decides whose fields the dot-walks through it are, so targets are settled first.
    pointing = _tally(schema, seen, uses).columns(only_with_targets=True)
    targets = [column for column in pointing if column.reference and not is_unknown_target(column.reference)]
    schema = _with_columns(schema, targets)
    schema = _with_columns(schema, _tally(schema, seen, uses).columns())
    rules = (
        replace(rule, code=replace(rule.code, tables=_refollowed(rule, schema), fields=each.names))
        for rule, each in zip(program.rules, uses, strict=True)
    )
    return replace(program, schema=schema, rules=tuple(rules))


def _tally(schema: Schema, seen: Iterable[Field], uses: Sequence[Uses]) -> "_Tally":
    tally = _Tally(schema, seen)
    for each in uses:
        for field, kind, count in each.votes:
            tally.vote(field, kind, count)
        for field, table, count in each.targets:
            tally.point(field, table, count)
    for one, other in dict.fromkeys(link for each in uses for link in each.links):
        tally.link(one, other)
    return tally


def _refollowed(rule: Rule, schema: Schema) -> Mapping[str, str]:
    if not any(is_unknown_target(table) for table in rule.code.tables.values()):
        return rule.code.tables
    places = places_of(rule, s.flatten(rule.code.test + rule.code.body))
    tables = dict(rule.code.tables)
    for record in tables:
        table, path = places[record]
        tables[record] = schema.walk(table, (*path, "sys_id"))[-2].reference if path else table
    return tables


def _with_columns(schema: Schema, columns: Iterable[Column]) -> Schema:
    added: defaultdict[str, dict[str, Column]] = defaultdict(dict)
    for column in columns:
        added[column.table][column.name] = column
    changed = {
        name: replace(schema.table(name), columns={**schema.table(name).columns, **new}) for name, new in added.items()
    }
    return Schema({**schema.tables, **changed}.values())


def _with_guessed_parents(schema: Schema, seen: Iterable[Field]) -> Schema:
    """A table that nothing describes is taken for a task when rules use several fields that only tasks have."""
    telling = schema.table("task").columns.keys() - _COMMON_FIELDS - SYSTEM_COLUMNS.keys()
    used: defaultdict[str, set[str]] = defaultdict(set)
    for name, path in seen:
        if path[0] in telling and not schema.find(name, path[0]):
            used[name].add(path[0])
    guessed: dict[str, Table] = {
        name: replace(table, parent="task", parent_guessed=True)
        for name, fields in used.items()
        if len(fields) >= _TASK_FIELDS_NEEDED and _is_undescribed(table := schema.table(name))
    }
    return Schema({**schema.tables, **guessed}.values()) if guessed else schema


def _is_undescribed(table: Table) -> bool:
    shipped = any(column.origin is Origin.BASE for column in table.columns.values())
    is_real = table.name not in ("", "global") and not is_unknown_target(table.name)
    return is_real and not (table.parent or table.complete or shipped)


def _decide(votes: Counter[FieldType]) -> FieldType:
    """Types that can hold one another's values vote together, and the wider one stands for them."""
    for narrow, wide in (
        (FieldType.INTEGER, FieldType.DECIMAL),
        (FieldType.DATE, FieldType.DATE_TIME),
        (FieldType.ID, FieldType.REFERENCE),
        # Scripts spell a boolean 0 and 1 as well.
        (FieldType.INTEGER, FieldType.BOOLEAN),
    ):
        if votes[wide] and (wide is not FieldType.BOOLEAN or votes[wide] >= votes[narrow]):
            votes[wide] += votes.pop(narrow, 0)
    return max(FieldType, key=lambda kind: votes.get(kind, 0))


class _Tally:
    def __init__(self, schema: Schema, seen: Iterable[Field]) -> None:
        self._schema = schema
        self._votes: dict[Key, Counter[FieldType]] = {}
        self._targets: defaultdict[Key, Counter[str]] = defaultdict(Counter)
        self._neighbours: defaultdict[Key, list[Key]] = defaultdict(list)
        self._ends: dict[Field, tuple[str, Column]] = {}
        for field in seen:
            table, path = field
            for step, column in enumerate(schema.walk(table, path), start=1):
                self._ends[field] = table, column
                if not schema.lacks(table, column.name) and column.name not in schema.table(column.table).columns:
                    self._open(column, walked_through=step < len(path))
                table = column.reference

    def _open(self, column: Column, walked_through: bool) -> None:
        if column.origin is Origin.INFERRED:
            if column.key not in self._votes:
                self._votes[column.key] = Counter()
            self._votes[column.key][FieldType.REFERENCE] += CERTAIN**2 * walked_through

    def _key(self, field: Field) -> Key | None:
        end = self._ends.get(field)
        return end[1].key if end and end[1].key in self._votes else None

    def vote(self, field: Field, kind: FieldType, count: int) -> None:
        if key := self._key(field):
            self._votes[key][kind] += count

    def point(self, field: Field, table: str, count: int = 1) -> None:
        if key := self._key(field):
            self._votes[key][FieldType.REFERENCE] += count
            self._targets[key][table] += count

    def link(self, field: Field, other: Field) -> None:
        if not (key := self._key(field)) or other not in self._ends:
            return
        table, column = self._ends[other]
        if column.key in self._votes:
            self._neighbours[key].append(column.key)
        elif target := table if column.name == "sys_id" else column.reference:
            self.vote(field, FieldType.ID, 1) if is_unknown_target(target) else self.point(field, target)
        elif column.type not in (FieldType.JOURNAL, FieldType.TEXT):
            self.vote(field, column.type, 1)

    def columns(self, *, only_with_targets: bool = False) -> list[Column]:
        """A column for each field that is used, and that the schema neither has nor rules out.

        A field with no votes of its own takes those of the fields that it is copied to and from.
        """
        pools: dict[Key, tuple[Counter[FieldType], Counter[str]]] = {}
        for start in [key for key, targets in self._targets.items() if targets] if only_with_targets else self._votes:
            if start not in pools:
                pools[start] = Counter(), Counter()
                pool = pools[start]
                for key in (group := [start]):
                    pool[0].update(self._votes[key])
                    pool[1].update(self._targets[key])
                    group += (new := [each for each in dict.fromkeys(self._neighbours[key]) if each not in pools])
                    pools |= dict.fromkeys(new, pool)
        return [self._column(key, *pools[key]) for key in sorted(pools)]

    def _column(self, key: Key, pooled_votes: Counter[FieldType], pooled_targets: Counter[str]) -> Column:
        table, name = key
        kind = FieldType.JOURNAL if name in _JOURNALS else _decide(+self._votes[key] or +pooled_votes)
        if kind is FieldType.INTEGER and pooled_votes[FieldType.DECIMAL]:
            kind = FieldType.DECIMAL
        if kind not in (FieldType.REFERENCE, FieldType.ID):
            return Column(table, name, kind, origin=Origin.INFERRED)
        targets = self._targets[key] or pooled_targets
        shared = [each for each in self._schema.chain(min(targets, default="")) if self._covers(each, targets)]
        if targets and shared:
            return Column(table, name, FieldType.REFERENCE, reference=shared[0], origin=Origin.INFERRED)
        if self._votes[key][FieldType.REFERENCE] >= CERTAIN**2:
            return Column(
                table, name, FieldType.REFERENCE, reference=unknown_target(table, name), origin=Origin.INFERRED
            )
        return Column(table, name, FieldType.ID, origin=Origin.INFERRED)

    def _covers(self, ancestor: str, tables: Iterable[str]) -> bool:
        return all(self._schema.extends(table, ancestor) for table in tables)
