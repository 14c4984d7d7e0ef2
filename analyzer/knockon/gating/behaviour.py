"""Actions that two versions of a program end differently, and invariants that only the newer one breaks on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from knockon.analysis.slices import risks_in
from knockon.checks.cascade import wording
from knockon.checks.cascade.invariant_violation import CODE, Broken
from knockon.gating.changes import Edit
from knockon.gating.descriptions import Describer
from knockon.gating.endings import Kind, Respect
from knockon.gating.examples import by_field, chosen_examples
from knockon.gating.versions import Versions, saves_to_compare
from knockon.ir.actions import save_or_run
from knockon.ir.findings import BehaviourChange, Finding, Report, Undecided
from knockon.ir.outcomes import Outcome
from knockon.ir.source import Gap, GapKind, RuleRef
from knockon.search.budget import COMPARISON, Budget
from knockon.search.claim import Claim, Confirmed, Evidence, Goal, Impossible, Inconclusive, Way
from knockon.search.decide import Search
from knockon.search.focus import Focus
from knockon.search.inquiry import Inquiry
from knockon.search.jobs import Job
from knockon.search.proofs import gap_clause
from knockon.search.replay import Replay
from knockon.search.running import Progress, run
from knockon.search.scopes import Scope
from knockon.simulator.invariants.judging import violations
from knockon.solver.database.store import Store
from knockon.solver.differences import ROWS, call_differently, differs, leave_differently
from knockon.solver.execution.actions import Root
from knockon.solver.formulas import Evaluator
from knockon.solver.logic.terms import Term, and_, eq, not_, or_, reachable
from knockon.solver.problem import Attempt

_LONGER_LOOP = "the versions agree on the passes of a loop that were followed, but it may go on"
_UNTRACKED = "it rests on a value that the solver does not track, in a script that has changed"
_AMONG_TIES = "it differs in one order of tied rules, but the other version can end that way in another"
_EFFECTS = Respect(Kind.EFFECTS)


@dataclass(frozen=True, slots=True)
class _Settled:
    """An edited rule needs no search of the saves further off: it differs, is undecided, or is the same alone."""

    sys_id: str
    is_same: bool = False


def compare_behaviour(
    head: Inquiry, edit: Edit, were_broken: Sequence[Finding], deadline: float | None, progress: Progress | None
) -> tuple[Report, frozenset[str]]:
    """With the edited rules that were proved to do the same as before, by themselves.

    `were_broken` are the head's violations of invariants that did not hold at the base either.
    """
    changed = edit.changed - edit.idly_moved
    budget = replace(COMPARISON, limits=replace(COMPARISON.limits, traced_calls=changed))
    seeds = Focus(witnesses=tuple(each.witness for each in were_broken if each.witness))
    results, questions = list[object](), 0
    for roots in saves_to_compare(head, changed):
        settled = frozenset(each.sys_id for each in results if isinstance(each, _Settled))
        known = {each.subject for each in results if isinstance(each, Finding)}
        names = [each.subject for each in were_broken if _anew(each.subject) not in known]
        by_table = [(save_or_run(table), tuple(own)) for table, own in groupby(roots, lambda root: root.table)]
        jobs = [
            Job(_compare, (own, edit, settled, names), _question(s), own, budget, focus=seeds) for s, own in by_table
        ]
        for answers in run(head, jobs, deadline, progress):
            results, questions = results + answers.results, questions + answers.questions
    found = (each for each in results if isinstance(each, BehaviourChange))
    is_late = any(isinstance(each, Undecided) and each.is_unfinished for each in results)
    examples = chosen_examples(head, found, 0 if is_late else budget.tie_orders)
    broken = {each.subject: each for each in reversed(results) if isinstance(each, Finding)}
    unread = list(_not_understood(head, changed, edit.rewritten))
    # What is not understood of a rule is listed once, and not again for each save.
    listed = [{rule.sys_id for rule in each.rules} for each in unread if each.rules]
    undecided = (each for each in results if isinstance(each, Undecided) and each.field not in broken)
    undecided = (each for each in undecided if {rule.sys_id for rule in each.rules} not in listed)
    marks = [each for each in results if isinstance(each, _Settled)]
    same = {each.sys_id for each in marks} - {each.sys_id for each in marks if not each.is_same}
    report = Report(
        findings=tuple(broken.values()),
        undecided=(*dict.fromkeys(undecided), *unread),
        questions=questions,
        behaviour_changes=by_field(examples),
    )
    return report, frozenset(same)


def _question(saving: str, fields: str = "") -> Undecided:
    return Undecided(f"Does {saving} behave differently{fields and ' on '}{fields}?", "")


def _anew(name: str) -> str:
    """The subject of a new way to break an invariant, so that a baseline entry for the old way does not hide it."""
    return f"{name}, in a new way"


def _compare(
    search: Search, roots: Sequence[Root], edit: Edit, settled: frozenset[str], broken: Sequence[str]
) -> Iterator[object]:
    head, shown, is_same = search.inquiry, set[str](), dict[str, bool]()
    search.problem.session.pin_properties(side.program for side in (head, head.base) if side)
    for root in roots:
        versions = Versions(head, root, edit, search.budget)
        edited = dict.fromkeys(rule.sys_id for rule in versions.rules("")) or [""]
        differing: dict[str, Evidence[Replay]] = {}
        for sys_id in (each for each in edited if each not in settled and not (versions.is_large and each in shown)):
            search.renew()
            answer = search.decide(
                Differs(versions, versions.scope(sys_id), [*versions.respects, _EFFECTS], edit, sys_id)
            )
            is_same[sys_id] = is_same.get(sys_id, True) and isinstance(answer, Impossible) and answer.is_lean
            if isinstance(answer, Confirmed) or (isinstance(answer, Inconclusive) and sys_id not in shown):
                differing[sys_id] = answer
        shown.update(sys_id for sys_id, answer in differing.items() if isinstance(answer, Confirmed))
        yield from map(_Settled, differing)
        yield from _respects(search, versions, edit, differing) if differing else ()
        may_differ = not all(is_same.get(each) for each in edited)
        for invariant in (each for each in head.invariants if each.name in broken and may_differ):
            search.renew()
            search.settle([NewlyBroken(head, invariant, root, edit, search.budget)])
    yield from (_Settled(sys_id, is_same=True) for sys_id, same in is_same.items() if same)


def _respects(
    search: Search, versions: Versions, edit: Edit, differing: dict[str, Evidence[Replay]]
) -> Iterator[BehaviourChange | Undecided]:
    """In what the versions differ. Once the cascade proves hard, that is what the witnesses so far show."""
    describer = Describer(versions, edit.changed, search.budget.tie_orders)
    confirmed = ((sys_id, answer) for sys_id, answer in differing.items() if isinstance(answer, Confirmed))
    changes = [change for sys_id, answer in confirmed for change in describer.changes_by(sys_id, answer)]
    unsure = {sys_id: answer for sys_id, answer in differing.items() if isinstance(answer, Inconclusive)}
    left_open: dict[str, list[str]] = {}
    scope, is_hard = versions.scope(), versions.is_large or search.problem.spent > 0
    search.renew()
    for respect in (*versions.respects, _EFFECTS):
        # Beside other differences, effects get one look and no more.
        is_aside = is_hard or (respect is _EFFECTS and bool(changes or left_open))
        claim = Differs(versions, replace(scope, plan=list) if is_hard else scope, [respect], edit)
        claim.shares_witnesses, claim.prints_a_proof = True, False
        answer = search.decide(claim, explores=not is_aside)
        is_hard |= search.problem.spent > 0
        if isinstance(answer, Impossible):
            continue
        if answer.witness and (change := describer.change(respect, answer)):
            changes.append(change)
        elif isinstance(answer, Confirmed) or not (is_aside or is_hard):
            reason = _AMONG_TIES if isinstance(answer, Confirmed) else answer.reason
            left_open.setdefault(reason, []).extend([f"{respect.table}.{respect.field}"] if respect.field else [])
    saving, refs = wording.naming(versions.root), {sys_id: versions.rules(sys_id)[0].ref for sys_id in unsure if sys_id}
    yield from changes
    for reason, keys in left_open.items():
        yield replace(_question(saving, ", ".join(keys)), reason=reason, rules=tuple(refs.values()))
    for sys_id, open_answer in unsure.items() if is_hard or not (changes or left_open) else ():
        yield replace(_question(saving), reason=open_answer.reason, rules=(refs[sys_id],) if sys_id else ())


@dataclass(eq=False)
class Differs(Claim[Replay]):
    """In any of these respects, with tied rules in the same order. It is shown by the base's replay."""

    versions: Versions
    scope: Scope
    respects: Sequence[Respect]
    edit: Edit
    # The edited rule that must have a part in it, if any.
    sys_id: str = ""
    prints_a_proof = True

    def _term(self, respect: Respect, one: Attempt, other: Attempt) -> Term:
        same_fate = eq(one.action.done, other.action.done)
        if respect.kind is Kind.EFFECTS:
            edited = dict.fromkeys(rule.sys_id for rule in self.versions.rules(self.sys_id))
            return or_(*(call_differently(one.execution.trace, other.execution.trace, each) for each in edited))
        if respect.kind is Kind.REFUSAL:
            return not_(same_fate)
        key = respect.table, respect.field or ROWS
        return and_(same_fate, differs(one.execution.store, other.execution.store, key, one.action.row))

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        one, other = attempts
        ways = [Way(self._term(each, one, other), None, _with_more_ties(attempts)) for each in self.respects]
        # Alone, a rule that refuses the save may still leave another record to the rules after it.
        if self.sys_id and not one.execution.plan and len(one.execution.rules) < 2:
            ways.append(Way(leave_differently(one.action, other.action)))
            if self.sys_id in self.edit.refiltered:
                fires = (or_(*(run.guard for run in each.execution.trace.runs if not run.cause)) for each in attempts)
                ways.append(Way(not_(eq(*fires))))
        return Goal(ways, one.is_taken, next(filter(None, map(self._doubt, attempts)), ""))

    def _doubt(self, attempt: Attempt) -> str:
        """Both versions give untracked values the same names, which says nothing of a script that was rewritten."""
        execution, rewritten = attempt.execution, self.edit.rewritten
        trace, world = execution.trace, execution.world
        ends = [attempt.action.done] if any(each.kind is Kind.REFUSAL for each in self.respects) else []
        for each in (each for each in self.respects if each.table):
            ends.append(differs(execution.store, Store(world), (each.table, each.field or ROWS), attempt.action.row))
        if _EFFECTS in self.respects:
            ends += (term for _, _, guard, texts in trace.calls for term in (guard, *texts))
        used = set(reachable(ends, set()))
        gaps = [
            world.guesses.get(term)
            for term, rule in trace.untracked.items()
            if rule.sys_id in rewritten and term in used
        ]
        if not all(gap and gap.kind is GapKind.LIMIT for gap in gaps):
            return _UNTRACKED
        looping = [rule for rule in trace.looping if rule.sys_id in self.edit.changed - self.edit.refiltered]
        written = {(write.table, write.key[1]) for rule in looping for write in execution.graph.accesses(rule).writes}
        is_loops = any((each.table, each.field) in written or (looping and self.sys_id) for each in self.respects)
        if gaps or is_loops:
            return _LONGER_LOOP
        # These runs take nothing to go wrong, and the versions may differ in what does.
        edited = (rule for rule in self.scope.rules if rule.sys_id in rewritten and self.sys_id)
        return next(
            (f'"{r.name}" {risk.reason}' for r in sorted(edited, key=lambda r: r.ref) for risk in risks_in(r)), ""
        )

    def shows(self, replay: Replay) -> Replay | None:
        schema, before = self.versions.schema, replay.on(self.versions.sides[1].simulator)
        now, then = replay.outcome, before.outcome
        if (now.runaway and then.runaway) or (self.sys_id and not self._has_a_part(now, then)):
            return None
        for respect in self.respects:
            if respect.kind in (Kind.VALUE, Kind.ROWS) and now.aborted != then.aborted:
                continue
            if respect.tells_apart(now, then, replay, schema):
                is_guess = respect.kind is Kind.REFUSAL and any(
                    g.rule in self._refs for g in (*now.gaps, *then.gaps) if g.kind is not GapKind.MISSING_DATA
                )
                if not is_guess:
                    return before
        return None

    @property
    def _refs(self) -> set[RuleRef]:
        return {rule.ref for rule in self.scope.rules}

    def _has_a_part(self, *outcomes: Outcome) -> bool:
        """Whether the rule itself did something else, or has moved, or is the only edited one that ran."""

        def deeds(outcome: Outcome) -> object:
            fired = {at for at, each in enumerate(outcome.fired) if each.rule.sys_id == self.sys_id}
            writes = [(each.field, each.new, each.saved) for each in outcome.writes if each.firing in fired]
            return len(fired), sorted(writes), [(e.text, e.detail) for e in outcome.effects if e.firing in fired]

        ran = {each.rule.sys_id for outcome in outcomes for each in outcome.fired} & self.edit.changed
        has_moved = len({rule.trigger for rule in self.versions.rules(self.sys_id)}) > 1
        return ran <= {self.sys_id} or (self.sys_id in ran and has_moved) or deeds(outcomes[0]) != deeds(outcomes[1])


