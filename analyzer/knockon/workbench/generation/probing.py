"""Runs a witness to see how near one rule came to firing, and which rows its queries asked for."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from knockon.ir.actions import Witness
from knockon.ir.outcomes import Outcome
from knockon.ir.queries import Query
from knockon.ir.rules import Rule
from knockon.simulator.engine import Simulator
from knockon.simulator.records import OpenRecord
from knockon.simulator.watching import Watcher
from knockon.workbench.steps import Clause, unmet_clauses


class Probe(Watcher):
    def __init__(self, simulator: Simulator, witness: Witness, rule: Rule) -> None:
        self._rule = rule
        self.began()
        self.outcome = simulator.step(witness.state, witness.actions[0], self)[0]

    def began(self) -> None:
        # For each turn at which the rule did not fire, the unmet clauses of each alternative of its filter.
        self.misses: list[list[list[Clause]]] = []
        # Each with its table.
        self.queries: dict[tuple[str, tuple[Clause, ...]], None] = {}

    def tested(
        self,
        rule: Rule,
        record: OpenRecord,
        holds: bool,
        meets: Callable[[Query[str]], bool],
        read: Callable[[Sequence[str]], str],
    ) -> None:
        if rule is self._rule and not holds:
            self.misses.append(unmet_clauses(rule.filter, meets))

    def querying(self, rule: Rule | None, record: OpenRecord) -> None:
        if rule is self._rule:
            clauses = (clause for query in record.conjuncts for each in query.alternatives[:1] for clause in each)
            self.queries[record.opened, tuple(clauses)] = None


def with_all_tables(simulator: Simulator, witness: Witness) -> tuple[Witness, Outcome]:
    """Each table that the scripts ask for is given, if only as empty."""
    while True:
        outcome, state = simulator.step(witness.state, witness.actions[0])[0], witness.state
        if not (missed := sorted(outcome.missed - state.tables.keys() - {""})):
            return witness, outcome
        witness = replace(witness, state=replace(state, tables={**state.tables, **dict.fromkeys(missed, ())}))
