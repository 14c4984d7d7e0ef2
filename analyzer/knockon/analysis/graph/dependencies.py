"""What sets off what.

Rules are joined through the causes that they raise, such as "an update of incident", and not pair by pair.
That keeps the graph linear in size when hundreds of rules save one table that has hundreds of rules.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from knockon.analysis.graph.accesses import Accesses, RecordSave
from knockon.analysis.graph.batches import accesses_of_all
from knockon.analysis.graph.effects import accesses_of
from knockon.ir.program import Program
from knockon.ir.rules import Operation, Rule
from knockon.ir.schema import OnDelete
from knockon.ir.source import Gap
from knockon.servicenow.order import DICTIONARY_PHASES, Schedule

EVENT = "event"
QUERY = "query"


class Cause(NamedTuple):
    """Something that runs rules."""

    # An operation, EVENT or QUERY.
    kind: str
    # The table, or the event's name.
    name: str
    # The row may belong to a child table.
    children: bool = True
    # False under `setWorkflow(false)`, which leaves only the dictionary's own work.
    runs_rules: bool = True


def cause_of(save: RecordSave) -> Cause:
    exact_table = save.operation is Operation.INSERT and not save.on_current and "sys_class_name" not in save.fields
    return Cause(save.operation, save.table, not exact_table, save.runs_rules)


@lru_cache(maxsize=2)
def graph_of(program: Program) -> "Graph":
    """The one that all questions about a program share."""
    return Graph(program)


class Graph:
    """Everything is worked out when first asked for, and kept."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.schedule = Schedule(program)
        self._accesses: dict[Rule, Accesses] = {}
        self._causes: dict[Rule, list[Cause]] = {}
        self._reached_by: dict[Cause, frozenset[Rule]] = {}
        self._run_by: dict[Cause, tuple[Rule, ...]] = {}

    def prepare(self) -> tuple[Gap, ...]:
        """Works out every rule's accesses now, which is quicker than one by one. Gives the faults that were met."""
        missing = [rule for rule in self.program.rules if rule not in self._accesses]
        self._accesses.update(zip(missing, accesses_of_all(self.program, missing), strict=True))
        return tuple(each.fault for each in self._accesses.values() if each.fault)

    def accesses(self, rule: Rule) -> Accesses:
        if rule not in self._accesses:
            self._accesses[rule] = accesses_of(rule, self.program.schema)
        return self._accesses[rule]

    def causes(self, rule: Rule) -> Sequence[Cause]:
        """The saves, events and queries of a rule."""
        if rule not in self._causes:
            accesses = self.accesses(rule)
            self._causes[rule] = [
                *dict.fromkeys(map(cause_of, accesses.saves)),
                *(Cause(EVENT, name) for name in sorted(accesses.events)),
                *(Cause(QUERY, table) for table in sorted(accesses.queried)),
            ]
        return self._causes[rule]

    def run_by(self, cause: Cause) -> Sequence[Rule]:
        """The rules that a cause can run directly, those of cascading deletes included."""
        if cause not in self._run_by:
            self._run_by[cause] = tuple(dict.fromkeys(self._candidates(cause)))
        return self._run_by[cause]

    def reached_by(self, cause: Cause) -> frozenset[Rule]:
        """The rules that a cause can run at any depth."""
        if cause not in self._reached_by:
            self._reached_by[cause] = self.cascade(self.run_by(cause))
        return self._reached_by[cause]

    def set_off(self, rule: Rule) -> Sequence[Rule]:
        return tuple(dict.fromkeys(other for cause in self.causes(rule) for other in self.run_by(cause)))

    def cascade(self, rules: Iterable[Rule]) -> frozenset[Rule]:
        """The rules, and all that they can set off at any depth."""
        reached = set(rules)
        pending, followed = list(reached), set[Cause]()
        while pending:
            for cause in set(self.causes(pending.pop())) - followed:
                followed.add(cause)
                pending += (rule for rule in self.run_by(cause) if rule not in reached)
                reached.update(self.run_by(cause))
        return frozenset(reached)

    def cycles(self) -> list[tuple[Rule, ...]]:
        """The groups of rules that can set each other off, each by name. A rule that can set itself off is one."""
        raised = [(rule, cause) for rule in self.program.rules for cause in self.causes(rule) if self.run_by(cause)]
        if not raised:
            return []
        import networkx

        edges: networkx.DiGraph[Rule | Cause] = networkx.DiGraph(raised)
        edges.add_edges_from((cause, rule) for cause in {cause for _, cause in raised} for rule in self.run_by(cause))
        groups = (
            tuple(sorted((node for node in component if isinstance(node, Rule)), key=lambda rule: rule.ref))
            for component in networkx.strongly_connected_components(edges)
            if len(component) > 1
        )
        return sorted(groups, key=lambda group: group[0].ref)

    def _candidates(self, cause: Cause) -> Iterator[Rule]:
        tables = self.program.schema.family(cause.name) if cause.children else [cause.name]
        if cause.kind == EVENT:
            ties = list(self.schedule.event(cause.name))
        elif cause.kind == QUERY:
            ties = [tie for table in tables for tie in self.schedule.query(table)]
        else:
            ties = [tie for table in tables for tie in self.schedule.save(table, Operation(cause.kind))]
        yield from (rule for tie in ties for rule in tie if cause.runs_rules or rule.trigger.phase in DICTIONARY_PHASES)
        if cause.kind == Operation.DELETE:
            # A cascading delete is a save of its own, which `setWorkflow(false)` may not reach.
            for table in self.deleted_with(tables):
                yield from (rule for tie in self.schedule.save(table, Operation.DELETE) for rule in tie)

    def deleted_with(self, tables: Iterable[str]) -> list[str]:
        """The tables whose rows go when a row of one of these does, at any depth (P62)."""
        schema = self.program.schema
        pending, found = list(tables), dict[str, None]()
        for table in pending:
            holders = (column.table for column in schema.referrers(table) if column.on_delete is OnDelete.DELETE)
            fresh = [member for holder in holders for member in schema.family(holder) if member not in found]
            found |= dict.fromkeys(fresh)
            pending += fresh
        return list(found)
