"""The solver's front door: one world, the executions over it, and the questions about them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.accesses import FieldKey
from knockon.ir.actions import Action, State, Witness
from knockon.ir.rules import Rule
from knockon.ir.schema import is_unknown_target
from knockon.ir.source import Gap
from knockon.ir.statements import Option
from knockon.solver.database.session import OpenSession
from knockon.solver.database.world import World
from knockon.solver.differences import changed_fields, differs
from knockon.solver.execution.actions import Performed, Root, perform
from knockon.solver.execution.cascade import USUAL_LIMITS, Execution, Limits
from knockon.solver.execution.trace import Doubt
from knockon.solver.logic import terms, text
from knockon.solver.logic.satisfy import REFINEMENTS, Solution, solve
from knockon.solver.logic.smt import Z3
from knockon.solver.logic.terms import FALSE, Term, and_, eq, not_, or_
from knockon.solver.plans import Plan
from knockon.solver.witnesses import witness_of

# Questions of more terms than the first draw on an allowance of the second, so that every search ends soon.
_LARGE, _LARGE_TERMS = 2_500, 8_000
# With fewer options left, each may as well have a question of its own.
_WORTH_A_ROUND = 4

Candidate = TypeVar("Candidate")


class Problem:
    """Making one discards the terms of the last, so only one is in use at a time."""

    def __init__(self, footprints: Footprints, state: State | None = None, limits: Limits = USUAL_LIMITS) -> None:
        terms.forget()
        self.footprints, self.limits = footprints, limits
        self.world = World(footprints.graph.program, state or State(), limits.has_loops)
        self.session = OpenSession(self.world)
        self.questions = self._spent = 0
        # The tables on which an execution was too large to finish.
        self.cut_short: set[str] = set()
        # Further tables that replays have read, which every later witness gives.
        self.replayed_tables: set[str] = set()
        self._z3 = Z3(limits.effort, limits.is_hasty)
        self._commutes: dict[frozenset[Rule], bool] = {}

    def execution(
        self, rules: Collection[Rule], order: tuple[str, ...] | None = (), for_proof: bool = False
    ) -> Execution:
        return Execution(
            self.session, self.footprints, rules, order, for_proof=for_proof, limits=self.limits, commute=self.commute
        )

    def run(
        self, root: Root, rules: Collection[Rule] | Plan, order: tuple[str, ...] | None = (), for_proof: bool = False
    ) -> tuple[Execution, Performed]:
        execution = self.execution(rules.rules if isinstance(rules, Plan) else rules, order, for_proof)
        execution.plan = rules if isinstance(rules, Plan) else None
        before = len(terms.shared)
        performed = perform(execution, root)
        self._charge((len(terms.shared) - before) // 2)
        if execution.trace.is_cut_short:
            self.cut_short.add(root.table)
        return execution, performed

    def _charge(self, *sizes: int) -> None:
        self._spent += sum(size for size in sizes if size > _LARGE)

    def renew_allowance(self) -> None:
        """Each subject has its own, so that a hard one takes nothing from the next."""
        self._spent = 0

    @property
    def is_spent(self) -> bool:
        return self._spent > _LARGE_TERMS

    def is_spent_on(self, table: str) -> bool:
        """Whether large questions have used up their share. If so, the table is noted as cut short."""
        if self.is_spent:
            self.cut_short.add(table)
        return self.is_spent

    def solve(
        self,
        goal: Term,
        generations: int | None = None,
        *,
        with_model: bool = True,
        refinements: int = REFINEMENTS,
        avoiding: Collection[Term] = (),
        watched: Sequence[Term] = (),
    ) -> Solution:
        """With fewer generations it is quicker, and as sure of what is impossible, but a model may not replay."""
        self.questions += 1
        detail = self.limits.detail
        solution = solve(
            self._z3,
            self.world.axioms,
            goal,
            detail if generations is None else replace(detail, generations=generations),
            with_model=with_model,
            watched=watched,
            avoiding=avoiding,
            ids=self.world.id_variables,
            refinements=refinements,
        )
        self._charge(*solution.sizes)
        return solution

    def is_possible(self, goal: Term, generations: int | None = None) -> bool | None:
        first = self.solve(goal, 0, with_model=False)
        if first.possible is False or 0 in (generations, self.limits.detail.generations) or not first.is_partial:
            return first.possible
        return self.solve(goal, generations, with_model=False).possible

    def possible_among(
        self, options: Sequence[Candidate], goal: Callable[[Candidate], Term], most: int
    ) -> Iterator[Candidate]:
        """The first few options that are worth a question. Those that cannot hold are ruled out together."""
        return islice(self._not_ruled_out([(option, goal(option)) for option in options]), most)

    def _not_ruled_out(self, options: list[tuple[Candidate, Term]]) -> Iterator[Candidate]:
        """Asks only as far as it is followed, since the first option that is confirmed often settles the matter."""
        doubtful, impossible = list(dict.fromkeys(term for _, term in options if term is not FALSE)), {FALSE}
        for option, term in options:
            while term in doubtful and len(doubtful) > 1:
                answer = self.solve(or_(*doubtful), 0, with_model=False, watched=doubtful)
                impossible.update(doubtful if answer.possible is False else ())
                doubtful = [each for each in doubtful if each not in answer.seen]
                if not answer.seen or len(doubtful) < _WORTH_A_ROUND:
                    doubtful = []
            if term not in impossible:
                yield option

    def guesses_in(self, goal: Term) -> list[Gap]:
        """What was not understood, of all that the goal's own terms depend on."""
        guesses = self.world.guesses
        return (
            list(dict.fromkeys(guesses[term] for term in terms.reachable([goal], set()) if term in guesses))
            if guesses
            else []
        )

    def witness(
        self, execution: Execution, performed: Sequence[Performed], solution: Solution, rules: Collection[Rule]
    ) -> Witness:
        """`rules` are all that the actions can reach, and not only those that were executed."""
        graph = execution.graph
        tables = {table for rule in rules for table in graph.accesses(rule).queried} | execution.store.tables_read
        tables.update(table for table in self.replayed_tables if not is_unknown_target(table))
        return witness_of(execution, performed, solution, execution.footprints.of(rules), tables)

    def open_doubts(self, execution: Execution) -> list[Doubt]:
        """The doubts that could change something that has been read from the store."""
        store, root = execution.store, execution.schema.root
        read = execution.footprints.of(execution.rules)
        fields, roots = store.fields_read | read.reads, {*map(root, store.tables_read), *read.queried}
        totalled = set(map(root, store.tables_totalled))

        def matters(doubt: Doubt) -> bool:
            if doubt.loop_table and root(doubt.loop_table) not in totalled:
                return False
            return doubt.fields is None or bool(doubt.fields & fields) or any(root(t) in roots for t in doubt.tables)

        return [doubt for doubt in execution.trace.doubts if matters(doubt)]

    def followed(self, execution: Execution, subjects: Sequence[tuple[str, Term]]) -> Term:
        """Unsorted rows come in any order, so those that a proof is about can be taken to come first in a loop."""
        schema = execution.schema
        return and_(
            *(
                not_(and_(loop.visits_all, loop.results.is_beyond(row, loop.last)))
                for loop in execution.trace.short_loops
                for row in [row for table, row in subjects if schema.overlap(table, loop.results.table)][: loop.room]
            )
        )

    def order_matters(
        self,
        first: tuple[Execution, Performed],
        second: tuple[Execution, Performed],
        counts: Callable[[FieldKey], bool] = lambda key: True,
    ) -> Term:
        """Whether two executions of one action end differently, in whether it is refused or in a field that counts."""
        (one, done), (other, other_done) = first, second
        keys = (key for key in changed_fields(one.store, other.store) if counts(one.schema.column(*key).key))
        alike = eq(done.done, other_done.done)
        for key in keys:
            # Where the rows differ, so does each of their fields, and that need not be said again.
            if and_(alike, difference := differs(one.store, other.store, key, done.row)) is not FALSE:
                alike = and_(alike, not_(difference))
        return and_(done.guard, not_(alike))

    def leaves_differently(self, first: Performed, second: Performed) -> Term:
        """Whether the rules that follow would be handed a different `current`."""
        one, other = first.record, second.record
        names = dict.fromkeys((*one.assigned, *other.assigned))
        switches = (
            not_(eq(one.options[option], other.options[option])) for option in (Option.WORKFLOW, Option.ENGINES)
        )
        return and_(first.guard, or_(*switches, *(not_(text.same(one.read(n), other.read(n))) for n in names)))

    def commute(self, first: Rule, second: Rule) -> bool:
        """Whether two tied rules surely give the same in either order, from any record."""
        pair = frozenset((first, second))
        if pair not in self._commutes:
            self._commutes[pair] = not self.world.state.tables and self._commute(first, second)
        return self._commutes[pair]

    def _commute(self, first: Rule, second: Rule) -> bool:
        graph, schema = self.footprints.graph, self.footprints.schema
        if any(
            graph.accesses(rule).saves or graph.accesses(rule).events or graph.accesses(rule).opaque
            for rule in (first, second)
        ):
            return False
        table = max(first.trigger.table, second.trigger.table, key=lambda name: len(schema.chain(name)))
        for operation in sorted(first.trigger.operations & second.trigger.operations):
            root = Root(Action(operation, table))
            orders = ((first.sys_id, second.sys_id), (second.sys_id, first.sys_id))
            one, other = (self.run(root, {first, second}, order, for_proof=True) for order in orders)
            if (
                self.is_possible(or_(self.order_matters(one, other), self.leaves_differently(one[1], other[1])))
                is not False
            ):
                return False
        return True
