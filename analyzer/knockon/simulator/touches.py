"""What each tied rule read and wrote in its turn, with all that it set off.

Turns that leave alone what the others touch do the same in any order, so only the rest need trying in other orders.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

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

    def assign(self, row: Hashable, name: str, root_table: str) -> None:
        """A field was set. With `root_table`, on a stored row, which a query on that field may then find."""
        now = self._now
        now.writes.add((row, name))
        now.additions.add((row, ANY_FIELD))
        if root_table:
            now.additions.add((root_table, name))

    def each(self, turns: Sequence[Turn], rules: Sequence[str]) -> Iterator[Turn]:
        """Gives out the turns of one tie, and ascribes what is touched meanwhile to the rule of each, by sys_id."""
        outer, taken = self._now, []
        for turn in turns:
            self._now = own = _Footprint()
            yield turn
            taken.append(own)
            outer.reads |= own.reads
        self._now = outer
        clashing = self._clashing.setdefault(tuple(dict.fromkeys(rules)), set())
        if changed := [own for own in taken if own.writes or own.additions]:
            written = set[Place]().union(*[own.writes for own in changed])
            added = set[Place]().union(*[own.additions for own in changed])
            outer.writes |= written
            outer.additions |= added
            self._compare(zip(rules, taken, strict=True), written | added, clashing)

    def _compare(self, taken: Iterable[tuple[str, _Footprint]], changed: set[Place], clashing: set[str]) -> None:
        users: defaultdict[Place, set[str]] = defaultdict(set)
        fragile: set[Place] = set()
        for rule, own in taken:
            seen_or_set = own.reads & changed
            seen_or_set |= own.writes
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
