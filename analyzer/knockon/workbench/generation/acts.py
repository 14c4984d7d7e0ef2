"""The things that a rule can be seen to do, and the claim that it does one of them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knockon.ir.actions import Action
from knockon.ir.expressions import CURRENT
from knockon.ir.outcomes import DELETED, Outcome
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.statements import Abort, Call, QueueEvent, Save, SaveKind, flatten
from knockon.search.claim import Claim, Goal, Way
from knockon.search.inquiry import Inquiry
from knockon.search.replay import Replay
from knockon.search.scopes import Scope, along
from knockon.solver.execution.actions import Root
from knockon.solver.execution.trace import Assignment
from knockon.solver.logic import text
from knockon.solver.logic.terms import Term, and_, not_, or_
from knockon.solver.problem import Attempt

FIRES, SETS, DELETES, REFUSES, SENDS, SKIPS = "fires", "sets", "deletes", "refuses", "sends", "skips"


class Act(NamedTuple):
    kind: str
    # The line of an assignment, the message of a refusal, the operation that fires the rule, or what is skipped.
    place: Hashable = None
    field: str = ""


def acts_in(outcome: Outcome, rule: Rule) -> set[Act]:
    """What the rule did that leaves a mark, and that it fired."""
    own = {index for index, firing in enumerate(outcome.fired) if firing.rule == rule.ref}
    acts = {Act(FIRES, outcome.fired[index].operation) for index in own}
    acts.update(
        Act(DELETES) if change.field == DELETED else Act(SETS, change.span, change.field)
        for change in outcome.changes
        if change.rule == rule.ref and change.exact
    )
    final = {(write.sys_id, write.field): write for write in outcome.writes if write.saved}
    acts.update(
        Act(SETS, write.span, write.field)
        for write in final.values()
        if write.rule == rule.ref and write.exact and write.old != write.new
    )
    acts.update(Act(REFUSES, each.message) for each in outcome.refusals if each.rule == rule.ref)
    sent = (each for each in outcome.effects if each.firing in own and each.kind != "exception")
    return acts | {Act(SENDS, (each.kind, each.text[:24])) for each in sent}


def skips(outcome: Outcome, rule: Rule, act: Act) -> bool:
    """Whether the rule fired, in a save that went through, and took another branch."""
    if outcome.aborted or outcome.runaway or not any(each.rule == rule.ref for each in outcome.fired):
        return False
    if act.kind == SETS:
        return not any((each.rule, each.span, each.field) == (rule.ref, *act[1:]) for each in outcome.writes)
    return all(each.kind != act.kind for each in acts_in(outcome, rule))


def possible_acts(inquiry: Inquiry, rule: Rule) -> Iterator[Act]:
    """Refusals and effects are only counted, since what they will say is not known beforehand."""
    accesses, statements = inquiry.graph.accesses(rule), list(flatten(rule.code.body))
    is_stored = rule.trigger.phase.is_before_write or accesses.saves_current
    for write in accesses.writes:
        if is_stored or write.statement.record != CURRENT:
            yield Act(SETS, write.statement.span, write.key[1])
    if any(isinstance(each, Save) and each.kind in (SaveKind.DELETE, SaveKind.DELETE_ALL) for each in statements):
        yield Act(DELETES)
    if accesses.aborts and rule.trigger.phase.is_before_write:
        yield from [Act(REFUSES)] * max(1, sum(isinstance(each, Abort) for each in statements))
    sending = (e for e in statements if isinstance(e, QueueEvent) or (isinstance(e, Call) and "Message" in e.name))
    yield from (Act(SENDS) for _ in {each.span for each in sending})


def scopes_of(inquiry: Inquiry, rule: Rule) -> list[Scope]:
    """The saves that run a rule: those of its own table, or else the nearest that lead to it."""
    trigger = rule.trigger
    if trigger.phase <= Phase.ASYNC:
        # An update is the most telling, since it has a record to start from.
        operations = sorted(trigger.operations, reverse=True)
        return [along(inquiry, Root(Action(each, trigger.table), True), [(rule,)]) for each in operations]
    routes = ((root, inquiry.routes_from(root).get(rule)) for root in inquiry.every_save())
    nearest = sorted(((root, ways[0]) for root, ways in routes if ways), key=lambda each: len(each[1]))
    return [along(inquiry, root, [route]) for root, route in nearest[:2]]


def _assignments(attempt: Attempt, rule: Rule, act: Act) -> list[Assignment]:
    made = attempt.execution.trace.assignments
    return [each for each in made if each.run.rule is rule and (each.statement.span, each.key[1]) == act[1:]]


def _guards(attempt: Attempt, rule: Rule, act: Act) -> list[Term]:
    """When each statement that does this is reached. The solver does not follow what is sent."""
    trace = attempt.execution.trace
    if act.kind == SETS:
        return [each.guard for each in _assignments(attempt, rule, act)]
    if act.kind == REFUSES:
        return [guard for run, guard in trace.aborts if run.rule is rule]
    saves = (entry for entry, run in trace.saves if run and run.rule is rule)
    return [entry.guard for entry in saves if act.kind == DELETES and entry.operation is Operation.DELETE]


def _fires(attempt: Attempt, rule: Rule) -> Term:
    return or_(*(run.guard for run in attempt.execution.trace.runs if run.rule is rule))


@dataclass(eq=False)
class Does(Claim[bool]):
    """The rule does this, in a save that ends. With no place, it does so in a way that is not `known`."""

    scope: Scope
    rule: Rule
    act: Act
    known: frozenset[Act]

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        attempt, kind = attempts[0], self.act.kind
        if kind == REFUSES:
            seen = sum(each.kind == REFUSES for each in self.known)
            return Goal(list(map(Way, _guards(attempt, self.rule, self.act)[seen:])))
        if kind in (FIRES, SENDS):
            return Goal([Way(and_(fires := _fires(attempt, self.rule), attempt.action.done)), Way(fires)])
        terms = self._changes(attempt) if kind == SETS else _guards(attempt, self.rule, self.act)
        return Goal([Way(and_(term, attempt.action.done)) for term in terms])

    def _changes(self, attempt: Attempt) -> Iterator[Term]:
        for each in _assignments(attempt, self.rule, self.act):
            is_own = each.statement.record == CURRENT and each.run.cause is None
            old = attempt.action.entered if is_own else attempt.execution.store.reader(each.table, each.row, 0)
            yield and_(each.guard, each.saved, not_(text.same(each.value, old(each.key[1]))))

    def shows(self, replay: Replay) -> bool | None:
        outcome = replay.in_order(()).outcome
        acts = set() if outcome.runaway else acts_in(outcome, self.rule) - self.known
        return any(self.act in (each, Act(each.kind)) for each in acts) or None


@dataclass(eq=False)
class Skips(Claim[bool]):
    """The rule fires, and does not do this."""

    scope: Scope
    rule: Rule
    act: Act

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        attempt = attempts[0]
        does = or_(*_guards(attempt, self.rule, self.act))
        return Goal([Way(and_(_fires(attempt, self.rule), attempt.action.done, not_(does)))])

    def shows(self, replay: Replay) -> bool | None:
        return skips(replay.in_order(()).outcome, self.rule, self.act) or None
