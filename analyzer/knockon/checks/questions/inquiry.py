"""What every question shares: the two engines, and the round trip from a goal to a replayed witness."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.graph.dependencies import graph_of
from knockon.analysis.routes import Route
from knockon.checks.questions.replays import without_idle_rows
from knockon.ir.actions import State, Witness
from knockon.ir.findings import Finding, InvariantResult, Severity, Undecided, Verdict
from knockon.ir.formulas import Invariant
from knockon.ir.outcomes import Outcome
from knockon.ir.program import Program
from knockon.ir.rules import Phase, Rule, RuleKind
from knockon.ir.schema import FieldType, Origin
from knockon.ir.source import Gap, GapKind
from knockon.servicenow.assumptions import describe
from knockon.simulator.engine import Simulator
from knockon.solver.execution.actions import Performed, Root
from knockon.solver.execution.cascade import Execution
from knockon.solver.logic.terms import Term, and_, not_
from knockon.solver.plans import Plan, full_plan, lean_plan, leaves_writes_unsaved
from knockon.solver.problem import Problem

Seen = TypeVar("Seen")

ATTEMPTS = 3
SPENT = "the solver spent its budget"
CUT_SHORT = "the cascade has more chains of rules than are followed"


@dataclass(frozen=True, slots=True)
class Answers:
    findings: list[Finding] = field(default_factory=list)
    undecided: list[Undecided] = field(default_factory=list)
    # For an invariant, one for each action that was asked about.
    invariants: list[InvariantResult] = field(default_factory=list)
    questions: int = 0


@dataclass(frozen=True, slots=True)
class Evidence(Generic[Seen]):
    """A witness from the solver, and what the simulator saw when it followed it."""

    witness: Witness
    # None when the simulator did not reproduce it.
    seen: Seen | None
    # What the solver had to guess, or else what the simulator could not run.
    gaps: tuple[Gap, ...] = ()
    # The platform defaults that the replay met.
    defaults: tuple[str, ...] = ()
    # It depends on code that neither engine could run, so the failed replay says nothing against it.
    is_guesswork: bool = False

    def graded(self, finding: Finding) -> Finding:
        assumptions = tuple(dict.fromkeys((*finding.assumptions, *map(describe, self.defaults))))
        finding = replace(finding, witness=self.witness, assumptions=assumptions)
        if self.seen is not None:
            return replace(finding, verdict=Verdict.CONFIRMED)
        severity = Severity.WARNING if self.is_guesswork and finding.severity is Severity.ERROR else Severity.NOTE
        doubt = f"It is only possible: {self.why_unconfirmed}."
        return replace(finding, verdict=Verdict.POSSIBLE, severity=severity, details=(*finding.details, doubt))

    @property
    def why_unconfirmed(self) -> str:
        if not self.gaps:
            return (
                "the solver leaves out some values and some chains of rules, "
                "and running the scripts did not reproduce it"
            )
        return "; ".join(list(dict.fromkeys(map(gap_clause, self.gaps)))[:3])


def gap_clause(gap: Gap) -> str:
    return f'"{gap.rule.name}" {gap.reason}' if gap.rule else gap.reason


class Inquiry:
    def __init__(self, program: Program, state: State | None = None, invariants: Sequence[Invariant] = ()) -> None:
        self.program, self.schema, self.state, self.invariants = program, program.schema, state, invariants
        self.graph = graph_of(program)
        self.footprints = Footprints(self.graph)
        self._reached: dict[tuple[str, str, bool], frozenset[Rule]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Inquiry, (self.program, self.state, self.invariants)

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.program)

    @cached_property
    def unguarded_simulator(self) -> Simulator:
        return Simulator(self.program, recursion_guard=False)

    @cached_property
    def bare_simulator(self) -> Simulator:
        """Runs an action with nothing but the dictionary."""
        kept = tuple(rule for rule in self.program.rules if rule.kind is RuleKind.DICTIONARY)
        return Simulator(replace(self.program, rules=kept))

    def reached(self, root: Root) -> frozenset[Rule]:
        """Every rule that an action can run. Access controls count only for a user whose roles are given."""
        key = (root.table, root.operation, root.is_exact)
        if key not in self._reached:
            has_user = self.state is not None and self.state.session.roles is not None
            rules = self.graph.reached_by(root.cause)
            self._reached[key] = frozenset(rule for rule in rules if has_user or rule.trigger.phase is not Phase.ACCESS)
        return self._reached[key]

    def own_rules(self, root: Root) -> list[Rule]:
        """The rules that the action's save runs itself, in order, those of its cascading deletes included."""
        reached = self.reached(root)
        return [rule for rule in self.graph.run_by(root.cause) if rule in reached]

    def is_open(self, root: Root) -> bool:
        """Whether the action and the rows that it meets may be anything at all."""
        return root.is_exact and not self.state

    def plans(self, root: Root, routes: Sequence[Route], fields: Iterable[FieldKey] = ()) -> list[Plan]:
        """What to run for a question, the cheapest first. The last is the one to believe."""
        full = full_plan(self.footprints, routes, self.reached(root), fields)
        if not self.is_open(root) or leaves_writes_unsaved(self.footprints, (route[-1] for route in routes)):
            return [full]
        lean = lean_plan(self.footprints, routes, self.reached(root))
        # Where the routes are one save, leaving a few rules out saves less than asking twice costs.
        is_leaner = len(lean.context) < len(full.context) // (1 if max(map(len, routes)) > 1 else 4)
        return [lean, full] if is_leaner else [full]

    def in_order(self, witness: Witness, order: tuple[str, ...]) -> Witness:
        return replace(witness, state=replace(witness.state, session=replace(witness.state.session, order=order)))

    def replay(self, witness: Witness, order: tuple[str, ...] | None = None) -> Outcome:
        witness = witness if order is None else self.in_order(witness, order)
        return self.simulator.step(witness.state, witness.actions[0])[0]

    def guessed_types(self, fields: Iterable[tuple[str, str]]) -> tuple[str, ...]:
        """The guesses about the schema under which these fields were compared."""
        columns = (self.schema.column(*key) for key in sorted(set(fields)))
        return tuple(
            f"Nothing declares {column.table}.{column.name}; its uses suggest the type {column.type}."
            for column in columns
            if column.origin is Origin.INFERRED and column.type is not FieldType.TEXT
        )