def _with_more_ties(attempts: Sequence[Attempt]) -> int:
    """The variant whose witness must give the order."""
    return int(len(attempts[1].execution.priorities) > len(attempts[0].execution.priorities))


@dataclass(eq=False)
class NewlyBroken(Broken):
    """The head breaks an invariant on a save on which the base keeps it."""

    root: Root
    edit: Edit
    budget: Budget
    shares_witnesses = True

    def __post_init__(self) -> None:
        name = self.invariant.name
        self._versions = versions = Versions(self.inquiry, self.root, self.edit, self.budget, self.read)
        self.scope = replace(versions.scope(is_whole=not versions.is_large), formulas=self.formulas)
        self.subject = _anew(name)
        question = f'Does {save_or_run(self.root.table)} break the invariant "{name}" in a new way?'
        self.question = Undecided(question, "", CODE, field=_anew(name))

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        now, then = (Evaluator(each.execution.store, each.times).broken(self.invariant) for each in attempts)
        doubt = Differs(self._versions, self.scope, self._versions.respects, self.edit).goal(attempts).doubt
        return Goal([Way(and_(now, not_(then)), None, _with_more_ties(attempts))], self.premise(attempts[0]), doubt)

    def shows(self, replay: Replay) -> str | None:
        seen, before = super().shows(replay), replay.on(self._versions.sides[1].simulator)
        name, schema = self.invariant, self.inquiry.schema
        is_new = seen and set(violations(name, schema, replay.history)) - set(violations(name, schema, before.history))
        return seen if is_new else None

    def finding(self, evidence: Evidence[str]) -> Finding:
        finding, edited = super().finding(evidence), (rule.ref for rule in self._versions.rules(""))
        rules = tuple({rule.sys_id: rule for rule in (*edited, *finding.rules)}.values())
        details = (*finding.details, "It could be broken before, but not by this save.")
        return replace(finding, rules=rules, details=details, subject=_anew(self.invariant.name))


def _not_understood(head: Inquiry, changed: frozenset[str], rewritten: frozenset[str]) -> Iterator[Undecided]:
    """An edited rule may differ in what was not understood of it, or make such a call on other occasions."""
    assert head.base
    for sys_id in sorted(changed):
        old, new = (side.program.by_id.get(sys_id) for side in (head.base, head))
        before, after = (
            {(g.call or g.reason, g.span.excerpt.strip()): g for g in (r.gaps if r else ())} for r in (old, new)
        )
        gaps: list[Gap] = [(before | after)[key] for key in sorted(before.keys() ^ after.keys())]
        if (
            not gaps
            and old
            and new
            and (sys_id in rewritten or (old.trigger, old.filter, old.roles) != (new.trigger, new.filter, new.roles))
        ):
            gaps = [call.gap for call in head.graph.accesses(new).opaque if call.writes is None][:1]
        for gap in gaps:
            question = "Does the change behave differently in code that was not understood?"
            yield Undecided(question, gap_clause(gap), rules=(gap.rule,) if gap.rule else ())
