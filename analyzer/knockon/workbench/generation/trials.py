"""Asks the search for the saves that exercise some rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from knockon.ir.actions import Session, Witness
from knockon.ir.rules import Rule
from knockon.search.claim import Confirmed
from knockon.search.decide import Search
from knockon.search.scopes import Scope
from knockon.workbench.generation.acts import FIRES, REFUSES, SENDS, SETS, Act, Does, acts_in, possible_acts, scopes_of
from knockon.workbench.generation.near_misses import as_an_edit, missing_saves, rows_for_queries, with_rows
from knockon.workbench.generation.probing import with_all_tables
from knockon.workbench.steps import in_order

# The most questions about one rule, and the most that may come to nothing.
_QUESTIONS, _FAILURES = 24, 4


class Trial(NamedTuple):
    rule: str
    # It reads well after the rule's name.
    point: str
    witness: Witness
    # The rule fires, and leaves no other mark.
    only_fires: bool = False


class _Found(NamedTuple):
    witness: Witness
    acts: set[Act]
    has_gaps: bool


def find_trials(search: Search, sys_ids: Sequence[str]) -> Iterator[Trial]:
    for rule in search.inquiry.rules(sys_ids):
        yield from _RuleTrials(search, rule).trials()


class _RuleTrials:
    def __init__(self, search: Search, rule: Rule) -> None:
        self._search, self._inquiry, self._rule = search, search.inquiry, rule
        self._found: list[_Found] = []
        self._known: set[Act] = set()
        self._questions = self._failures = 0

    def trials(self) -> Iterator[Trial]:
        scopes = scopes_of(self._inquiry, self._rule)
        wanted = list(dict.fromkeys(possible_acts(self._inquiry, self._rule)))
        for act in wanted:
            while act not in self._known and self._failures < _FAILURES and self._ask_any(scopes, act):
                if act.kind not in (REFUSES, SENDS):
                    break
        for scope in scopes:
            self._cover_operation(scope, wanted)
        for found in self._found:
            self._add_other_branches(found)
        kept = [self._with_near_rows(found) for found in self._fewest()]
        for found in kept:
            yield Trial(self._rule.sys_id, _point(found), found.witness, all(act.kind == FIRES for act in found.acts))
        for best in sorted(kept, key=lambda found: (found.has_gaps, -len(found.acts)))[:1]:
            for point, witness in missing_saves(self._inquiry, self._rule, best.witness):
                yield Trial(self._rule.sys_id, point, self._run(witness).witness)

    def _cover_operation(self, scope: Scope, wanted: Sequence[Act]) -> None:
        """With something that the rule was already seen to do, if that can be had."""
        if Act(FIRES, scope.roots[0].operation) in self._known or (self._found and len(scope.rules) > 1):
            return
        kinds = {Act(act.kind) for act in self._known}
        seen = [act for act in wanted if act in self._known | kinds][:1]
        any(self._ask(scope, act, frozenset()) for act in (*seen, Act(FIRES)))

    def _ask_any(self, scopes: Sequence[Scope], act: Act) -> bool:
        is_found = self._questions < _QUESTIONS and any(self._ask(each, act, frozenset(self._known)) for each in scopes)
        self._failures += not is_found and act.kind == SETS
        return is_found

    def _ask(self, scope: Scope, act: Act, known: frozenset[Act]) -> bool:
        self._questions += 1
        self._search.renew()
        if isinstance(decision := self._search.decide(Does(scope, self._rule, act, known)), Confirmed):
            self._keep(self._plainest(decision.witness))
        return isinstance(decision, Confirmed)

    def _keep(self, found: _Found) -> None:
        self._found.append(found)
        self._known |= found.acts

    def _run(self, witness: Witness) -> _Found:
        witness, outcome = with_all_tables(self._inquiry.simulator, witness)
        return _Found(witness, set() if outcome.runaway else acts_in(outcome, self._rule), bool(outcome.gaps))

    def _if_as_good(self, found: _Found, witness: Witness) -> _Found:
        other = found if witness == found.witness else self._run(witness)
        return other if other.acts >= found.acts and other.has_gaps <= found.has_gaps else found

    def _plainest(self, witness: Witness) -> _Found:
        found = self._run(replace(witness, state=in_order(witness.state, ())))
        for name in ("user", "roles", "interactive", "now"):
            state = found.witness.state
            session = replace(state.session, **{name: getattr(Session(), name)})
            found = self._if_as_good(found, replace(found.witness, state=replace(state, session=session)))
        return self._if_as_good(found, as_an_edit(self._inquiry, found.witness))

    def _add_other_branches(self, found: _Found) -> None:
        """The same save, when a query that found nothing finds a row."""
        for table, match, _ in rows_for_queries(self._inquiry, self._rule, found.witness) if found.acts else ():
            other = self._run(with_rows(self._inquiry, found.witness, table, match))
            is_quiet = other.acts < found.acts and Act(FIRES, table) not in self._known
            if other.acts and (other.acts - self._known or is_quiet):
                self._keep(other._replace(acts=other.acts | {Act(FIRES, table)}))

    def _fewest(self) -> Iterator[_Found]:
        left = set(self._known)
        while left:
            best = max(
                self._found, key=lambda found: (bool(found.acts & left), not found.has_gaps, len(found.acts & left))
            )
            left -= best.acts
            yield best

    def _with_near_rows(self, found: _Found) -> _Found:
        own = self._run(found.witness)
        for table, _, others in rows_for_queries(self._inquiry, self._rule, found.witness):
            for row in others:
                own = self._if_as_good(own, with_rows(self._inquiry, own.witness, table, [row]))
        return own


def _point(found: _Found) -> str:
    kinds, fields = {act.kind for act in found.acts}, sorted({act.field for act in found.acts if act.field})
    action = found.witness.actions[0]
    if REFUSES in kinds:
        return f"refuses {'a' if action.operation == 'delete' else 'an'} {action.operation}"
    if fields:
        named = ", ".join(fields) if len(fields) < 4 else f"{', '.join(fields[:2])} and {len(fields) - 2} more"
        return f"sets {named} on {action.operation}"
    return f"{'deletes rows' if kinds - {FIRES, SENDS} else 'fires'} on {action.operation}"
