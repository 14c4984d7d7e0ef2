"""Loops that are not written out: what the head of one must make room for is found by lowering its body again."""

from abc import abstractmethod
from collections.abc import Callable

from knockon.frontend.scripts.flow import Flow, Target
from knockon.frontend.scripts.joins import Join
from knockon.frontend.scripts.values import ABSENT, Holder, Store, Value, tick


class Loops(Flow):
    @abstractmethod
    def outlive(self, value: Value, loop_start: int) -> Value:
        """What the next pass of a loop can know of a value, given that it cannot name what this pass made."""

    @abstractmethod
    def gives_up_on(self, holder: Holder, slot: str) -> bool:
        """Before a loop that changes the slot: stops tracking the holder's contents if they can grow without end."""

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
        start, entry, take_back = tick(), self.store, self.checkpoint()
        joins: dict[tuple[Holder, str], Join] = {}
        while True:
            for (holder, name), join in joins.items():
                self.assign_all(self.out, join.assignments(_slot(entry, holder, name)))
                self.put(holder, name, join.value())
            target = Target(self.fresh("loop"), answers)
            if not self._pass_widens(body, target, start, joins):
                return self.arrive(target)
            take_back()
            if grown := [holder for holder, name in joins if self.gives_up_on(holder, name)]:
                entry, take_back = self.store, self.checkpoint()
                joins = {key: join for key, join in joins.items() if key[0] not in grown}

    def _pass_widens(
        self, body: Callable[[Target], object], target: Target, start: int, joins: dict[tuple[Holder, str], Join]
    ) -> bool:
        head, widened = self.store, False

        def changed() -> list[tuple[Holder, str]]:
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
            for holder, name in changed():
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


def _slot(store: Store, holder: Holder, name: str) -> Value:
    return (store.get(holder, holder.base) or {}).get(name, ABSENT)
