"""Loops that are not written out: what the head of one must make room for is found by lowering its body again."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from knockon.frontend.scripts.flow import Flow, Target
from knockon.frontend.scripts.joins import Join
from knockon.frontend.scripts.values import ABSENT, Choice, Holder, Object, Slots, Store, Value, leaves, tick

_Slot: TypeAlias = tuple[Holder, str]
# For the slots that are given a new date in each pass, the one object that stands for the latest.
_StandIns: TypeAlias = dict[tuple[frozenset[_Slot], str], Object]


class Loops(Flow):
    @abstractmethod
    def outlive(self, value: Value, loop_start: int) -> Value:
        """What the next pass of a loop can know of a value, given that it cannot name what this pass made."""

    @abstractmethod
    def gives_up_on(self, holder: Holder, slot: str) -> bool:
        """Before a loop that changes the slot: stops tracking the holder's contents if they can grow without end."""

    @abstractmethod
    def blank_of(self, made: Object) -> Slots | None:
        """Slots for an object like it, if it is wholly described by scalars, as a date is."""

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that takes back all that is lowered from here on."""
        out, length, store, facts = self.out, len(self.out), self.store, self.facts
        jumps = [(target, len(target.edges)) for target in self.targets]

        def take_back() -> None:
            del out[length:]
            self.store, self.facts = store, facts
            for target, count in jumps:
                del target.edges[count:]

        return take_back

    def repeat(self, body: Callable[[Target], object], answers: tuple[str, ...] = ()) -> Value:
        """A loop, lowered again and again until its head has room for all that a pass can leave in the store."""
        # The tick before the start is kept for the birth of stand-ins.
        tick()
        start, entry, take_back = tick(), self.store, self.checkpoint()
        joins: dict[_Slot, Join] = {}
        stand_ins: _StandIns = {}
        while True:
            for (holder, name), join in joins.items():
                self.assign_all(self.out, join.assignments(_slot(entry, holder, name)))
                self.put(holder, name, join.value())
            target = Target(self.fresh("loop"), answers)
            if not self._pass_widens(body, target, start, joins, stand_ins):
                return self.arrive(target)
            take_back()
            if grown := [holder for holder, name in joins if self.gives_up_on(holder, name)]:
                entry, take_back = self.store, self.checkpoint()
                joins = {key: join for key, join in joins.items() if key[0] not in grown}

    def _pass_widens(
        self,
        body: Callable[[Target], object],
        target: Target,
        start: int,
        joins: dict[_Slot, Join],
        stand_ins: _StandIns,
    ) -> bool:
        head, widened = self.store, False

        def changed() -> list[_Slot]:
            return [
                (holder, name)
                for holder, slots in self.store.items()
                if holder.born < start and slots is not (before := head.get(holder, holder.base) or {})
                for name in {**before, **slots}
                if slots.get(name, ABSENT) != before.get(name, ABSENT)
            ]

        def one_pass() -> None:
            nonlocal widened
            body(target)
            left = changed()
            self._hand_on(left, start, stand_ins)
            for holder, name in left:
                self.put(holder, name, self.outlive(_slot(self.store, holder, name), start))
            moves = []
            for holder, name in changed():
                if (holder, name) not in joins:
                    joins[holder, name] = Join(self.fresh(name), [_slot(head, holder, name)])
                    widened = True
                widened |= joins[holder, name].absorb(value := _slot(self.store, holder, name))
                moves += joins[holder, name].assignments(value)
            # Every new value is computed before any variable is assigned.
            self.assign_all(self.out, [(name, self.capture(value)) for name, value in moves])

        self.within(target, one_pass, repeats=True)
        return widened

    def _hand_on(self, changed: list[_Slot], start: int, stand_ins: _StandIns) -> None:
        """Moves each date that this pass made into a stand-in, which is older than the loop and so outlives it."""
        for slot in changed:
            value = _slot(self.store, *slot)
            made = [leaf for leaf in leaves(value) if isinstance(leaf, Object) and leaf.born > start]
            blank = self.blank_of(made[0]) if made else None
            if blank and all(each.kind == made[0].kind and self.blank_of(each) for each in made):
                sharers = frozenset(other for other in changed if _slot(self.store, *other) == value)
                if not (stand_in := stand_ins.get((sharers, made[0].kind))):
                    stand_in = stand_ins[sharers, made[0].kind] = Object(made[0].kind)
                    stand_in.born, stand_in.base = start - 1, blank
                if not self._is_held_beyond(sharers, [*made, stand_in], start):
                    moved = {name: self._slot_of_leaves(value, made, stand_in, name) for name in blank}
                    self.fill(stand_in, {**self.slots(stand_in), **moved})
                    for holder, name in sharers:
                        self.put(holder, name, _replaced(value, made, stand_in))

    def _is_held_beyond(self, sharers: frozenset[_Slot], objects: list[Object], start: int) -> bool:
        """Another slot would lose sight of a new object, or see the stand-in change under it."""
        return any(
            any(leaf is each for leaf in leaves(value) for each in objects) and (holder, name) not in sharers
            for holder, slots in self.store.items()
            if holder.born < start
            for name, value in slots.items()
            if isinstance(value, (Object, Choice))
        )

    def _slot_of_leaves(self, value: Value, made: list[Object], otherwise: Object, name: str) -> Value:
        if isinstance(value, Choice):
            arms = (self._slot_of_leaves(arm, made, otherwise, name) for arm in (value.then, value.otherwise))
            return self.select(value.test, *arms)
        return self.slots(value if isinstance(value, Object) and value in made else otherwise)[name]


def _replaced(value: Value, made: list[Object], stand_in: Object) -> Value:
    if isinstance(value, Choice):
        return Choice(value.test, _replaced(value.then, made, stand_in), _replaced(value.otherwise, made, stand_in))
    return stand_in if value in made else value


def _slot(store: Store, holder: Holder, name: str) -> Value:
    return (store.get(holder, holder.base) or {}).get(name, ABSENT)
