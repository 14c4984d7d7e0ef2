"""Goes through the orders of tied rules that can differ in effect.

Two orders do the same if they agree on every pair of rules that clashed in a run of either. Any order is some swaps of
neighbours away from any other, so turning round each clash of each run, one at a time, leaves none out.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeAlias

from knockon.ir.outcomes import Outcome
from knockon.ir.program import Program
from knockon.servicenow.order import tie_key

# As in `Session.order`.
Order: TypeAlias = tuple[str, ...]
_Pairs: TypeAlias = tuple[tuple[str, str], ...]


def distinct_orders(
    program: Program, first: Order, own: Outcome, run: Callable[[Order], Outcome]
) -> Iterator[tuple[Order, Outcome]]:
    """`first`, whose outcome is `own`; then the orders most likely to differ from it; then all the rest."""
    # For the pairs that clashed in some run, each way round that they have been run.
    seen: defaultdict[_Pairs, set[tuple[bool, ...]]] = defaultdict(set)
    sources: deque[Iterator[Order]] = deque([chain([first], _far_orders(first, own))])
    while sources:
        for order in sources.popleft():
            rank = _ranking(program, order)
            if any(_ways_round(pairs, rank) in ways for pairs, ways in seen.items()):
                continue
            outcome = run(order) if seen else own
            yield order, outcome
            pairs = _clashing_pairs(outcome)
            seen[pairs].add(_ways_round(pairs, rank))
            sources.append(_near_orders(sorted({*order, *chain(*outcome.ties, *pairs)}, key=rank), pairs))


def _ranking(program: Program, order: Order) -> Callable[[str], tuple[object, ...]]:
    listed = {sys_id: (rank,) for rank, sys_id in enumerate(dict.fromkeys(order))}
    return lambda sys_id: listed.get(sys_id) or (len(listed), tie_key(program.by_id[sys_id]))


def _ways_round(pairs: _Pairs, rank: Callable[[str], tuple[object, ...]]) -> tuple[bool, ...]:
    return tuple([rank(one) < rank(other) for one, other in pairs])


def _clashing_pairs(outcome: Outcome) -> _Pairs:
    pairs = ((one, other) for changers, users in outcome.clashes for one in changers for other in users)
    return tuple(sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}))


def _far_orders(order: Order, outcome: Outcome) -> Iterator[Order]:
    """Every tie reversed; then one rule moved to an end of its tie, those that wrote something first."""
    writers = {write.rule.sys_id for write in outcome.writes if write.rule}
    yield tuple(dict.fromkeys([*(sys_id for tie in outcome.contested for sys_id in reversed(tie)), *order]))
    moves = [(sys_id, tie) for tie in outcome.contested for sys_id in tie]
    for moved, tie in sorted(moves, key=lambda move: move[0] not in writers):
        others = [each for each in tie if each != moved]
        for arranged in ([moved, *others], [*others, moved]):
            yield tuple(dict.fromkeys([*arranged, *order]))


def _near_orders(rules: list[str], pairs: _Pairs) -> Iterator[Order]:
    """Each order that turns one clashing pair round, and keeps the others as they are in `rules`."""
    rivals: defaultdict[str, set[str]] = defaultdict(set)
    for one, other in pairs:
        rivals[one].add(other)
        rivals[other].add(one)
    for start, rule in enumerate(rules):
        # The rules passed so far that must stay after this one, and those that need not.
        followers, free = list[str](), list[str]()
        for place, later in enumerate(rules[start + 1 :] if rivals[rule] else (), start + 1):
            if not rivals[later].isdisjoint(followers):
                followers.append(later)
            elif later in rivals[rule]:
                yield (*rules[:start], *free, later, rule, *followers, *rules[place + 1 :])
                followers.append(later)
            else:
                free.append(later)
