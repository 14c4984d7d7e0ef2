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
# As in `Outcome.clashes`.
Clash: TypeAlias = tuple[tuple[str, ...], tuple[str, ...]]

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
        self._clashes: dict[tuple[str, ...], set[Clash]] = {}
        # Tied rules that added to one place, which is harmless unless it is a list that something reads.
        self._shared: list[tuple[Place, tuple[str, ...], set[Clash]]] = []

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
        clashes = self._clashes.setdefault(tuple(dict.fromkeys(rules)), set())
        if changed := [own for own in taken if own.writes or own.additions]:
            written = set[Place]().union(*[own.writes for own in changed])
            added = set[Place]().union(*[own.additions for own in changed])
            outer.writes |= written
            outer.additions |= added
            self._compare(zip(rules, taken, strict=True), written | added, clashes)

    def _compare(self, taken: Iterable[tuple[str, _Footprint]], changed: set[Place], clashes: set[Clash]) -> None:
        users: defaultdict[Place, list[tuple[str, _Footprint]]] = defaultdict(list)
        for turn in taken:
            own = turn[1]
            for place in (own.reads & changed).union(own.writes, own.additions):
                users[place].append(turn)
        for place, turns in users.items():
            if len(turns) == 1:
                continue
            writers = tuple([rule for rule, own in turns if place in own.writes])
            adders = tuple([rule for rule, own in turns if place in own.additions])
            readers = tuple([rule for rule, own in turns if place in own.reads])
            _note(clashes, writers, writers + adders + readers)
            _note(clashes, adders, readers)
            if place in self._lists:
                self._shared.append((place, adders, clashes))

    def clashes(self) -> dict[tuple[str, ...], list[Clash]]:
        """By tie, in the order taken, the rules that can affect one another. To be asked when the step is over."""
        for place, adders, clashes in self._shared:
            if place in self._now.reads:
                _note(clashes, adders, adders)
        return {tie: sorted(clashes) for tie, clashes in self._clashes.items() if clashes}


def _note(clashes: set[Clash], changers: tuple[str, ...], users: tuple[str, ...]) -> None:
    if changers and users and len({*changers, *users}) > 1:
        clashes.add((changers, users))
