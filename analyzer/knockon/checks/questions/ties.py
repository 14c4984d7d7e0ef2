"""Rules whose order the platform leaves open: do they conflict, or does their order matter in another way?

Each pair is run in both orders. It is first run alone, on any record at all: most pairs are seen to commute
there, and most of the rest yield a witness that also works among all the other rules. Only what is left is
asked again with the whole save, the pair going first in its tie and then last.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from knockon.checks.questions import conflicts, wording
from knockon.checks.questions.dependence import CODE, dependence_finding
from knockon.checks.questions.inquiry import ATTEMPTS, SPENT, Answers, Evidence, Inquiry, Seen, establish
from knockon.checks.questions.overwrites import Overwrite, is_contestable, origin, overwrites
from knockon.checks.questions.replays import Clash, differing_fields, rows_of
from knockon.ir.actions import Witness
from knockon.ir.findings import Finding, Undecided, Verdict
from knockon.ir.outcomes import Outcome
from knockon.ir.rules import Phase, Rule, RuleKind
from knockon.servicenow.order import position, tie_key, ties
from knockon.solver.actions import Performed, Root
from knockon.solver.differences import differs
from knockon.solver.execution import Execution
from knockon.solver.footprints import Footprint
from knockon.solver.problem import Problem
from knockon.solver.terms import Term, and_

_JOBS = (Phase.ASYNC, Phase.EVENT)

Pair = tuple[Rule, Rule]
Order = tuple[str, ...]
Attempt = tuple[Execution, Performed]


def tied_pairs(inquiry: Inquiry, root: Root) -> Iterator[Pair]:
    """The pairs that may interfere. For a table's own question, those that no other table's question covers."""
    reached, schema = inquiry.reached(root), inquiry.schema
    if root.is_exact:
        groups = [
            [rule for rule in tie if rule in reached] for tie in inquiry.graph.schedule.save(root.table, root.operation)
        ]
    else:
        groups = [list(tie) for tie in ties(rule for rule in reached if rule.trigger.phase < Phase.ASYNC)]
    in_saves = (
        (first, second)
        for group in groups
        for first, second in combinations(group, 2)
        if schema.overlap(first.trigger.table, second.trigger.table)
        and (not root.is_exact or root.table in (first.trigger.table, second.trigger.table))
    )
    jobs = sorted((rule for rule in reached if rule.trigger.phase in _JOBS), key=tie_key)
    queued = (pair for pair in combinations(jobs, 2) if _race(*pair, root))
    for first, second in dict.fromkeys((*in_saves, *queued)):
        is_authored = RuleKind.DICTIONARY not in (first.kind, second.kind) and origin(first) != origin(second)
        if is_authored and inquiry.footprints.interfere(first, second):
            yield first, second


def _race(first: Rule, second: Rule, root: Root) -> bool:
    one, other = first.trigger, second.trigger
    if one.event or other.event:
        return one.event != other.event or one.order == other.order
    return not root.is_exact or one.table != other.table


def ask_ties(inquiry: Inquiry, pairs: Sequence[tuple[tuple[str, str], Sequence[Root]]]) -> Answers:
    problem = Problem(inquiry.footprints, inquiry.state)
    findings: list[Finding] = []
    undecided: list[Undecided] = []
    for (first, second), roots in pairs:
        question = PairQuestion(inquiry, problem, (inquiry.program.by_id[first], inquiry.program.by_id[second]))
        for root in roots:
            question.ask(root)
        findings += question.findings()
        undecided += question.undecided.values()
    return Answers(findings, undecided, questions=problem.questions)


@dataclass(frozen=True, slots=True)
class Trial:
    """The pair in both orders, among some of the other rules."""

    root: Root
    orders: tuple[Order, Order]
    attempts: tuple[Attempt, Attempt]
    # With the other rules left out, a witness counts only if it replays.
    is_alone: bool


class PairQuestion:
    def __init__(self, inquiry: Inquiry, problem: Problem, pair: Pair) -> None:
        self._inquiry, self._problem, self._pair = inquiry, problem, pair
        self._open_conflicts: dict[object, Finding] = {}
        self._settled_conflicts: dict[object, Finding] = {}
        self._dependence: dict[object, Finding] = {}
        self.undecided: dict[object, Undecided] = {}
        # Something could happen that has not yet been confirmed.
        self._is_unfinished = False

    def findings(self) -> list[Finding]:
        conflicts_found = self._settled_conflicts | self._open_conflicts
        if _any_confirmed(self._open_conflicts) or (self._open_conflicts and not _any_confirmed(self._dependence)):
            return list(conflicts_found.values())
        return [*conflicts_found.values(), *self._dependence.values()]

    def ask(self, root: Root) -> None:
        inquiry, pair = self._inquiry, self._pair
        reached, footprints = inquiry.reached(root), inquiry.footprints
        own = {rule for tie in inquiry.graph.schedule.save(root.table, root.operation) for rule in tie}
        if root.is_exact and not inquiry.state and own.issuperset(pair):
            alone = (footprints.cascade(pair[0]) | footprints.cascade(pair[1])) & reached
            if not self._try(self._trial(root, alone, (), is_alone=True)):
                return
        written = frozenset(key for rule in pair for key in footprints.whole(rule).writes)
        resized = frozenset(table for rule in pair for table in footprints.whole(rule).resized)
        rules = footprints.slice(
            reached, Footprint(written, queried=resized), (*pair, *_readers(inquiry, reached, pair))
        )
        others = sorted(
            (rule for rule in rules if position(rule) == position(pair[0]) and rule not in pair), key=tie_key
        )
        is_unfinished = self._try(self._trial(root, rules, (), is_alone=False))
        if others and (is_unfinished or not _any_confirmed(self._open_conflicts)):
            self._try(self._trial(root, rules, tuple(rule.sys_id for rule in others), is_alone=False))

    def _trial(self, root: Root, rules: Collection[Rule], ahead: Order, is_alone: bool) -> Trial:
        first, second = (rule.sys_id for rule in self._pair)
        orders = ((*ahead, first, second), (*ahead, second, first))
        one, other = (self._problem.run(root, rules, order) for order in orders)
        return Trial(root, orders, (one, other), is_alone)

    def _try(self, trial: Trial) -> bool:
        """Whether anything is left that a fuller trial could settle."""
        self._is_unfinished = False
        candidates = [
            (index, overwrite)
            for index, attempt in enumerate(trial.attempts)
            for overwrite in overwrites(*attempt)
            if overwrite.tie == frozenset(self._pair)
        ]
        for identity in conflicts.grouped(overwrite for _, overwrite in candidates):
            places = [(index, overwrite) for index, overwrite in candidates if overwrite.identity == identity]
            if not _is_confirmed(self._open_conflicts.get(identity)):
                self._ask_open_conflict(trial, identity, places)
            if not (
                _is_confirmed(self._open_conflicts.get(identity))
                or _is_confirmed(self._settled_conflicts.get(identity))
            ):
                self._ask_settled_conflict(trial, identity, places)
        if not _any_confirmed(self._open_conflicts | self._dependence):
            self._ask_dependence(trial)
        return self._is_unfinished

    def _keep(self, trial: Trial, found: dict[object, Finding], identity: object, finding: Finding) -> None:
        if finding.verdict is Verdict.CONFIRMED:
            found[identity] = finding
            self.undecided.pop(identity, None)
            return
        self._is_unfinished = True
        if not trial.is_alone:
            found.setdefault(identity, finding)

    def _give_up(self, trial: Trial, identity: object, question: Undecided) -> None:
        self._is_unfinished = True
        if not trial.is_alone:
            self.undecided.setdefault(identity, question)

    def _replay_both(self, trial: Trial, witness: Witness, index: int) -> tuple[Outcome, Outcome]:
        return self._inquiry.replay(witness, trial.orders[index]), self._inquiry.replay(
            witness, trial.orders[1 - index]
        )

    def _ask_open_conflict(self, trial: Trial, identity: object, places: list[tuple[int, Overwrite]]) -> None:
        (one, performed), (other, _) = trial.attempts
        key = places[0][1].second.key
        winner_differs = differs(one.store, other.store, (places[0][1].second.table, key[1]), performed.row)
        ranked = sorted(places, key=lambda place: conflicts.depth(place[1]))
        for index, overwrite in self._problem.possible_among(
            ranked, lambda place: and_(place[1].happens, winner_differs), 4
        ):

            def judge(
                witness: Witness, index: int = index, overwrite: Overwrite = overwrite
            ) -> tuple[Clash | None, Outcome]:
                taken, reverse = self._replay_both(trial, witness, index)
                is_open = any(field == key[1] for _, field in differing_fields(taken, reverse, rows_of(witness)))
                return conflicts.clash_of(taken, overwrite) if is_open else None, taken

            evidence = self._establish(trial, index, and_(overwrite.happens, winner_differs), judge)
            if isinstance(evidence, Evidence):
                finding = conflicts.conflict_finding(self._inquiry, overwrite, evidence, self._pair[0])
                self._keep(trial, self._open_conflicts, identity, finding)
                if evidence.seen or evidence.gaps:
                    return
            elif evidence is None:
                self._give_up(trial, identity, conflicts.open_question(overwrite, trial.root))

    def _ask_settled_conflict(self, trial: Trial, identity: object, places: list[tuple[int, Overwrite]]) -> None:
        """Both rules write, but the stored value is the same in either order."""
        if identity in self._open_conflicts or (trial.is_alone and self._is_unfinished):
            return
        for index, (execution, performed) in enumerate(trial.attempts):
            if here := [overwrite for at, overwrite in places if at == index and not overwrite.is_transition]:
                reached = self._inquiry.reached(trial.root)
                overwrite, evidence = conflicts.first_shown(
                    self._inquiry, self._problem, execution, performed, here, reached
                )
                if isinstance(evidence, Evidence):
                    self._keep(
                        trial,
                        self._settled_conflicts,
                        identity,
                        conflicts.conflict_finding(self._inquiry, overwrite, evidence),
                    )
                    return

    def _establish(
        self, trial: Trial, index: int, goal: Term, judge: Callable[[Witness], tuple[Seen | None, Outcome]]
    ) -> Evidence[Seen] | bool | None:
        execution, performed = trial.attempts[index]
        # The witness must settle every input that either order reads.
        performed.open_values.update(trial.attempts[1 - index][1].open_values)
        reached = self._inquiry.reached(trial.root)
        return establish(
            self._problem, execution, [performed], goal, reached, judge, attempts=1 if trial.is_alone else ATTEMPTS
        )

    def _ask_dependence(self, trial: Trial) -> None:
        problem, footprints = self._problem, self._inquiry.footprints

        def judge(witness: Witness) -> tuple[tuple[Outcome, Outcome] | None, Outcome]:
            outcomes = self._replay_both(trial, witness, 0)
            differing = [
                key for key in differing_fields(*outcomes, rows_of(witness)) if is_contestable(footprints, key)
            ]
            is_sure = not any(gap.rule in [rule.ref for rule in self._pair] for each in outcomes for gap in each.gaps)
            is_shown = differing or (is_sure and outcomes[0].aborted != outcomes[1].aborted)
            return outcomes if is_shown else None, outcomes[0]

        goal = problem.order_matters(*trial.attempts, counts=lambda key: is_contestable(footprints, key))
        evidence = self._establish(trial, 0, goal, judge)
        if isinstance(evidence, Evidence):
            self._keep(
                trial, self._dependence, CODE, dependence_finding(self._inquiry, self._pair, trial.root, evidence)
            )
        elif evidence is None:
            question = f"Does the order of {wording.quoted(self._pair)} matter in {wording.naming(trial.root)}?"
            self._give_up(trial, CODE, Undecided(question, SPENT, CODE, tuple(rule.ref for rule in self._pair)))
        elif trial.is_alone:
            unsaved = problem.leaves_differently(trial.attempts[0][1], trial.attempts[1][1])
            self._is_unfinished |= (
                self._pair[0].trigger.phase >= Phase.AFTER and problem.is_possible(unsaved) is not False
            )


def _readers(inquiry: Inquiry, reached: Collection[Rule], pair: Pair) -> list[Rule]:
    """Later rules that carry a difference on to other fields, where it may outlast the one that began it."""
    footprints = inquiry.footprints
    return [rule for rule in reached if any(footprints.whole(each).feeds(footprints.own(rule)) for each in pair)]


def _is_confirmed(finding: Finding | None) -> bool:
    return finding is not None and finding.verdict is Verdict.CONFIRMED


def _any_confirmed(found: dict[object, Finding]) -> bool:
    return any(map(_is_confirmed, found.values()))
