"""Which rules a save runs, and in what order (P1 to P7, P12)."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeAlias

from knockon.ir.program import Program
from knockon.ir.rules import Operation, Phase, Rule

LATE_ORDER = 1000
ENGINE_PHASES = frozenset({Phase.BEFORE_ENGINE, Phase.AFTER_ENGINE})
# `setWorkflow(false)` does not turn these off: they are the dictionary's own work.
DICTIONARY_PHASES = frozenset({Phase.DEFAULTS, Phase.CALCULATE, Phase.RECALCULATE})

# Rules whose mutual order the platform leaves open.
Tie: TypeAlias = tuple[Rule, ...]


def business_rule_phase(before: bool, order: int) -> Phase:
    if before:
        return Phase.BEFORE_LATE if order >= LATE_ORDER else Phase.BEFORE
    return Phase.AFTER_LATE if order >= LATE_ORDER else Phase.AFTER


def position(rule: Rule) -> tuple[Phase, int]:
    """Where in a save a rule runs. Rules at one position are tied."""
    phase = rule.trigger.phase
    return phase, 0 if phase in ENGINE_PHASES or phase is Phase.ASYNC else rule.trigger.order


def tie_key(rule: Rule, preferred: Sequence[str] = ()) -> tuple[int, str, str]:
    """Settles a tie: the preferred sys_ids first, then by name."""
    return preferred.index(rule.sys_id) if rule.sys_id in preferred else len(preferred), rule.name, rule.sys_id


def arranger(preferred: Sequence[str]) -> Callable[[Tie], Sequence[Rule]]:
    """Puts a tie that is by name in the order of `tie_key`, with no search of `preferred` for each rule."""
    ranks = {sys_id: rank for rank, sys_id in enumerate(dict.fromkeys(preferred))}
    return lambda tie: sorted(tie, key=lambda rule: ranks.get(rule.sys_id, len(ranks))) if ranks else tie


def ties(rules: Iterable[Rule]) -> tuple[Tie, ...]:
    """The rules in running order, grouped by position, each group by name."""
    ordered = sorted(rules, key=lambda rule: (position(rule), tie_key(rule)))
    return tuple(tuple(group) for _, group in groupby(ordered, position))


class Schedule:
    """A program's rules, indexed by what sets them off."""

    def __init__(self, program: Program) -> None:
        self._schema = program.schema
        self._by_table: dict[str, list[Rule]] = {}
        self._by_event: dict[str, list[Rule]] = {}
        self._saves: dict[tuple[str, Operation], tuple[Tie, ...]] = {}
        self._queries: dict[str, tuple[Tie, ...]] = {}
        for rule in program.rules:
            if rule.trigger.phase is Phase.EVENT:
                self._by_event.setdefault(rule.trigger.event, []).append(rule)
            elif rule.trigger.table and rule.trigger.phase <= Phase.QUERY:
                self._by_table.setdefault(rule.trigger.table, []).append(rule)

    @property
    def tables(self) -> list[str]:
        """The tables that have rules of their own."""
        return sorted(self._by_table)

    def own_rules(self, table: str) -> Sequence[Rule]:
        return self._by_table.get(table, ())

    def scripted_defaults(self, table: str) -> list[Rule]:
        """The dictionary's rules that each fill one field of a new row of this table."""
        rules = (rule for tie in self.save(table, Operation.INSERT) for rule in tie)
        return [rule for rule in rules if rule.trigger.phase is Phase.DEFAULTS and rule.template]

    def save(self, table: str, operation: Operation) -> tuple[Tie, ...]:
        """What a save of a row of exactly this table runs, async rules last."""
        if (table, operation) not in self._saves:
            self._saves[table, operation] = ties(
                rule
                for rule in self._applying_to(table)
                if rule.trigger.phase <= Phase.ASYNC and operation in rule.trigger.operations
            )
        return self._saves[table, operation]

    def query(self, table: str) -> tuple[Tie, ...]:
        if table not in self._queries:
            self._queries[table] = ties(rule for rule in self._applying_to(table) if rule.trigger.phase is Phase.QUERY)
        return self._queries[table]

    def event(self, name: str) -> tuple[Tie, ...]:
        return ties(self._by_event.get(name, ()))

    def _applying_to(self, table: str) -> Iterable[Rule]:
        for owner in self._schema.chain(table):
            yield from (rule for rule in self.own_rules(owner) if owner == table or rule.trigger.inherited)
