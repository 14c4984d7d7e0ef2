"""What all parts of one execution share.

Statements make saves, and saves run rules, so the ways back into running a rule are abstract here.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Protocol

from knockon.analysis.footprints import Footprint, Footprints, declared_writes
from knockon.analysis.graph.dependencies import Cause
from knockon.ir.actions import ADMIN_ID, SYSTEM_USER
from knockon.ir.rules import Operation, Rule
from knockon.ir.source import Gap
from knockon.ir.statements import Opaque
from knockon.runtime.memo import memoized
from knockon.servicenow.order import Tie, ties
from knockon.solver.database.conversions import Conversions
from knockon.solver.database.session import OpenSession
from knockon.solver.database.store import Reader, Store
from knockon.solver.execution.cursor import Condition, Cursor
from knockon.solver.execution.trace import Doubt, Run, Trace
from knockon.solver.logic import terms, text
from knockon.solver.logic.axioms import Detail
from knockon.solver.logic.smt import PROOF_EFFORT, SEARCH_EFFORT
from knockon.solver.logic.terms import EMPTY, Sort, Term, const, free, ite
from knockon.solver.logic.values import Value
from knockon.solver.plans import Plan


@dataclass(frozen=True, slots=True)
class Limits:
    # Passes of a loop in a rule that the action ran, and in a rule further down.
    rows: int = 2
    nested_rows: int = 1
    depth: int = 8
    # How often one rule may stand in one chain.
    repeats: int = 2
    # Rules that other rules set off are left out once the execution has made this many terms.
    terms: int = 400_000
    effort: int = PROOF_EFFORT
    detail: Detail = Detail()
    # Whether a row can be its own ancestor.
    has_loops: bool = True
    # Every answer that counts is replayed, so speed matters more than power.
    is_hasty: bool = False
    # Whether a value that is not tracked is a function of its inputs. Only a comparison of versions can tell.
    follows_inputs: bool = False
    # The sys_ids of the rules whose messages, events and outbound calls are kept in the trace.
    traced_calls: frozenset[str] = frozenset()


# For a search along planned routes.
USUAL_LIMITS = Limits(rows=1, terms=12_000, effort=SEARCH_EFFORT, detail=Detail(generations=1), has_loops=False)


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    """An async rule whose conditions held, or an event with its script actions."""

    ties: tuple[Tie, ...]
    guard: Term
    cause: Run | None
    table: str
    row: Term
    # The record as it was when the job was queued, for when the row is gone.
    last_seen: Reader
    operation: Operation | None = None
    event: Mapping[str, Value] = field(default_factory=dict)
    via_current: bool = False

    @property
    def rules(self) -> list[Rule]:
        return [rule for tie in self.ties for rule in tie]


class SaveUnderWay(Protocol):
    """What a rule sees of the save that runs it."""

    operation: Operation
    row: Term
    current: Cursor
    previous: Cursor
    cause: Run | None
    via_current: bool


class Context(ABC):
    """Runs only `rules`. Ties go in `order`, or with None, in every order.

    For a finding, what was not understood does nothing, and loops and chains stop at their limits. For a
    proof, each of those leaves either values that may be anything or a `Doubt`.
    """

    def __init__(
        self,
        session: OpenSession,
        footprints: Footprints,
        rules: Collection[Rule],
        order: tuple[str, ...] | None = (),
        *,
        for_proof: bool = False,
        limits: Limits = USUAL_LIMITS,
        commute: Callable[[Rule, Rule], bool] = lambda first, second: False,
    ) -> None:
        self.session, self.world = session, session.world
        self.store = Store(session.world, Conversions(session.world, footprints.graph.program, for_proof))
        self.footprints, self.graph, self.schema = footprints, footprints.graph, footprints.schema
        self.platform = self.graph.program.settings.platform
        self.rules, self.order, self.for_proof, self.limits, self.commute = rules, order, for_proof, limits, commute
        # Narrows `rules` further, to certain chains.
        self.plan: Plan | None = None
        self.trace = Trace()
        self.jobs: list[Job] = []
        self.cascading_deletes = 0
        # The rows whose deletes are under way, each with its root table. Deleting one again does nothing.
        self.being_deleted: tuple[tuple[str, Term], ...] = ()
        self.priorities: dict[Rule, Term] = {}
        # Tells this action's new rows and unknown values from those of the actions before it.
        self.step: Hashable = 0
        self._names: Counter[Hashable] = Counter()
        self._serial = count()
        self._ties: dict[tuple[str, Operation, bool], tuple[Tie, ...]] = {}
        self._terms_before = len(terms.shared)

    def unique(self) -> Hashable:
        return self, next(self._serial)

    def priority(self, rule: Rule) -> Term:
        # A witness has one order throughout. A proof lets each save take its own.
        self.priorities[rule] = free(("priority", self.unique() if self.for_proof else rule.sys_id), Sort.INT)
        return self.priorities[rule]

    def located(self, gap: Gap, rule: Rule) -> Gap:
        return gap if gap.rule else replace(gap, rule=rule.ref)

    def user_name(self, acting: Run | None = None) -> Term:
        if acting and acting.as_system:
            return const(SYSTEM_USER)
        user, store = self.session.user, self.store
        stored = ite(store.exists("sys_user", user), store.field("sys_user", "user_name", user), EMPTY)
        unlisted = ite(text.same(user, const(ADMIN_ID)), const("admin"), free("user name", Sort.TEXT))
        return ite(text.is_filled(stored), stored, unlisted)

    def _chosen(self, all_ties: Sequence[Tie]) -> tuple[Tie, ...]:
        return tuple(filter(None, (tuple(rule for rule in tie if rule in self.rules) for tie in all_ties)))

    def ties(self, table: str, operation: Operation, is_exact: bool) -> tuple[Tie, ...]:
        if (key := (table, operation, is_exact)) not in self._ties:
            self._ties[key] = self._ties_of(*key)
        return self._ties[key]

    def _ties_of(self, table: str, operation: Operation, is_exact: bool) -> tuple[Tie, ...]:
        tables = [table] if is_exact else self.schema.family(table)
        if len(tables) == 1:
            return self._chosen(self.graph.schedule.save(table, operation))
        possible = self.graph.run_by(Cause(operation, table))
        return ties(
            rule
            for rule in possible
            if rule in self.rules
            and operation in rule.trigger.operations
            and self.schema.overlap(rule.trigger.table, table)
        )

    def doubt_call(self, call: Opaque, rule: Rule, guard: Term) -> None:
        gap = self.located(call.gap, rule)
        if call.writes is None:
            self.trace.doubts.append(Doubt(guard, gap))
        elif call.writes:
            fields, tables = declared_writes(self.schema, call.writes)
            self.trace.doubts.append(Doubt(guard, gap, fields, tables))

    def doubt_cascade(self, rules: Sequence[Rule], guard: Term, gap: Gap) -> None:
        left_out = self._footprint_from(tuple(rules))
        unbounded = left_out.is_opaque or any(self.graph.accesses(rule).aborts for rule in rules)
        self.trace.doubts.append(Doubt(guard, gap, None if unbounded else left_out.writes, left_out.resized))

    @memoized
    def _footprint_from(self, rules: tuple[Rule, ...]) -> Footprint:
        return self.footprints.of(rule for rule in self.graph.cascade(rules) if rule in self.rules)

    @abstractmethod
    def fire(self, rule: Rule, within: SaveUnderWay, guard: Term) -> None:
        """Runs a rule in its turn, where its conditions hold."""

    @abstractmethod
    def queue_async(self, rule: Rule, within: SaveUnderWay, guard: Term) -> None:
        """Makes a job of an async rule, where its conditions hold."""

    @abstractmethod
    def queue_event(
        self, name: str, record: Cursor | None, event: Mapping[str, Value], guard: Term, cause: Run
    ) -> None:
        """Makes a job of an event's script actions."""

    @abstractmethod
    def query_conditions(self, cursor: Cursor, guard: Term, cause: Run) -> list[Condition]:
        """What the table's query rules add to a query (P64)."""

    @abstractmethod
    def cascade_delete(self, referrer: Cursor, guard: Term, cause: Run | None) -> None:
        """Deletes a row because the row that it refers to is deleted."""
