"""What a job's answers rest on, as keys for the cache."""

from collections.abc import Iterator
from functools import cached_property

from knockon.checks.questions.agenda import Job
from knockon.checks.questions.inquiry import Answers, Inquiry
from knockon.frontend.digests import digests_of
from knockon.ir import actions, findings, source
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.source import GapKind
from knockon.runtime.codec import ClassCodec, digest

ANSWERS_CODEC = ClassCodec(Answers, Operation, actions, findings, source)

# Past such a gap the simulator goes on, and may run what the lowered code does not show.
_HIDING = (GapKind.DYNAMIC_NAME, GapKind.UNSUPPORTED, GapKind.LIMIT, GapKind.INTERNAL)


class Grounds:
    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self._of_rules: dict[Rule, str] = {}
        self._of_cascades: dict[frozenset[Rule], tuple[str, bool]] = {}

    def key(self, job: Job) -> str:
        digests, program = digests_of(self.inquiry.program), self.inquiry.program
        stated = None if job.invariant is None else (self.inquiry.invariants[job.invariant], program.gaps)
        return digest(
            self._shared,
            job,
            stated,
            [digests.table(root.table) for root in job.roots],
            [self._of_cascade(rules)[0] for rules in self._cascades(job)],
        )

    def stamp(self, job: Job, answers: Answers) -> str:
        """The whole program, where a witness was replayed in code that may lead anywhere."""
        was_replayed = answers.findings or answers.invariants
        if was_replayed and any(self._of_cascade(rules)[1] for rules in self._cascades(job)):
            return digests_of(self.inquiry.program).everything
        return ""

    @cached_property
    def _shared(self) -> str:
        program = self.inquiry.program
        controls = [self._of_rule(rule) for rule in program.rules if rule.trigger.phase is Phase.ACCESS]
        return digest(digests_of(program).surroundings, program.properties, program.data, self.inquiry.state, controls)

    def _cascades(self, job: Job) -> list[frozenset[Rule]]:
        by_id, reached = self.inquiry.program.by_id, [self.inquiry.reached(root) for root in job.roots]
        named = {by_id[text] for text in _texts(job.arguments) if text in by_id}
        return [
            *reached,
            self.inquiry.graph.cascade(rule for rule in named if not any(rule in each for each in reached)),
        ]

    def _of_cascade(self, rules: frozenset[Rule]) -> tuple[str, bool]:
        """Its digest, and whether it has code that may lead anywhere."""
        if rules not in self._of_cascades:
            hides = any(gap.kind in _HIDING for rule in rules for gap in rule.code.gaps)
            self._of_cascades[rules] = digest("".join(sorted(map(self._of_rule, rules)))), hides
        return self._of_cascades[rules]

    def _of_rule(self, rule: Rule) -> str:
        if rule not in self._of_rules:
            digests = digests_of(self.inquiry.program)
            tables = sorted({rule.trigger.table, *rule.code.tables.values()})
            self._of_rules[rule] = digest(digests.rule(rule), list(map(digests.table, tables)))
        return self._of_rules[rule]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (tuple, list, frozenset)):
        for item in value:
            yield from _texts(item)
