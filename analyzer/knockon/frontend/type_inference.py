"""Gives each field that nothing declares one type, from all that the rules do with it.

Every use is a vote. Fields that are copied to or compared with each other pool their votes.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from knockon.ir import expressions as e
from knockon.ir import statements as s
from knockon.ir.program import Program
from knockon.ir.queries import FIELD_OPERATORS, Operator, Term
from knockon.ir.rules import Rule
from knockon.ir.schema import SYSTEM_COLUMNS, Column, FieldType, Origin, Schema, Table
from knockon.servicenow.values import CLEARING_TEXT, is_sys_id, number_of, seconds_of

# A field as the script reaches it: a table and a dot-walk from there.
Field: TypeAlias = tuple[str, tuple[str, ...]]
Key: TypeAlias = tuple[str, str]

_ARITHMETIC = (e.Op.SUBTRACT, e.Op.MULTIPLY, e.Op.DIVIDE, e.Op.REMAINDER, e.Op.FLOOR)
_COMPARISONS = (e.Op.EQUAL, e.Op.IDENTICAL, e.Op.LESS, e.Op.AT_MOST)
_TYPE_OF_RESULT = {
    **dict.fromkeys((e.Op.NOT, e.Op.NIL, *_COMPARISONS), FieldType.BOOLEAN),
    **dict.fromkeys((*_ARITHMETIC, e.Op.NUMBER, e.Op.PARSE_INT, e.Op.LENGTH), FieldType.INTEGER),
    **dict.fromkeys((e.Op.DIVIDE, e.Op.PARSE_FLOAT), FieldType.DECIMAL),
    **dict.fromkeys((e.Op.LOWER, e.Op.UPPER), FieldType.TEXT),
    e.Op.DATE: FieldType.DATE,
    e.Op.DATE_TIME: FieldType.DATE_TIME,
}
_TYPE_OF_OPERAND = {
    **dict.fromkeys((*_ARITHMETIC, e.Op.NUMBER, e.Op.PARSE_INT), FieldType.INTEGER),
    e.Op.PARSE_FLOAT: FieldType.DECIMAL,
    e.Op.SECONDS: FieldType.DATE_TIME,
}
_VALUE_OPERATORS = (
    *(Operator.EQUALS, Operator.NOT_EQUALS, Operator.LESS, Operator.AT_MOST, Operator.GREATER, Operator.AT_LEAST),
    *(Operator.CHANGES_TO, Operator.CHANGES_FROM),
)
_DATE_OPERATORS = ("ON", "NOTON", "DATEPART", "RELATIVE", "MORETHAN", "LESSTHAN")
_JOURNALS = ("comments", "work_notes")
_FIELD_NAME = re.compile(r"\w+")

# A use that only one type allows outweighs any number of hints.
_CERTAIN = 1000
# Fields that many tables have without being tasks say nothing about a table's parent.
_COMMON_FIELDS = frozenset(
    {"active", "state", "number", "description", "short_description", "order", "parent", "company", "location"}
    | {"priority", "comments", "assigned_to", "due_date", "cmdb_ci", "correlation_id", "contract", "skills"}
)
_TASK_FIELDS_NEEDED = 3


def infer_types(program: Program) -> Schema:
    uses = _Uses(program.schema)
    for rule in program.rules:
        uses.add_rule(rule)
    schema = _with_guessed_parents(program.schema, uses.seen)
    # A reference's target decides whose fields the dot-walks through it are, so targets are settled first.
    targets = [column for column in uses.columns(schema) if column.reference and column.reference[0] != "?"]
    schema = _with_columns(schema, targets)
    return _with_columns(schema, uses.columns(schema))


def with_inferred_types(program: Program) -> Program:
    """The program with the inferred schema, in which more references have a known table to be followed into."""
    schema = infer_types(program)
    return replace(program, schema=schema, rules=tuple(_refollowed(rule, schema) for rule in program.rules))


def _refollowed(rule: Rule, schema: Schema) -> Rule:
    if not any(table.startswith("?") for table in rule.code.tables.values()):
        return rule
    places = _places(rule, s.flatten(rule.code.test + rule.code.body))
    tables = dict(rule.code.tables)
    for record in tables:
        table, path = places[record]
        tables[record] = schema.walk(table, (*path, "sys_id"))[-2].reference if path else table
    return replace(rule, code=replace(rule.code, tables=tables))


def _places(rule: Rule, statements: Iterable[s.Statement]) -> dict[str, Field]:
    """Each record as a table, and the dot-walk that leads to it from there if it was followed."""
    places: dict[str, Field] = dict.fromkeys((e.CURRENT, e.PREVIOUS), (rule.trigger.table, ()))
    for statement in statements:
        if isinstance(statement, s.Open):
            places[statement.record] = statement.table, ()
        elif isinstance(statement, s.Follow):
            table, path = places[statement.source]
            places[statement.record] = table, path + statement.path
    return places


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
    return not (table.parent or table.complete or shipped) and table.name != "global" and table.name[:1] not in "?"


def _type_of_text(text: str) -> FieldType | None:
    if text in ("", CLEARING_TEXT):
        return None
    if text in ("true", "false"):
        return FieldType.BOOLEAN
    if is_sys_id(text):
        return FieldType.ID
    if seconds_of(text) is not None:
        return FieldType.DATE_TIME if " " in text else FieldType.DATE
    if number_of(text) is not None and not re.match(r"0\d|\+", text):
        return FieldType.DECIMAL if "." in text else FieldType.INTEGER
    return FieldType.TEXT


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
    return max(FieldType, key=lambda kind: votes[kind])


class _Uses:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.seen: dict[Field, None] = {}
        self._votes: Counter[tuple[Field, FieldType]] = Counter()
        self._targets: Counter[tuple[Field, str]] = Counter()
        self._links: dict[tuple[Field, Field], None] = {}
        self._places: Mapping[str, Field] = {}
        self._values: dict[str, list[e.Expr]] = {}

    def add_rule(self, rule: Rule) -> None:
        statements = list(s.flatten(rule.code.test + rule.code.body))
        self._places, self._values = _places(rule, statements), {}
        for statement in statements:
            if isinstance(statement, s.Assign):
                self._values.setdefault(statement.variable, []).append(statement.value)
        self._expression(rule.code.fires)
        for statement in statements:
            self._statement(statement)
            for expression in s.expressions_of(statement):
                self._expression(expression)

    def _field(self, record: str, path: tuple[str, ...]) -> Field:
        table, prefix = self._places[record]
        field = table, prefix + path
        if table and path and all(map(_FIELD_NAME.fullmatch, path)):
            self.seen[field] = None
        return field

    def _statement(self, statement: s.Statement) -> None:
        match statement:
            case s.Write(record, name, value):
                self._holds(self._field(record, (name,)), value)
            case s.Get(record, name, value):
                self._holds(self._field(record, (name or "sys_id",)), value)
            case s.Follow(_, source, path):
                self._field(source, (*path, "sys_id"))
            case s.Sort(record, ordering):
                self._field(record, ordering.path)
            case s.Filter(record, query):
                for term in query.terms():
                    self._term(record, term)
            case s.OrFilter(record, _, term):
                self._term(record, term)

    def _term(self, record: str, term: Term[e.Expr]) -> None:
        field = self._field(record, term.path)
        written = str(term.value.value) if isinstance(term.value, e.Const) else ""
        if term.operator in _VALUE_OPERATORS:
            self._holds(field, term.value)
        elif term.operator in FIELD_OPERATORS:
            self._link(field, self._field(record, tuple(written.split("."))))
        elif term.operator in (Operator.IN, Operator.NOT_IN):
            for item in written.split(","):
                self._holds(field, e.Const(item.strip()))
        elif term.operator.value.startswith(_DATE_OPERATORS):
            self._votes[field, FieldType.DATE_TIME] += 1

    def _expression(self, expression: e.Expr) -> None:
        for each in e.subexpressions(expression):
            match each:
                case e.Read(record, path):
                    self._field(record, path)
                case e.Aggregate(record, function, name) if name:
                    self._votes[self._field(record, (name,)), FieldType.DECIMAL] += function in ("SUM", "AVG")
                case e.Matches(record, query):
                    for term in query.terms():
                        self._term(record, term)
                case e.Apply(op, (left, right)) if op in _COMPARISONS:
                    for one, other in ((left, right), (right, left)):
                        for field in self._fields_in(one):
                            self._holds(field, other)
                case e.Apply(op, operands) if op in _TYPE_OF_OPERAND:
                    for field in (field for operand in operands for field in self._fields_in(operand)):
                        self._votes[field, _TYPE_OF_OPERAND[op]] += 1

    def _sources(self, value: e.Expr) -> Iterator[e.Expr]:
        """The expressions that a value is a plain copy of."""
        pending, followed = [value], set()
        while pending:
            match value := pending.pop():
                case e.Var(name):
                    pending += () if name in followed else self._values.get(name, ())
                    followed.add(name)
                case e.Apply(e.Op.TEXT | e.Op.CHOOSE | e.Op.OR, operands):
                    pending += operands[-2:]
                case _:
                    yield value

    def _fields_in(self, value: e.Expr) -> list[Field]:
        reads = (each for each in self._sources(value) if isinstance(each, e.Read))
        return [self._field(each.record, each.path) for each in reads if each.form not in _DERIVED_FORMS]

    def _holds(self, field: Field, value: e.Expr) -> None:
        """The field is assigned this value, or compared with it."""
        for other in self._fields_in(value):
            self._link(field, other)
        for source in self._sources(value):
            if source == e.Input(e.Source.USER_ID):
                self._targets[field, "sys_user"] += 1
            elif kind := self._type_of(source):
                # One word in a field rules out every type but text.
                self._votes[field, kind] += _CERTAIN if kind is FieldType.TEXT else 1

    def _type_of(self, value: e.Expr) -> FieldType | None:
        match value:
            case e.Const(str() | int() | float() as constant):
                return _type_of_text(str(constant).lower() if isinstance(constant, bool) else str(constant))
            case e.Apply(e.Op.ADD, operands):
                constants = [each.value for each in operands if isinstance(each, e.Const)]
                if any(isinstance(each, str) and re.search("[a-zA-Z]", each) for each in constants):
                    return FieldType.TEXT
                return FieldType.INTEGER if any(isinstance(each, int) for each in constants) else None
            case e.Apply(op):
                return _TYPE_OF_RESULT.get(op)
            case e.Input(e.Source.NOW):
                return FieldType.DATE_TIME
            case e.Aggregate(function="COUNT") | e.About(fact=e.Fact.ROW_COUNT):
                return FieldType.INTEGER
            case e.Aggregate():
                return FieldType.DECIMAL
        return None

    def _link(self, one: Field, other: Field) -> None:
        self._links[one, other] = self._links[other, one] = None

    def columns(self, schema: Schema) -> list[Column]:
        """A column for each field that is used, and that the schema neither has nor rules out."""
        tally = _Tally(schema, self.seen)
        for (field, kind), count in self._votes.items():
            tally.vote(field, kind, count)
        for (field, table), count in self._targets.items():
            tally.point(field, table, count)
        for one, other in self._links:
            tally.link(one, other)
        return tally.columns()


_DERIVED_FORMS = (e.Form.CHANGED, e.Form.DISPLAY)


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
            votes = self._votes.setdefault(column.key, Counter())
            votes[FieldType.REFERENCE] += _CERTAIN**2 * walked_through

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
            self.point(field, target) if target[0] != "?" else self.vote(field, FieldType.ID, 1)
        elif column.type not in (FieldType.JOURNAL, FieldType.TEXT):
            self.vote(field, column.type, 1)

    def columns(self) -> list[Column]:
        """A field with no votes of its own takes those of the fields that it is copied to and from."""
        pools: dict[Key, tuple[Counter[FieldType], Counter[str]]] = {}
        for start in self._votes:
            if start not in pools:
                pools[start] = Counter(), Counter()
                pool = pools[start]
                for key in (group := [start]):
                    pool[0].update(self._votes[key])
                    pool[1].update(self._targets[key])
                    group += (new := [each for each in dict.fromkeys(self._neighbours[key]) if each not in pools])
                    pools |= dict.fromkeys(new, pool)
        return [self._column(key, *pools[key]) for key in sorted(self._votes)]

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
        if self._votes[key][FieldType.REFERENCE] >= _CERTAIN**2:
            return Column(table, name, FieldType.REFERENCE, reference=f"?{table}.{name}", origin=Origin.INFERRED)
        return Column(table, name, FieldType.ID, origin=Origin.INFERRED)

    def _covers(self, ancestor: str, tables: Iterable[str]) -> bool:
        return all(self._schema.extends(table, ancestor) for table in tables)
