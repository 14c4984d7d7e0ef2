"""The rules that a proof must run: those that the graph links to its subject, and those that it does not show."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache

from knockon.analysis.footprints import Footprint, Footprints
from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.graph.dependencies import QUERY
from knockon.ir.actions import Action
from knockon.ir.expressions import Risk, subexpressions
from knockon.ir.rules import Phase, Rule
from knockon.ir.schema import UPDATE_STAMPS, OnDelete
from knockon.ir.statements import expressions_of, flatten


def rules_bearing_on(
    footprints: Footprints,
    rules: Collection[Rule],
    wanted: Footprint,
    actions: Collection[Action],
    keep: Collection[Rule] = (),
) -> frozenset[Rule]:
    """Those of `rules` that can change what `wanted` reads or what `keep` does, when these actions are taken."""
    schema = footprints.schema
    selecting = {schema.column(action.table, name).key for action in actions for name in action.where}
    wanted = replace(
        wanted, reads=wanted.reads | selecting, queried=wanted.queried | {schema.root(each.table) for each in actions}
    )
    # Such a rule can meet something that its code does not show, such as an object that another rule left behind.
    keep = [*keep, *(rule for rule in rules if not all(risk.is_described for risk in risks_in(rule)))]
    kept = footprints.slice(rules, wanted, keep, opaque=True)
    while not kept.issuperset(rules):
        wanted = widened(footprints, wanted, kept, rules)
        saved = _deleted_first(footprints, wanted)
        wider = footprints.slice(rules, wanted, [*keep, *_querying(footprints, rules, kept)], saved=saved, opaque=True)
        if wider <= kept:
            break
        kept |= wider
    return kept


@lru_cache(maxsize=4096)
def risks_in(rule: Rule) -> list[Risk]:
    wholes = (whole for part in flatten(rule.code.test + rule.code.body) for whole in expressions_of(part))
    return [each for whole in wholes for each in subexpressions(whole) if isinstance(each, Risk)]


def widened(footprints: Footprints, wanted: Footprint, kept: Collection[Rule], rules: Collection[Rule]) -> Footprint:
    """What is wanted, what the kept rules read, and what the platform reads on their behalf."""
    schema, own = footprints.schema, footprints.of(kept)
    accesses = [footprints.graph.accesses(rule) for rule in kept]
    reads = wanted.reads.union(own.reads, *(each.previous_reads for each in accesses))
    # A save goes through or not by which rows there are: its own, a unique field's rival, one that restricts a delete.
    saved = {*(rule.trigger.table for rule in kept), *(save.table for each in accesses for save in each.saves)}
    tables = {*wanted.queried, *own.queried, *map(schema.root, saved)}
    referred_to = {*tables, *_deleted_first(footprints, Footprint(reads, queried=frozenset(tables)))}
    referrers = (column for root in referred_to for table in schema.family(root) for column in schema.referrers(table))
    tables.update(schema.root(column.table) for column in referrers if column.on_delete is OnDelete.RESTRICT)
    reads |= {(root, "sys_id") for root in tables}
    return Footprint(reads.union(_standing_for(footprints, reads, kept, rules)), queried=frozenset(tables))


def _standing_for(
    footprints: Footprints, reads: Collection[FieldKey], kept: Collection[Rule], rules: Collection[Rule]
) -> Iterator[FieldKey]:
    """The written fields that can change what is read, though under another key."""
    root = footprints.schema.root
    # Sibling tables can each declare a name, and a rule of their parent then means whichever the row has.
    names = {(root(table), name) for table, name in reads}
    # Any change makes an update stamp its row, and with the switch, run its after rules.
    heeding = {root(table) for table, name in reads if name in UPDATE_STAMPS}
    needs_a_change = not footprints.graph.program.settings.platform.after_rules_on_empty_update
    for rule in kept:
        if footprints.graph.accesses(rule).reads_any_change or (
            needs_a_change and not rule.trigger.phase.is_before_write
        ):
            heeding.add(root(rule.trigger.table))
    # An event can be queued on a record of any table, whichever it is registered for.
    anywhere = {name for rule in kept if rule.trigger.phase is Phase.EVENT for _, name in footprints.own(rule).reads}
    all_names = {name for _, name in reads}
    for rule in rules:
        loose = all_names if rule.trigger.phase is Phase.EVENT else anywhere
        for table, name in footprints.own(rule).writes:
            if name in loose or root(table) in heeding or (root(table), name) in names:
                yield table, name


def _deleted_first(footprints: Footprints, wanted: Footprint) -> set[str]:
    """The root tables whose deletes clear a wanted reference, or cascade to a wanted table."""
    schema = footprints.schema
    pending = [*wanted.queried, *(schema.column(*key).reference for key in wanted.reads)]
    found: set[str] = set()
    while pending:
        if (name := pending.pop()) and (root := schema.root(name)) not in found:
            found.add(root)
            columns = (column for table in schema.family(root) for column in schema.table(table).columns.values())
            pending += (column.reference for column in columns if column.on_delete is OnDelete.DELETE)
    return found


def _querying(footprints: Footprints, rules: Collection[Rule], kept: Collection[Rule]) -> list[Rule]:
    """The rules whose queries run a kept query rule that does more than add conditions."""
    graph = footprints.graph
    acting = {
        rule
        for rule in kept
        if rule.trigger.phase is Phase.QUERY and (graph.accesses(rule).saves or graph.accesses(rule).events)
    }
    return [
        rule
        for rule in (rules if acting else ())
        if any(cause.kind == QUERY and not acting.isdisjoint(graph.run_by(cause)) for cause in graph.causes(rule))
    ]
