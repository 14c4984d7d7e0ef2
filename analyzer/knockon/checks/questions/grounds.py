"""What a job's answers rest on, as keys for the cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from knockon.analysis.graph.dependencies import EVENT, QUERY, Cause
from knockon.checks.questions.agenda import Job
from knockon.checks.questions.inquiry import Answers, Inquiry
from knockon.frontend.digests import digests_of
from knockon.ir.program import Program
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.source import GapKind
from knockon.runtime.codec import digest, text_digest
from knockon.servicenow.order import Schedule, Tie
from knockon.simulator.engine import Simulator
from knockon.solver.logic import terms
from knockon.solver.logic.smt import Z3

# Past such a gap the simulator goes on, and may load includes that the lowered code does not show.
_HIDING = (GapKind.DYNAMIC_NAME, GapKind.UNSUPPORTED, GapKind.LIMIT, GapKind.INTERNAL, GapKind.UNKNOWN_CALL)


@dataclass(frozen=True, slots=True)
class Answered:
    answers: Answers
    # The saves, queries and events that the replays made, which can go beyond those that the solver foresaw.
    # None when the job failed or ran out of time, perhaps on a busy machine, so that it is worth asking again.
    replayed: list[Cause] | None


class _WatchedSchedule(Schedule):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.consulted: set[Cause] = set()

    def save(self, table: str, operation: Operation) -> tuple[Tie, ...]:
        self.consulted.add(Cause(operation, table, children=False))
        return super().save(table, operation)

    def query(self, table: str) -> tuple[Tie, ...]:
        self.consulted.add(Cause(QUERY, table, children=False))
        return super().query(table)

    def event(self, name: str) -> tuple[Tie, ...]:
        self.consulted.add(Cause(EVENT, name))
        return super().event(name)


class Grounds:
    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, program = inquiry, inquiry.program
        self._digests = digests_of(program)
        self._of_rules: dict[Rule, str] = {}
        self._of_groups: dict[frozenset[Rule], str] = {}
        self._schedule = _WatchedSchedule(program)
        inquiry.simulator = Simulator(program, schedule=self._schedule)
        inquiry.unguarded_simulator = Simulator(program, schedule=self._schedule, recursion_guard=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Grounds, (self.inquiry,)

    def answer(self, job: Job) -> Answered:
        self._schedule.consulted.clear()
        timeouts = Z3.timeouts
        try:
            answers = job.ask(self.inquiry, *job.arguments)
        finally:
            terms.forget()
        return Answered(answers, sorted(self._schedule.consulted) if Z3.timeouts == timeouts else None)

    def key(self, job: Job) -> str:
        """What the solver can see: the job, and the cascades of its actions and of the rules that it names."""
        inquiry, program = self.inquiry, self.inquiry.program
        stated = None if job.invariant is None else (tuple(inquiry.invariants), program.gaps)
        reached = [inquiry.reached(root) for root in job.roots]
        named = {program.by_id[text] for text in _texts(job.arguments) if text in program.by_id}
        beside = inquiry.graph.cascade(rule for rule in named if not any(rule in each for each in reached))
        tables = [self._digests.table(root.table) for root in job.roots]
        return digest(self._shared, job, stated, tables, list(map(self._of_group, [*reached, beside])))

    def stamp(self, _: Job, answered: Answered) -> str | None:
        """What the simulator saw."""
        if answered.replayed is None:
            return None
        met = frozenset(rule for cause in answered.replayed for rule in self.inquiry.graph.run_by(cause))
        hides = any(gap.kind in _HIDING for rule in met for gap in rule.code.gaps)
        tables = [self._digests.table(cause.name) for cause in answered.replayed if cause.kind != EVENT]
        return digest(self._of_group(met), tables, hides and self._digests.all_includes)

    @cached_property
    def _shared(self) -> str:
        program = self.inquiry.program
        controls = self._of_group(frozenset(rule for rule in program.rules if rule.trigger.phase is Phase.ACCESS))
        return digest(self._digests.surroundings, program.properties, program.data, self.inquiry.state, controls)

    def _of_group(self, rules: frozenset[Rule]) -> str:
        if rules not in self._of_groups:
            self._of_groups[rules] = text_digest(*sorted(map(self._of_rule, rules)))
        return self._of_groups[rules]

    def _of_rule(self, rule: Rule) -> str:
        if rule not in self._of_rules:
            tables = sorted({rule.trigger.table, *rule.code.tables.values()})
            self._of_rules[rule] = text_digest(self._digests.rule(rule), *map(self._digests.table, tables))
        return self._of_rules[rule]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (tuple, list, frozenset)):
        for item in value:
            yield from _texts(item)
