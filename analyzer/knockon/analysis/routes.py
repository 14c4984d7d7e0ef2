"""The ways by which one rule leads to another, so that a question runs only the chains that it is about.

Where tables update each other, a cascade has more chains than can be followed. Each rule is reached by its
shortest few, and a step is left out when the fields that a save changes plainly cannot meet a rule's filter.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from knockon.analysis.graph.accesses import FieldWrite, RecordSave
from knockon.analysis.graph.dependencies import EVENT, Cause, Graph, cause_of
from knockon.ir.expressions import CURRENT, Apply, Const, Expr, Form, Op, Read
from knockon.ir.queries import CHANGE_OPERATORS, SCRIPT_PREFIX, Operator, Term
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.schema import SYSTEM_COLUMNS, FieldType
from knockon.servicenow.order import position, tie_key
from knockon.servicenow.values import stored

# Each rule sets off the next.
Route: TypeAlias = tuple[Rule, ...]
# The fields that a save can change, each with the values that it can give it, or None for any.
_Changes: TypeAlias = dict[str, frozenset[str] | None]

ROUTES_A_RULE = 3
LONGEST_ROUTE = 8


class Routes:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._schema = graph, graph.program.schema
        self._successors: dict[Rule, tuple[Rule, ...]] = {}
        self._from: dict[Rule, dict[Rule, list[Route]]] = {}
        self._unfollowed: dict[Rule, set[Rule]] = {}

    def successors(self, rule: Rule) -> tuple[Rule, ...]:
        if rule not in self._successors:
            accesses = self._graph.accesses(rule)
            found = [other for save in accesses.saves for other in self._run_by(rule, save)]
            found += (other for event in sorted(accesses.events) for other in self._graph.run_by(Cause(EVENT, event)))
            kept = (other for other in found if other.trigger.phase is not Phase.ACCESS)
            self._successors[rule] = tuple(dict.fromkeys(kept))
        return self._successors[rule]

    def starting_at(self, rule: Rule) -> Mapping[Rule, list[Route]]:
        """Every rule that this one can lead to, itself included, with the shortest routes there."""
        if rule not in self._from:
            found = self._from[rule] = {rule: [(rule,)]}
            frontier: list[Route] = [(rule,)]
            while frontier:
                longer = [
                    (*route, other) for route in frontier for other in self.successors(route[-1]) if other not in route
                ]
                frontier = []
                for route in longer:
                    if len(route) <= LONGEST_ROUTE and len(found.setdefault(route[-1], [])) < ROUTES_A_RULE:
                        found[route[-1]].append(route)
                        frontier.append(route)
                    else:
                        self._unfollowed.setdefault(rule, set()).add(route[-1])
        return self._from[rule]

    def unfollowed(self, rule: Rule) -> set[Rule]:
        """The rules to which further routes lead than those that `starting_at` gives."""
        self.starting_at(rule)
        return self._unfollowed.get(rule, set())

    def laps(self, rule: Rule) -> Iterator[Route]:
        """The routes from a rule whose last step can set it off again."""
        for last, routes in self.starting_at(rule).items():
            if rule in self.successors(last):
                yield from routes

    def _run_by(self, rule: Rule, save: RecordSave) -> Iterable[Rule]:
        candidates = self._graph.run_by(cause_of(save))
        if save.fallback and any(
            each.span == save.span and not each.fallback for each in self._graph.accesses(rule).saves
        ):
            return ()
        if save.operation is not Operation.UPDATE:
            return candidates
        if save.on_current and rule.trigger.phase < Phase.ASYNC:
            return [other for other in candidates if self._sees_more(rule, other)]
        changes: _Changes = dict.fromkeys(SYSTEM_COLUMNS)
        self._add_writes(
            changes, rule, lambda write: write.statement.field in save.fields and write.table == save.table
        )
        changes |= dict.fromkeys(save.fields - changes.keys())
        while True:
            firing = [other for other in candidates if self._may_fire(other, changes)]
            before = dict(changes)
            for other in firing:
                self._add_writes(changes, other, lambda write: write.statement.record == CURRENT)
            if changes == before:
                return firing

    def _sees_more(self, resaving: Rule, other: Rule) -> bool:
        """Whether `current.update()` can show a rule anything that the save around it does not."""
        written, accesses = {write.key for write in self._graph.accesses(resaving).writes}, self._graph.accesses(other)
        is_new_operation = Operation.INSERT in resaving.trigger.operations - other.trigger.operations
        return is_new_operation or not written.isdisjoint({*accesses.current_reads, *(w.key for w in accesses.writes)})

    def _add_writes(self, changes: _Changes, rule: Rule, wanted: Callable[[FieldWrite], bool]) -> None:
        for write in filter(wanted, self._graph.accesses(rule).writes):
            name, value, kind = write.key[1], write.statement.value, self._schema.column(*write.key).type
            known = changes.get(name, frozenset())
            if known is not None and isinstance(value, Const) and isinstance(value.value, str | int):
                spelled = str(value.value).lower() if isinstance(value.value, bool) else str(value.value)
                changes[name] = known | {stored(kind, spelled)}
            else:
                changes[name] = None

    def _may_fire(self, rule: Rule, changes: _Changes) -> bool:
        def may_hold(term: Term[str]) -> bool:
            if term.operator not in CHANGE_OPERATORS or not term.path:
                return True
            if term.path[0] not in changes:
                return False
            values, kind = changes[term.path[0]], self._schema.column(rule.trigger.table, term.path[0]).type
            is_plain = len(term.path) == 1 and kind is not FieldType.BOOLEAN and SCRIPT_PREFIX not in term.value
            if values is None or term.operator is not Operator.CHANGES_TO or not is_plain:
                return True
            return stored(kind, term.value) in values

        alternatives = rule.filter.alternatives or ((),)
        passes = any(all(any(map(may_hold, clause)) for clause in clauses) for clauses in alternatives)
        return passes and (bool(rule.code.test) or _may_be_true(rule.code.fires, changes))


def _may_be_true(test: Expr, changes: _Changes) -> bool:
    if isinstance(test, Apply) and test.op in (Op.AND, Op.OR):
        return (all if test.op is Op.AND else any)(_may_be_true(operand, changes) for operand in test.operands)
    if isinstance(test, Read) and test.form is Form.CHANGED and test.record == CURRENT:
        return test.path[0] in changes
    return True


def with_prefixes(routes: Iterable[Route]) -> frozenset[Route]:
    return frozenset(route[:length] for route in routes for length in range(1, len(route) + 1))


def by_length(route: Route) -> tuple[object, ...]:
    return len(route), [(position(rule), tie_key(rule)) for rule in route]
