"""Follows values and tests through a rule's code, to learn the circumstances of each write and save."""

from collections.abc import Callable
from dataclasses import dataclass

from knockon.analysis.graph.knowledge import UNASSIGNED, Knowledge, join
from knockon.analysis.graph.lifetimes import Lifetimes
from knockon.analysis.graph.meanings import (
    NOWHERE,
    Location,
    Locations,
    Meaning,
    applied,
    constant,
    inputs_of,
    pins_of_query,
    pins_of_term,
)
from knockon.analysis.walk import ForwardWalk
from knockon.ir import expressions as ex
from knockon.ir import statements as st
from knockon.ir.queries import Operator, Query
from knockon.ir.rules import Code
from knockon.ir.schema import Column, FieldType
from knockon.ir.source import Span

# Stands among the pinned locations once `hasNext()` was true.
_NEXT_ROW = ("",)


@dataclass(frozen=True, slots=True)
class WriteContext:
    accumulates: bool = False
    tests_replaced: bool = False
    sources: Locations = NOWHERE


@dataclass(frozen=True, slots=True)
class SaveContext:
    fields: frozenset[str] = frozenset()
    runs_rules: bool = True
    # The record is certain to be on a stored row.
    stored: bool = False


class Dataflow(ForwardWalk[Knowledge]):
    """The context of each write and save that can be reached, by the statement's identity."""

    def __init__(self, code: Code, column_at: Callable[[str, tuple[str, ...]], Column]) -> None:
        super().__init__()
        self.writes: dict[int, WriteContext] = {}
        self.saves: dict[int, SaveContext] = {}
        # What decides which rows each record is on.
        self.selectors: dict[str, Locations] = {}
        self._column_at = column_at
        whole = (*code.test, st.If(code.fires, code.body, (), Span()))
        self._lifetimes = Lifetimes(whole)
        self.walk(whole, Knowledge())

    def join(self, first: Knowledge, second: Knowledge) -> Knowledge:
        return join(first, second)

    def split(self, branch: st.If, known: Knowledge) -> tuple[Knowledge | None, Knowledge | None]:
        meaning = self._meaning(branch.test, known)
        return _assume(known.copy(), id(branch), meaning, True), _assume(known, id(branch), meaning, False)

    def start_pass(self, loop: st.Loop, head: Knowledge) -> Knowledge:
        return head.copy()

    def finish(self, statement: st.If | st.Block | st.Loop, known: Knowledge) -> Knowledge:
        known.values = {
            key: value
            for key, value in known.values.items()
            if not isinstance(key, str) or self._lifetimes.outlives(key, statement)
        }
        return known

    def apply(self, statement: st.Simple, known: Knowledge) -> Knowledge:
        match statement:
            case st.Assign(variable, value):
                known.values[variable] = self._meaning(value, known)
            case st.Write():
                self._write(statement, known)
            case st.Save():
                self._save(statement, known)
            case st.SetOption(record, st.Option.WORKFLOW, value):
                is_off = self._meaning(value, known).if_true is None
                known.silenced = known.silenced | {record} if is_off else known.silenced - {record}
            case st.Opaque(records=records, writes=writes) if writes != ():
                known.silenced -= set(records)
            case _:
                self._select(statement, known)
        return known

    def _select(self, statement: st.Statement, known: Knowledge) -> None:
        """The statements that decide which row a record is on."""
        match statement:
            case st.Open(record):
                known.reopen(record)
            case st.Initialize(record):
                known.forget_query(record)
            case st.Follow(record, source, path):
                known.reopen(record)
                known.origins[record] = source, path
                self._selected_by(record, frozenset({(source, path)}))
            case st.Filter(record, query, _, clause):
                matches = self._matches(record, query, known)
                known.clauses[record, clause or str(id(statement))] = matches.if_true or NOWHERE
                self._selected_by(record, matches.inputs)
                match query.alternatives:
                    case [[[term]]] if term.path == ("sys_id",) and term.operator is Operator.EQUALS:
                        _note_origin(record, self._meaning(term.value, known), known)
            case st.OrFilter(record, clause, term):
                field = self._field(record, term.path, known)
                known.clauses[record, clause] = known.clauses.get((record, clause), NOWHERE) & pins_of_term(term, field)
                known.origins.pop(record, None)
                self._selected_by(record, field.inputs | self._meaning(term.value, known).inputs)
            case st.NextRow(record, result):
                certain = (record, _NEXT_ROW) in known.pinned or (record, ()) in known.pinned
                known.leave_row(record)
                known.origins.setdefault(record, (record, ()))
                known.pinned |= {(record, ())} if certain else NOWHERE
                known.values[result] = _on_row(record)
            case st.Get(record, name, value, result):
                key = self._meaning(value, known)
                known.forget_query(record)
                known.origins[record] = record, ()
                if name in ("", "sys_id"):
                    _note_origin(record, key, known)
                else:
                    known.clauses[record, ""] = frozenset({(record, tuple(name.split(".")))})
                self._selected_by(record, key.inputs)
                known.values[result] = _on_row(record)

    def _selected_by(self, record: str, inputs: Locations) -> None:
        self.selectors[record] = self.selectors.get(record, NOWHERE) | inputs

    def _write(self, write: st.Write, known: Knowledge) -> None:
        value, names = self._meaning(write.value, known), known.names(write.record, (write.field,))
        pinned = known.pinned.union(*known.clauses.values())
        earlier = self.writes.get(id(write), WriteContext(tests_replaced=True))
        self.writes[id(write)] = WriteContext(
            earlier.accumulates or not names.isdisjoint(value.inputs),
            earlier.tests_replaced and not names.isdisjoint(pinned),
            earlier.sources | value.inputs | known.deciding(),
        )
        known.values[write.record, (write.field,)] = Meaning(value.inputs)

    def _save(self, save: st.Save, known: Knowledge) -> None:
        row: Location = save.record, ()
        earlier = self.saves.get(id(save), SaveContext(runs_rules=False, stored=True))
        self.saves[id(save)] = SaveContext(
            earlier.fields | known.assigned(save.record),
            earlier.runs_rules or save.record not in known.silenced,
            earlier.stored and row in known.pinned,
        )
        known.pinned = (
            known.pinned | {row} if save.kind in (st.SaveKind.INSERT, st.SaveKind.UPDATE) else known.pinned - {row}
        )
        known.values[save.result] = Meaning()

    def _meaning(self, expression: ex.Expr, known: Knowledge) -> Meaning:
        match expression:
            case ex.Const():
                return constant(expression)
            case ex.Var(name):
                return known.values.get(name, UNASSIGNED)
            case ex.Read():
                return self._read(expression, known)
            case ex.Apply(op, operands):
                return applied(op, [self._meaning(operand, known) for operand in operands])
            case ex.Matches(record, query):
                return self._matches(record, query, known)
            case ex.About(record, ex.Fact.IS_VALID):
                return _on_row(record)
            case ex.About(record, ex.Fact.HAS_NEXT):
                return _on_row(record)._replace(if_true=frozenset({(record, _NEXT_ROW)}))
            case ex.About(record):
                return Meaning(frozenset({(record, ())}))
            case ex.Aggregate(record, _, name):
                return Meaning(frozenset({(record, (name,) if name else ())}))
            case ex.Pure(_, operands, returns):
                parts = [self._meaning(operand, known) for operand in operands]
                tested = NOWHERE.union(*(part.subject for part in parts))
                return Meaning(inputs_of(parts), tested if returns is ex.Returns.BOOLEAN else NOWHERE)
            case ex.Unknown(_, operands):
                return Meaning(inputs_of(self._meaning(operand, known) for operand in operands))
        return Meaning()

    def _read(self, read: ex.Read, known: Knowledge) -> Meaning:
        if read.record == ex.PREVIOUS or read.form is ex.Form.ORIGINAL:
            record = ex.CURRENT if read.record == ex.PREVIOUS else read.record
            return Meaning(
                frozenset({(ex.PREVIOUS, read.path)} if record == ex.CURRENT else ()),
                former=known.names(record, read.path),
            )
        field = self._field(read.record, read.path, known)
        if read.form is ex.Form.CHANGED:
            return Meaning(frozenset({(ex.PREVIOUS, read.path)} if read.record == ex.CURRENT else ()))
        return field._replace(if_true=field.subject) if field.two_valued and read.form is ex.Form.ELEMENT else field

    def _field(self, record: str, path: tuple[str, ...], known: Knowledge) -> Meaning:
        if not path:
            return Meaning()
        names = known.names(record, path)
        assigned = known.values.get((record, path), UNASSIGNED)
        is_boolean = self._column_at(record, path).type is FieldType.BOOLEAN
        return Meaning(names | assigned.inputs, NOWHERE, names, names, is_boolean)

    def _matches(self, record: str, query: Query[ex.Expr], known: Knowledge) -> Meaning:
        parts = (
            part
            for term in query.terms()
            for part in (self._field(record, term.path, known), self._meaning(term.value, known))
        )
        return Meaning(inputs_of(parts), pins_of_query(query, lambda path: self._field(record, path, known)))


def _assume(known: Knowledge, test: int, meaning: Meaning, outcome: bool) -> Knowledge | None:
    pins = meaning.if_true if outcome else meaning.if_false
    if pins is None:
        return None
    known.pinned |= pins
    known.branches += ((test, outcome, meaning.inputs),)
    return known


def _on_row(record: str) -> Meaning:
    row: Locations = frozenset({(record, ())})
    return Meaning(row, row)


def _note_origin(record: str, key: Meaning, known: Knowledge) -> None:
    if key.subject:
        source, path = min(key.subject, key=lambda name: (len(name[1]), name))
        known.origins[record] = source, path[:-1] if path[-1] == "sys_id" else path
