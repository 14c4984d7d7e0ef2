"""What the variables and properties hold on the path being lowered."""

from knockon.frontend.scripts.machine.values import SlotOwner, Slots, Store, Value


class Memory:
    """The store is never changed in place, so a path's state is saved by keeping a reference to it."""

    def __init__(self) -> None:
        self.store: Store = {}

    def slots(self, holder: SlotOwner) -> Slots:
        return self.store.get(holder, holder.base) or {}

    def fill(self, holder: SlotOwner, slots: Slots) -> None:
        self.store = {**self.store, holder: slots}

    def put(self, holder: SlotOwner, name: str, value: Value) -> None:
        self.fill(holder, {**self.slots(holder), name: value})
