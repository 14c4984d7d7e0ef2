"""Which pairs of writes could meet on one row, and by which chains of rules. No solver is needed for this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise, product

from knockon.analysis.graph.accesses import FieldKey, FieldWrite
from knockon.analysis.routes import Route, by_length
from knockon.checks.questions.inquiry import Inquiry
from knockon.checks.questions.overwrites import ROW_OWNERS, are_rivals, counted_writes
from knockon.ir.expressions import CURRENT
from knockon.ir.rules import Operation, Rule
from knockon.servicenow.order import position
from knockon.solver.execution.actions import Root

# One pair of writes is asked about by its shortest chains, up to this many saves in all.
SAVES_A_PAIR = 6
# The longer chains are followed too, where a table has no more of them than this.
FEW_ENOUGH = 32


@dataclass(frozen=True, slots=True)
class Contest:
    root: Root
    key: FieldKey
    # One for each writer. A lone writer is contesting what the action entered.
    routes: tuple[Route, ...]

    @property
    def saves(self) -> int:
        return sum(len(route) - 1 for route in self.routes)


def contests(inquiry: Inquiry, roots: Iterable[Root]) -> tuple[list[Contest], list[Contest]]:
    """Those to ask about, and those that are left out."""
    by_pair: dict[object, list[Contest]] = {}
    for root in roots:
        for contest in _contests_of(inquiry, root):
            by_pair.setdefault((contest.key, frozenset(route[-1] for route in contest.routes)), []).append(contest)
    asked: list[Contest] = []
    further: dict[str, list[Contest]] = {}
    for ways in by_pair.values():
        ways.sort(key=lambda each: each.saves)
        nearest = nearest_of([contest.saves for contest in ways])
        asked += ways[:nearest]
        for contest in ways[nearest:]:
            further.setdefault(contest.root.table, []).append(contest)
    left_out: list[Contest] = []
    for rest in further.values():
        (asked if len(rest) <= FEW_ENOUGH else left_out).extend(rest)
    return asked, left_out


def nearest_of(saves: Sequence[int]) -> int:
    """How many of a pair's chains, the shortest first, are always followed."""
    totals = pairwise(accumulate(saves, initial=0))
    return next((index for index, (spent, total) in enumerate(totals) if spent and total > SAVES_A_PAIR), len(saves))


def _contests_of(inquiry: Inquiry, root: Root) -> Iterator[Contest]:
    footprints, schema = inquiry.footprints, inquiry.schema
    writers: dict[FieldKey, dict[Rule, list[FieldWrite]]] = {}
    ways: dict[Rule, list[Route]] = {}
    for start in inquiry.own_rules(root):
        for rule, routes in footprints.routes.starting_at(start).items():
            ways.setdefault(rule, []).extend(routes)
    for rule, routes in ways.items():
        routes.sort(key=by_length)
        for write in counted_writes(footprints, rule):
            writers.setdefault(write.key, {}).setdefault(rule, []).append(write)
    for key, rules in sorted(writers.items()):
        for rule, writes in rules.items():
            outward = [write for write in writes if write.statement.record != CURRENT and not write.tests_replaced]
            if (
                root.operation is not Operation.DELETE
                and rule.kind not in ROW_OWNERS
                and any(
                    schema.overlap(write.table, root.table) and not footprints.only_inserts(rule, write)
                    for write in outward
                )
            ):
                yield from (Contest(root, key, (route,)) for route in ways[rule][:2] if len(route) > 1)
        for (first, own), (second, other) in combinations(rules.items(), 2):
            if are_rivals(first, second) and footprints.can_collide((first, own), (second, other)):
                pairs = (
                    pair for pair in product(ways[first][:4], ways[second][:4]) if _is_asked_here(inquiry, root, *pair)
                )
                yield from (Contest(root, key, pair) for pair in pairs)


def _is_asked_here(inquiry: Inquiry, root: Root, one: Route, other: Route) -> bool:
    """Not when the two part at tied rules, or inside a nested save, since each of those has a question of its own."""
    shared = next((depth for depth, pair in enumerate(zip(one, other, strict=False)) if pair[0] is not pair[1]), None)
    if shared is None:
        return not root.is_exact or min(len(one), len(other)) == 1 or any(rule.trigger.event for rule in (*one, *other))
    first, second = one[shared], other[shared]
    if shared == 0:
        return position(first) != position(second)
    if not root.is_exact or one[shared - 1].trigger.event:
        return True
    # The rule that they share may make two saves, or one save and an event.
    return shared == 1 and (
        first.trigger.table != second.trigger.table
        or len(inquiry.footprints.saves(one[0])) > 1
        or bool(first.trigger.event or second.trigger.event)
    )
