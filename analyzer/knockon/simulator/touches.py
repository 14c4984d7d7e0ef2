"""What each tied rule read and wrote in its turn, with all that it set off.

Turns that leave alone what the others touch do the same in any order, so only the rest need trying in other orders.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from knockon.ir.rules import Rule

Turn = TypeVar("Turn")
# A row, a root table or some other owner, and then a field's name or one of the marks below.
Place: TypeAlias = tuple[Hashable, str]

# That a row exists, or which rows a table has.
EXISTENCE = "<existence>"
ANY_FIELD = "<any field>"
ABORTED = "<aborted>"
# All else about a record that is being saved. Each of its rules depends on this.
WHOLE = "<whole>"
QUEUE = "<queue>"


@dataclass(slots=True)
class _Footprint:
    reads: set[Place] = field(default_factory=set)
    writes: set[Place] = field(default_factory=set)
    additions: set[Place] = field(default_factory=set)


class Touches:
    def __init__(self) -> None:
        self._now = _Footprint()
        self._lists: set[Place] = set()
        self._clashing: dict[tuple[str, ...], set[str]] = {}
        # Tied rules that added to one place, which is harmless unless it is a list that something reads.
        self._shared: list[tuple[Place, set[str], set[str]]] = []

    def read(self, owner: Hashable, part: str) -> None:
        self._now.reads.add((owner, part))

    def write(self, owner: Hashable, part: str) -> None:
        self._now.writes.add((owner, part))

    def add(self, owner: Hashable, part: str) -> None:
        """A change that comes to the same before or after another such change."""
        self._now.additions.add((owner, part))

    def append(self, owner: Hashable, part: str) -> None:
        """A change whose order among such changes shows only to a reader."""
        self.add(owner, part)
        self._lists.add((owner, part))

    def each(self, turns: Sequence[Turn], rules: Sequence[Rule]) -> Iterator[Turn]:
        """Gives out the turns of one tie, and ascribes what is touched meanwhile to the rule of each."""
        outer, taken = self._now, []
        for turn, rule in zip(turns, rules, strict=True):
            self._now = own = _Footprint()
            yield turn
            taken.append((rule.sys_id, own))
            outer.reads |= own.reads
            outer.writes |= own.writes
            outer.additions |= own.additions
        self._now = outer
        self._compare(taken)

    def _compare(self, taken: Sequence[tuple[str, _Footprint]]) -> None:
        clashing = self._clashing.setdefault(tuple(dict.fromkeys(rule for rule, _ in taken)), set())
        changed = {place for _, own in taken for place in own.writes | own.additions}
        users: defaultdict[Place, set[str]] = defaultdict(set)
        fragile: set[Place] = set()
        for rule, own in taken:
            seen_or_set = (own.reads & changed) | own.writes
            fragile |= seen_or_set
            for place in seen_or_set | own.additions:
                users[place].add(rule)
        for place, rules in users.items():
            if len(rules) > 1 and place in fragile:
                clashing |= rules
            elif len(rules) > 1 and place in self._lists:
                self._shared.append((place, rules, clashing))

    def contested(self) -> tuple[tuple[str, ...], ...]:
        """Of each tie, the rules that can affect one another, in the order taken. To be asked when the step is over."""
        for place, rules, clashing in self._shared:
            if place in self._now.reads:
                clashing |= rules
        groups = (tuple(rule for rule in tie if rule in clashing) for tie, clashing in self._clashing.items())
        return tuple(dict.fromkeys(filter(None, groups)))
