"""What rules can touch, cascade included, and from that, which rules a question can do without."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from knockon.graph.accesses import FieldKey
from knockon.graph.dependencies import QUERY, Cause, Graph
from knockon.ir.expressions import Const
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.schema import FieldType, Schema
from knockon.ir.statements import Abort, flatten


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


def declared_writes(schema: Schema, writes: Iterable[str]) -> tuple[frozenset[FieldKey], frozenset[str]]:
    """The fields and the whole tables that a declaration in knockon.toml names."""
    names = [name.partition(".") for name in writes]
    fields = frozenset(schema.column(table, field).key for table, _, field in names if field)
    return fields, frozenset(table for table, _, field in names if not field)


class Footprints:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.schema = graph, graph.program.schema
        self._own: dict[Rule, Footprint] = {}
        self._whole: dict[Rule, Footprint] = {}
        self._cascades: dict[Rule, frozenset[Rule]] = {}
        self._raised: dict[Rule, list[Cause]] = {}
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
        resized = {*tables, *(save.table for save in saves), *self.graph.deleted_with(deleted)}
        cleared = (column.key for table in deleted for column in schema.referrers(table))
        every_field = schema.columns(rule.trigger.table).values() if accesses.reads_any_change else ()
        return Footprint(
            frozenset((*accesses.reads, *(column.key for column in every_field))),
            frozenset((*(write.key for write in accesses.writes), *fields, *cleared)),
            frozenset(map(schema.root, (*accesses.queried, *tables))),
            frozenset(map(schema.root, resized)),
            bool(rule.declared_gaps) or any(call.writes is None for call in accesses.opaque),
        )

    def cascade(self, rule: Rule) -> frozenset[Rule]:
        if rule not in self._cascades:
            self._cascades[rule] = self.graph.cascade([rule])
        return self._cascades[rule]

    def whole(self, rule: Rule) -> Footprint:
        if rule not in self._whole:
            self._whole[rule] = self.of(self.cascade(rule))
        return self._whole[rule]

    def of(self, rules: Iterable[Rule]) -> Footprint:
        return _union(map(self.own, rules))

    def is_journal(self, key: FieldKey) -> bool:
        return self.schema.column(*key).type is FieldType.JOURNAL

    def interfere(self, first: Rule, second: Rule) -> bool:
        """Whether the order of two rules could matter, as far as their footprints tell."""
        one, other = self.whole(first), self.whole(second)
        if one.feeds(other) or other.feeds(one) or not all(map(self.is_journal, one.writes & other.writes)):
            return True
        return self._steers(first, second) or self._steers(second, first)

    def _steers(self, first: Rule, second: Rule) -> bool:
        one, other = self.graph.accesses(first), self.graph.accesses(second)
        saves_current = any(save.on_current for save in other.saves)
        if one.switches_rules or (saves_current and (one.aborts or one.writes)):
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
        aborts: bool = True,
        opaque: bool = False,
    ) -> frozenset[Rule]:
        """Those of `rules` that can affect what `wanted` reads, or what the rules in `keep` do.

        With `aborts`, whether each save goes through matters too; with `opaque`, so does unknown code.
        """
        graph, kept = self.graph, set[Rule]()
        fields, tables = set(wanted.reads), set(wanted.queried)
        pending = [*keep, *(rule for rule in rules if self._always_matters(rule, aborts, opaque))]
        rest = list(rules)
        while True:
            for rule in pending:
                kept.add(rule)
                fields |= self.own(rule).reads
                tables |= self.own(rule).queried
            rest = [rule for rule in rest if rule not in kept]
            pending = [
                rule
                for rule in rest
                if not fields.isdisjoint(self.own(rule).writes)
                or not tables.isdisjoint(self.own(rule).resized)
                or (rule.trigger.phase is Phase.QUERY and self.schema.root(rule.trigger.table) in tables)
                or any(not kept.isdisjoint(graph.run_by(cause)) for cause in self._causes(rule))
            ]
            if not pending:
                return frozenset(kept)

    def _causes(self, rule: Rule) -> list[Cause]:
        if rule not in self._raised:
            self._raised[rule] = [cause for cause in self.graph.causes(rule) if cause.kind != QUERY]
        return self._raised[rule]

    def _always_matters(self, rule: Rule, aborts: bool, opaque: bool) -> bool:
        accesses = self.graph.accesses(rule)
        if accesses.switches_rules or any(save.on_current for save in accesses.saves):
            return True
        return (aborts and accesses.aborts) or (opaque and self.own(rule).is_opaque)
