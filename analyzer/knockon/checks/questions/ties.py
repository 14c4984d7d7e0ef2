"""Tied rules: do they conflict, or does their order matter in another way?

Each pair is run in both orders. It is first run with a lean plan, on any record at all: most pairs are seen to
commute there, and most of the rest yield a witness that also works among all the other rules. Only what is left
is asked again with the rest of the save.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product, zip_longest

from knockon.analysis.routes import Route
from knockon.checks.questions import conflicts, wording
from knockon.checks.questions.dependence import CODE, dependence_finding
from knockon.checks.questions.inquiry import (
    SPENT,
    Answers,
    Evidence,
    Inquiry,
    answers_of,
    left_open,
)
from knockon.checks.questions.meetings import Pair, leads_to, nearest_meetings, stale_reads
from knockon.checks.questions.overwrites import Overwrite, is_contestable, overwrites
from knockon.checks.questions.replays import Clash, differing_fields, rows_of
from knockon.checks.questions.trials import PairTrials, Reverse, Trial
from knockon.ir.actions import Witness
from knockon.ir.findings import Finding, Undecided, Verdict
from knockon.ir.outcomes import Outcome
from knockon.ir.rules import Phase
from knockon.servicenow.order import position
from knockon.solver.differences import differs
from knockon.solver.execution.actions import Root
from knockon.solver.execution.cascade import SEARCH_LIMITS
from knockon.solver.logic.axioms import BARE
from knockon.solver.logic.terms import Term, and_, or_
from knockon.solver.plans import full_plan, lean_plan
from knockon.solver.problem import Problem

# An overwrite, and the index of the order in which it happens.
Place = tuple[int, Overwrite]

# Those replayed are for each order.
_PLACES_ASKED, _PLACES_REPLAYED = 12, 2


def ask_ties(inquiry: Inquiry, pairs: Sequence[tuple[tuple[str, str], Sequence[Root]]]) -> Answers:
    """A rule that reads a field too early is one finding, however many of its tie write that field."""
    problem = Problem(inquiry.footprints, inquiry.state, SEARCH_LIMITS)
    findings: list[Finding] = []
    undecided: list[Undecided] = []
    explained: set[object] = set()
    for (first, second), roots in pairs:
        pair = inquiry.program.by_id[first], inquiry.program.by_id[second]
        reads = stale_reads(inquiry, pair)
        problem.renew_allowance()
        question = PairQuestion(inquiry, problem, pair, asks_dependence=not explained.intersection(reads[:1]))
        for root in roots:
            question.ask(root)
        findings += question.findings()
        undecided += question.undecided.values()
        explained.update(reads[:1] if _any_confirmed(question.dependence) else ())
    return answers_of(problem, CODE, findings, undecided)


class PairQuestion:
    def __init__(self, inquiry: Inquiry, problem: Problem, pair: Pair, asks_dependence: bool) -> None:
        self._inquiry, self._problem, self._pair, self._asks_dependence = inquiry, problem, pair, asks_dependence
        self._trials = PairTrials(inquiry, problem, pair)
        self._shared = inquiry.footprints.whole(pair[0]).writes & inquiry.footprints.whole(pair[1]).writes
        self._open_conflicts: dict[object, Finding] = {}
        self._settled_conflicts: dict[object, Finding] = {}
        self.dependence: dict[object, Finding] = {}
        self.undecided: dict[object, Undecided] = {}
        # Something could happen that has not yet been confirmed.
        self._is_unfinished = False

    @cached_property
    def _meetings(self) -> tuple[list[list[Route]], bool]:
        return nearest_meetings(self._inquiry, self._pair)

    def findings(self) -> list[Finding]:
        found = list((self._settled_conflicts | self._open_conflicts).values())
        has_said_it = _any_confirmed(self._open_conflicts) or not _any_confirmed(self.dependence)
        return found if self._open_conflicts and has_said_it else [*found, *self.dependence.values()]

    @property
    def _is_answered(self) -> bool:
        return _any_confirmed(self._open_conflicts) or _any_confirmed(self.dependence)

    def ask(self, root: Root) -> None:
        if not (self._asks_dependence or self._shared):
            return
        inquiry, pair, own = self._inquiry, self._pair, self._inquiry.own_rules(root)
        is_own = all(rule in own for rule in pair)
        leads: list[tuple[Route, Route]] = [((), ())] if is_own else leads_to(inquiry, root, pair)
        meetings, is_whole = self._meetings
        leads = [lead for lead in leads if pair[0].trigger.phase < Phase.ASYNC or self._both_are_queued(root, lead)]
        for lead, meeting in product(leads, meetings):
            is_near = all(len(route) == 1 for route in meeting)
            if self._is_answered and not (is_near and self._shared):
                return
            if not is_near and self._problem.is_spent_on(root.table):
                return
            sides = [
                [(*way, *route) for route in meeting if route[0] is rule] for way, rule in zip(lead, pair, strict=True)
            ]
            self._ask_along(root, sides, is_own)
        if leads and not (is_whole or self._is_answered):
            self.undecided[root.table] = left_open(CODE, root.table)

    def _both_are_queued(self, root: Root, lead: tuple[Route, Route]) -> bool:
        routes = [(*way, rule) for way, rule in zip(lead, self._pair, strict=True)]
        plan = replace(self._inquiry.plans(root, routes)[0], skips_scripts=True)
        execution, _ = self._problem.run(root, plan)
        return self._problem.is_possible(and_(*(execution.trace.reaches([route]) for route in routes))) is not False

    def _ask_along(self, root: Root, sides: list[list[Route]], is_own: bool) -> None:
        inquiry, pair, footprints = self._inquiry, self._pair, self._inquiry.footprints
        routes, reached, own = [*sides[0], *sides[1]], inquiry.reached(root), inquiry.own_rules(root)
        # One that saves the record again runs the other within itself, whichever of the two comes first.
        routes += (way for way in (pair, pair[::-1]) if is_own and way[1] in footprints.routes.successors(way[0]))
        if inquiry.is_open(root):
            plan = lean_plan(footprints, routes, reached, is_alone=is_own)
            if not self._try(self._trials.run(root, plan, sides, self._trials.aheads(own))):
                return
        # A later rule may carry a difference on to other fields, where it outlasts the one that began it.
        later = (rule for rule in own if position(rule) > position(pair[0]) and rule.trigger.phase < Phase.ASYNC)
        carriers = [
            (rule,)
            for rule in later
            if not footprints.saves(rule) and any(footprints.meet(rule, each) for each in pair)
        ]
        plan = full_plan(footprints, [*routes, *carriers], reached, footprints.of(route[-1] for route in routes).writes)
        for ahead in self._trials.aheads(plan.context):
            if self._problem.is_spent_on(root.table):
                break
            if not self._try(self._trials.run(root, plan, sides, (ahead,))) and self._is_answered:
                break

    def _try(self, trial: Trial) -> bool:
        """Whether anything is left that a fuller trial could settle."""
        self._is_unfinished = False
        if trial.is_lean and self._problem.is_possible(trial.meets, BARE) is False:
            return False
        meetings: dict[object, list[Place]] = {}
        for index, attempt in enumerate(trial.attempts):
            writers = {run.rule for run in attempt[0].trace.runs if any(rule in run.route for rule in self._pair)}
            for overwrite in overwrites(*attempt, self._shared, writers):
                if overwrite.tie == frozenset(self._pair) and not _is_confirmed(
                    self._open_conflicts, overwrite.identity
                ):
                    meetings.setdefault(overwrite.identity, []).append((index, overwrite))

        def happens(identity: object) -> Term:
            return or_(*(overwrite.happens for _, overwrite in meetings[identity]))

        for identity in self._problem.possible_among(list(meetings), happens, len(meetings)):
            places = sorted(meetings[identity], key=lambda place: conflicts.depth(place[1]))
            if not self._ask_open_conflict(trial, places) and not _is_confirmed(self._settled_conflicts, identity):
                self._ask_settled_conflict(trial, places)
        if self._asks_dependence and not self._is_answered:
            self._ask_dependence(trial)
        return self._is_unfinished

    def _keep(self, trial: Trial, found: dict[object, Finding], identity: object, finding: Finding) -> None:
        if finding.verdict is Verdict.CONFIRMED:
            found[identity] = finding
            self.undecided.pop(identity, None)
            return
        self._is_unfinished = True
        if not trial.is_lean:
            found.setdefault(identity, finding)

    def _give_up(self, trial: Trial, identity: object, question: Undecided) -> None:
        self._is_unfinished = True
        if not trial.is_lean:
            self.undecided.setdefault(identity, question)

    def _ask_open_conflict(self, trial: Trial, places: list[Place]) -> bool:
        """Whether the pair's order could decide the stored value."""
        (one, performed), (other, _) = trial.attempts
        write = places[0][1].second
        decides = differs(one.store, other.store, (write.table, write.key[1]), performed.row)
        # One order's witnesses can all founder on a value that is not tracked, so the orders take turns.
        by_order = [[place for place in places if place[0] == index] for index in (0, 1)]
        in_turn = [place for pair in zip_longest(*by_order) for place in pair if place]
        tried: Counter[int] = Counter()
        for index, overwrite in self._problem.possible_among(
            in_turn, lambda each: and_(each[1].happens, decides), _PLACES_ASKED
        ):
            if tried[index] == (1 if trial.is_lean else _PLACES_REPLAYED):
                continue

            def shows(witness: Witness, taken: Outcome, reverse: Reverse, claim: Overwrite = overwrite) -> Clash | None:
                clash = conflicts.clash_of(taken, claim)
                differing = differing_fields(taken, reverse(), rows_of(witness)) if clash else ()
                return clash if any(field == write.key[1] for _, field in differing) else None

            evidence = self._trials.establish(trial, index, and_(overwrite.happens, decides), shows)
            if isinstance(evidence, Evidence):
                finding = conflicts.conflict_finding(self._inquiry, overwrite, evidence, self._pair[0])
                self._keep(trial, self._open_conflicts, overwrite.identity, finding)
                if evidence.seen or evidence.is_guesswork:
                    return True
            elif evidence is None:
                self._give_up(trial, overwrite.identity, conflicts.open_question(overwrite, trial.root))
            tried[index] += evidence is not False
        return tried.total() > 0

    def _ask_settled_conflict(self, trial: Trial, places: list[Place]) -> None:
        """Both rules write, but the stored value is the same in either order."""
        inquiry, reached = self._inquiry, self._inquiry.reached(trial.root)
        for index, (execution, performed) in enumerate(trial.attempts):
            if here := [overwrite for at, overwrite in places if at == index and not overwrite.is_transition]:
                overwrite, evidence = conflicts.first_shown(inquiry, self._problem, execution, performed, here, reached)
                if isinstance(evidence, Evidence):
                    finding = conflicts.conflict_finding(inquiry, overwrite, evidence)
                    self._keep(trial, self._settled_conflicts, overwrite.identity, finding)
                    return

    def _ask_dependence(self, trial: Trial) -> None:
        problem, footprints, refs = self._problem, self._inquiry.footprints, tuple(rule.ref for rule in self._pair)

        def shows(witness: Witness, taken: Outcome, reverse: Reverse) -> tuple[Outcome, Outcome] | None:
            first, second = outcomes = taken, reverse()
            if first.runaway and second.runaway:
                # Each was stopped at some point of its own, so they differ whatever the order.
                return None
            differing = (
                key for key in differing_fields(first, second, rows_of(witness)) if is_contestable(footprints, key)
            )
            is_sure = not any(gap.rule in refs for outcome in outcomes for gap in outcome.gaps)
            return (first, second) if any(differing) or (is_sure and first.aborted != second.aborted) else None

        goal = problem.order_matters(*trial.attempts, counts=lambda key: is_contestable(footprints, key))
        goal = and_(trial.meets, goal)
        evidence = self._trials.establish(trial, 0, goal, shows)
        if isinstance(evidence, Evidence):
            self._keep(
                trial, self.dependence, CODE, dependence_finding(self._inquiry, self._pair, trial.root, evidence)
            )
        elif evidence is None:
            question = f"Does the order of {wording.quoted(self._pair)} matter in {wording.naming(trial.root)}?"
            self._give_up(trial, CODE, Undecided(question, SPENT, CODE, refs))
        elif trial.is_lean and self._pair[0].trigger.phase >= Phase.AFTER:
            unsaved = problem.leaves_differently(trial.attempts[0][1], trial.attempts[1][1])
            self._is_unfinished |= problem.is_possible(unsaved, generations=0) is not False


def _is_confirmed(found: dict[object, Finding], identity: object) -> bool:
    return identity in found and found[identity].verdict is Verdict.CONFIRMED


def _any_confirmed(found: dict[object, Finding]) -> bool:
    return any(_is_confirmed(found, identity) for identity in found)
