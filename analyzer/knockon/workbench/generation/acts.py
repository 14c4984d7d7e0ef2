"""The things that a rule can be seen to do, and the claim that it does one of them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knockon.ir.actions import Action
from knockon.ir.expressions import CURRENT
from knockon.ir.outcomes import DELETED, Outcome
from knockon.ir.rules import Phase, Rule
from knockon.ir.source import Span
from knockon.ir.statements import Call, QueueEvent, Save, SaveKind, flatten
from knockon.search.claim import Claim, Goal, Way
from knockon.search.inquiry import Inquiry
from knockon.search.replay import Replay
from knockon.search.scopes import Scope, along
from knockon.solver.execution.actions import Root
from knockon.solver.logic import text
from knockon.solver.logic.terms import TRUE, Term, and_, not_, or_
from knockon.solver.problem import Attempt

FIRES, SETS, DELETES, REFUSES, SENDS = "fires", "sets", "deletes", "refuses", "sends"


class Act(NamedTuple):
    kind: str
    # The line of an assignment, the message of a refusal, or the operation that fires the rule.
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
        yield Act(REFUSES)
    if any(isinstance(each, QueueEvent) or (isinstance(each, Call) and "Message" in each.name) for each in statements):
        yield Act(SENDS)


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


@dataclass(eq=False)
class Does(Claim[bool]):
    """The rule does this, in a save that ends. With no place, it does so in a way that is not `known`."""

    scope: Scope
    rule: Rule
    act: Act
    known: frozenset[Act]

    def goal(self, attempts: Sequence[Attempt]) -> Goal:
        attempt, rule, kind = attempts[0], self.rule, self.act.kind
        trace = attempt.execution.trace
        fires = or_(*(run.guard for run in trace.runs if run.rule is rule))
        if kind == REFUSES:
            terms = [guard for run, guard in trace.aborts if run.rule is rule]
            seen = sum(each.kind == REFUSES for each in self.known)
            return Goal([Way(term) for term in terms[seen:]])
        if kind == SETS:
            terms = list(self._assignments(attempt))
        elif kind == DELETES:
            terms = [e.guard for e, run in trace.saves if run and run.rule is rule and e.operation == "delete"]
        else:
            terms = [fires]
        ways = [Way(and_(term, attempt.action.done)) for term in terms]
        return Goal([*ways, Way(fires)] if kind in (FIRES, SENDS) else ways)

    def _assignments(self, attempt: Attempt) -> Iterator[Term]:
        for each in attempt.execution.trace.assignments:
            span: Span = each.statement.span
            if each.run.rule is self.rule and (span, each.key[1]) == self.act[1:]:
                is_own = each.statement.record == CURRENT and each.run.cause is None
                is_new = not_(text.same(each.value, attempt.action.entered(each.key[1]))) if is_own else TRUE
                yield and_(each.guard, each.saved, is_new)

    def shows(self, replay: Replay) -> bool | None:
        outcome = replay.in_order(()).outcome
        acts = set() if outcome.runaway else acts_in(outcome, self.rule) - self.known
        return any(self.act in (each, Act(each.kind)) for each in acts) or None