def answers_of(problem: Problem, code: str, findings: Iterable[Finding], undecided: Iterable[Undecided]) -> Answers:
    unfinished = [left_open(code, table) for table in sorted(problem.cut_short)]
    return Answers(list(findings), [*undecided, *unfinished], questions=problem.questions)


def left_open(code: str, table: str) -> Undecided:
    return Undecided(f"Does a save of {table} reach a further {code}?", CUT_SHORT, code)


def establish(
    problem: Problem,
    execution: Execution,
    performed: Sequence[Performed],
    goal: Term,
    reached: Collection[Rule],
    judge: Callable[[Witness], tuple[Seen | None, Outcome]],
) -> Evidence[Seen] | bool | None:
    """Evidence that the goal can be met. False when it cannot, and None when the solver cannot tell.

    `judge` replays a witness, and gives what it saw of the goal, if anything, with the last outcome.
    """
    first: Evidence[Seen] | None = None
    # A rule that merely stands beside the chain is no reason to doubt it: the replay runs that rule as it is.
    plan, taking_part = execution.plan, {rule.ref for rule in execution.rules}
    beside = {rule.ref for rule in plan.context.difference(*plan.routes)} if plan else set()
    # What a lean plan cannot show at once is asked again with the full one.
    may_retry = not (plan and plan.is_lean)
    for attempt in range(ATTEMPTS if may_retry else 1):
        generations = min(attempt, 1) * problem.limits.detail.generations
        solution = problem.solve(goal, generations, avoiding=execution.trace.stray_inserts)
        if not (model := solution.model):
            return first or solution.possible
        witness = problem.witness(execution, performed, solution, reached)
        seen, outcome = judge(witness)
        if outcome.missed - problem.replayed_tables:
            # The scripts read more than the solver saw of them. Such a table is open too, so it may as well be empty.
            problem.replayed_tables |= outcome.missed
            witness = problem.witness(execution, performed, solution, reached)
            seen, outcome = judge(witness)
        if seen is not None and plan and (smaller := without_idle_rows(witness, problem.world.state)):
            still_seen, other = judge(smaller)
            witness, seen, outcome = (witness, seen, outcome) if still_seen is None else (smaller, still_seen, other)
        guesses = [gap for gap in problem.guesses_in(goal) if gap.kind is not GapKind.LIMIT and gap.rule not in beside]
        evidence = Evidence(
            witness,
            seen,
            tuple(guesses or (gap for gap in outcome.gaps if gap.rule in taking_part)),
            outcome.assumptions,
            bool(guesses),
        )
        if seen is not None:
            return evidence
        is_hasty = solution.is_partial and not attempt and may_retry and problem.limits.detail.generations > 0
        first = first if is_hasty else first or evidence
        if not is_hasty and (guesses or not may_retry or (plan and problem.is_spent)):
            break
        if cut_loops := [guard for guard in execution.trace.cut_loops if model.holds(guard)]:
            goal, first = and_(goal, *map(not_, cut_loops)), first or evidence
        if is_hasty or cut_loops:
            continue
        # Another witness is worth a replay only if it takes another way through the rules.
        guards = [run.guard for run in execution.trace.runs] + [write.guard for write in execution.trace.assignments]
        goal = and_(goal, not_(and_(*(guard if model.holds(guard) else not_(guard) for guard in guards))))
    return first
