"""What rules can touch, cascade included, and from that, which rules a question can do without."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from knockon.analysis.graph.accesses import FieldKey, FieldWrite
from knockon.analysis.graph.dependencies import QUERY, Cause, Graph
from knockon.analysis.routes import Routes
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.ir.expressions import CURRENT, Const
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.schema import UPDATE_STAMPS, FieldType, OnDelete, Schema, is_unknown_target
from knockon.ir.statements import Abort, Filter, Get, Loop, RunQuery, Save, SaveKind, flatten

_BULK = (SaveKind.UPDATE_ALL, SaveKind.DELETE_ALL)


@dataclass(frozen=True, slots=True)
class Footprint:
    reads: frozenset[FieldKey] = frozenset()
    writes: frozenset[FieldKey] = frozenset()
    # Root tables whose set of rows it looks at, and those whose set of rows it changes.
    queried: frozenset[str] = frozenset()
    resized: frozenset[str] = frozenset()
    is_opaque: bool = False

    def feeds(self, other: "Footprint") -> bool:
        return not (self.writes.isdisjoint(other.reads) and self.resized.isdisjoint(other.queried))


def _union(footprints: Iterable[Footprint]) -> Footprint:
    parts = list(footprints)
    return Footprint(
        frozenset().union(*(part.reads for part in parts)),
        frozenset().union(*(part.writes for part in parts)),
        frozenset().union(*(part.queried for part in parts)),
        frozenset().union(*(part.resized for part in parts)),
        any(part.is_opaque for part in parts),
    )


@lru_cache(maxsize=4096)
def _without_bookkeeping(footprint: Footprint) -> Footprint:
    """Each workflow or flow keeps its place in rows that no other looks at."""
    writes = frozenset(key for key in footprint.writes if key[0] not in BOOKKEEPING_TABLES)
    return replace(footprint, writes=writes, resized=footprint.resized.difference(BOOKKEEPING_TABLES))


def declared_writes(schema: Schema, writes: Iterable[str]) -> tuple[frozenset[FieldKey], frozenset[str]]:
    """The fields and the whole tables that a declaration in knockon.toml names."""
    names = [name.partition(".") for name in writes]
    fields = frozenset(schema.column(table, field).key for table, _, field in names if field)
    return fields, frozenset(table for table, _, field in names if not field)


class Footprints:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.schema = graph, graph.program.schema
        self.routes = Routes(graph)
        self._saves: dict[Rule, list[Save]] = {}
        self._meets: dict[tuple[Rule, Rule], bool] = {}
        self._own: dict[Rule, Footprint] = {}
        self._whole: dict[Rule, Footprint] = {}
        self._with_platform: dict[Rule, Footprint] = {}
        self._cascades: dict[Rule, frozenset[Rule]] = {}
        self._raised: dict[Rule, list[Cause]] = {}
        self._heeded: dict[str, list[FieldKey]] = {}
        self._heeds_abort: dict[Rule, bool] = {}

    def own(self, rule: Rule) -> Footprint:
        if rule not in self._own:
            self._own[rule] = self._measure(rule)
        return self._own[rule]

    def _measure(self, rule: Rule) -> Footprint:
        schema, accesses = self.schema, self.graph.accesses(rule)
        fields, tables = declared_writes(schema, (name for call in accesses.opaque for name in call.writes or ()))
        saves = [save for save in accesses.saves if save.operation is not Operation.UPDATE]
        deleted = [save.table for save in saves if save.operation is Operation.DELETE]
        gone = [*(member for table in deleted for member in schema.family(table)), *self.graph.deleted_with(deleted)]
        resized = {*tables, *(save.table for save in saves), *gone}
        cleared = (column.key for table in gone for column in schema.referrers(table))
        moves_a_row = any(write.key[1] == "sys_class_name" for write in accesses.writes)
        is_lost = moves_a_row or any(is_unknown_target(save.table) for save in accesses.saves)
        every_field = schema.columns(rule.trigger.table).values() if accesses.reads_any_change else ()
        return Footprint(
            frozenset((*accesses.reads, *(column.key for column in every_field))),
            frozenset((*(write.key for write in accesses.writes), *fields, *cleared)),
            frozenset(map(schema.root, (*accesses.queried, *tables))),
            frozenset(map(schema.root, resized)),
            is_lost or bool(rule.declared_gaps) or any(call.writes is None for call in accesses.opaque),
        )

    def cascade(self, rule: Rule) -> frozenset[Rule]:
        if rule not in self._cascades:
            self._cascades[rule] = self.graph.cascade([rule])
        return self._cascades[rule]

    def whole(self, rule: Rule) -> Footprint:
        if rule not in self._whole:
            whole, nested = self.of(self.cascade(rule)), self.graph.cascade(self.graph.set_off(rule))
            reads = whole.reads.union(*(self.graph.accesses(other).previous_reads for other in nested))
            self._whole[rule] = _without_bookkeeping(replace(whole, reads=reads))
        return self._whole[rule]

    def of(self, rules: Iterable[Rule]) -> Footprint:
        return _union(map(self.own, rules))

    def is_journal(self, key: FieldKey) -> bool:
        return self.schema.column(*key).type is FieldType.JOURNAL

    def saves(self, rule: Rule) -> list[Save]:
        if rule not in self._saves:
            self._saves[rule] = [part for part in flatten(rule.code.body) if isinstance(part, Save)]
        return self._saves[rule]

    def saves_in_a_loop(self, rule: Rule) -> bool:
        loops = (part for part in flatten(rule.code.body) if isinstance(part, Loop)) if self.saves(rule) else ()
        return any(isinstance(part, Save) for loop in loops for part in flatten(loop.body))

    def only_inserts(self, rule: Rule, write: FieldWrite) -> bool:
        """Whether a write is to a record that the rule itself then inserts."""
        kinds = {save.kind for save in self.saves(rule) if save.record == write.statement.record}
        return write.statement.record != CURRENT and kinds <= {SaveKind.INSERT}

    def can_collide(self, first: tuple[Rule, Sequence[FieldWrite]], second: tuple[Rule, Sequence[FieldWrite]]) -> bool:
        """Whether two rules' writes to one field can be to one row."""
        return any(
            self.schema.overlap(one.table, other.table)
            and not (self.only_inserts(first[0], one) and self.only_inserts(second[0], other))
            for one in first[1]
            for other in second[1]
            if one.key == other.key
        )

    def meet(self, first: Rule, second: Rule) -> bool:
        """Whether two rules themselves can touch the same thing. Unlike footprints, this tells sibling tables apart."""
        if (first, second) not in self._meets:
            one, other = (_without_bookkeeping(self.own(rule)) for rule in (first, second))
            shared = (
                [
                    (
                        rule,
                        [
                            write
                            for write in self.graph.accesses(rule).writes
                            if write.key in one.writes and not self.is_journal(write.key)
                        ],
                    )
                    for rule in (first, second)
                ]
                if not one.writes.isdisjoint(other.writes)
                else []
            )
            self._meets[first, second] = (
                (one.feeds(other) and self._feeds(first, second))
                or (other.feeds(one) and self._feeds(second, first))
                or (bool(shared) and self.can_collide(*shared))
            )
        return self._meets[first, second]

    def _searched(self, rule: Rule) -> set[str]:
        """The tables in which a rule can come upon a row whose sys_id it was not given."""
        parts = [*flatten(rule.code.test), *flatten(rule.code.body)]
        filters = (part for part in parts if isinstance(part, Filter))
        by_id = {
            part.record
            for part in filters
            if any(term.path == ("sys_id",) and term.operator == "=" for term in part.query.terms())
        }
        searches = (
            part
            for part in parts
            if isinstance(part, RunQuery | Save) or (isinstance(part, Get) and part.field not in ("", "sys_id"))
        )
        records = {part.record for part in searches if not isinstance(part, Save) or part.kind in _BULK}
        return {rule.code.tables[record] for record in records - by_id if record in rule.code.tables}

    def _feeds(self, writer: Rule, reader: Rule) -> bool:
        written, read, overlap = self.graph.accesses(writer), self.graph.accesses(reader), self.schema.overlap
        if not (read.writes or read.saves or read.aborts or read.events):
            return False
        for write in (write for write in written.writes if not self.only_inserts(writer, write)):
            in_hand = write.key in read.current_reads or read.reads_any_change
            if in_hand and overlap(write.table, reader.trigger.table):
                return True
            if write.key in read.stored_reads and any(overlap(write.table, table) for table in read.queried):
                return True
        inserted = [save.table for save in written.saves if save.operation is Operation.INSERT and not save.fallback]
        deletes = any(save.operation is Operation.DELETE for save in written.saves)
        return deletes or any(overlap(table, other) for table in inserted for other in self._searched(reader))

    def steer(self, first: Rule, second: Rule) -> bool:
        """Whether either can affect the other by aborting, by turning rules off, or through `current.update()`."""
        return self._steers(first, second) or self._steers(second, first)

    def _clash(self, one: Footprint, other: Footprint) -> bool:
        return one.feeds(other) or other.feeds(one) or not all(map(self.is_journal, one.writes & other.writes))

    def interfere(self, first: Rule, second: Rule, for_proof: bool = False) -> bool:
        """Whether the order of two rules could matter, as far as their footprints tell."""
        if self.steer(first, second) or self._clash(self.whole(first), self.whole(second)):
            return True
        if not for_proof:
            return False
        one, other = self._whole_with_platform(first), self._whole_with_platform(second)
        return one.feeds(other) or other.feeds(one)

    def _whole_with_platform(self, rule: Rule) -> Footprint:
        """With the stamps that its saves write and the rows that can refuse them. Fields go by their root table."""
        if rule not in self._with_platform:
            schema, whole, root = self.schema, self.whole(rule), self.schema.root
            accesses = {other: self.graph.accesses(other) for other in self.cascade(rule)}
            saved = {root(save.table) for each in accesses.values() for save in each.saves}
            heeded = {key for table in saved for key in self._heeded_by_database(table)}
            watched = {other.trigger.table for other, each in accesses.items() if each.reads_any_change}
            below = (schema.table(child) for table in watched for child in schema.family(table))
            reads = whole.reads.union(heeded, (column.key for table in below for column in table.columns.values()))
            writes = whole.writes.union((table, stamp) for table in saved for stamp in UPDATE_STAMPS)
            self._with_platform[rule] = _without_bookkeeping(
                Footprint(
                    frozenset((root(table), name) for table, name in reads),
                    frozenset((root(table), name) for table, name in writes),
                    whole.queried.union(root(table) for table, _ in heeded),
                    whole.resized,
                )
            )
        return self._with_platform[rule]

    def _steers(self, first: Rule, second: Rule) -> bool:
        one, other = self.graph.accesses(first), self.graph.accesses(second)
        sets_current = any(write.statement.record == CURRENT for write in one.writes)
        if one.switches_rules or (
            other.saves_current and not second.trigger.phase >= Phase.ASYNC and (one.aborts or sets_current)
        ):
            return bool(other.writes or other.saves or other.aborts or other.events)
        return one.aborts and self._heeds(second)

    def _heeds(self, rule: Rule) -> bool:
        """Whether a rule asks if the save was aborted, or can take an abort back."""
        if rule not in self._heeds_abort:
            aborts = (part for part in flatten(rule.code.body) if isinstance(part, Abort))
            undoes = any(part.value != Const(True) for part in aborts)
            self._heeds_abort[rule] = undoes or self.graph.accesses(rule).reads_abort
        return self._heeds_abort[rule]

    def slice(
        self,
        rules: Collection[Rule],
        wanted: Footprint = Footprint(),
        keep: Iterable[Rule] = (),
        *,
        saved: Iterable[str] = (),
        aborts: bool = True,
        opaque: bool = False,
    ) -> frozenset[Rule]:
        """Those of `rules` that can affect what `wanted` reads, or what the rules in `keep` do.

        With `aborts`, it matters whether their saves go through, and those of the tables in `saved`;
        with `opaque`, so does unknown code.
        """
        graph, kept, steering = self.graph, set[Rule](), set[Rule]()
        fields, tables, saved = set(wanted.reads), set(wanted.queried), {*wanted.queried, *map(self.schema.root, saved)}
        saved.update(self.schema.root(table) for table, _ in fields)
        pending = [*keep, *(rule for rule in rules if opaque and self.own(rule).is_opaque)]
        rest = list(rules)
        while True:
            kept.update(pending)
            for rule in (*pending, *steering):
                fields |= self.own(rule).reads | graph.accesses(rule).previous_reads
                tables |= self.own(rule).queried
            saved.update(self.schema.root(rule.trigger.table) for rule in pending)
            saved.update(self.schema.root(save.table) for rule in pending for save in graph.accesses(rule).saves)
            fields.update(key for root in saved | tables if opaque for key in self._heeded_by_database(root))
            rest = [rule for rule in rest if rule not in kept]
            pending = [
                rule
                for rule in rest
                if not fields.isdisjoint(self.own(rule).writes)
                or not tables.isdisjoint(self.own(rule).resized)
                or any(not kept.isdisjoint(graph.run_by(cause)) for cause in self._causes(rule))
            ]
            # These matter in a save that happens anyway, but are no reason to keep the rules that make one.
            more = [rule for rule in rest if rule not in steering and self._steers_saves(rule, saved, tables, aborts)]
            steering.update(more)
            if not pending and not more:
                return frozenset(kept | steering)

    def _heeded_by_database(self, root: str) -> list[FieldKey]:
        """The fields by which a save of these tables is refused, or their rows go with another's (P62, P101)."""
        if root not in self._heeded:
            schema, heeded = self.schema, self._heeded.setdefault(root, [])
            for table in schema.family(root):
                heeded += (column.key for column in schema.referrers(table) if column.on_delete is OnDelete.RESTRICT)
                for column in schema.table(table).columns.values():
                    if column.reference and column.on_delete is OnDelete.DELETE:
                        heeded += (column.key, *self._heeded_by_database(schema.root(column.reference)))
                    elif column.unique:
                        heeded.append(column.key)
        return self._heeded[root]

    def _causes(self, rule: Rule) -> list[Cause]:
        if rule not in self._raised:
            self._raised[rule] = [cause for cause in self.graph.causes(rule) if cause.kind != QUERY]
        return self._raised[rule]

    def _steers_saves(self, rule: Rule, saved: Collection[str], queried: Collection[str], aborts: bool) -> bool:
        accesses, root = self.graph.accesses(rule), self.schema.root(rule.trigger.table)
        if rule.trigger.phase is Phase.QUERY:
            return root in queried
        return root in saved and (accesses.saves_current or accesses.switches_rules or (aborts and accesses.aborts))
