"""The forward walk over lowered code that every dataflow analysis shares.

It follows branches, blocks, loops and jumps, which is all the control flow there is: a `try` is a block and a `throw` a
jump. An analysis says what its state is, and what the other statements do to it. A state of None is a path that cannot
be taken.
"""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from knockon.ir import statements as st

State = TypeVar("State")


class ForwardWalk(ABC, Generic[State]):
    def __init__(self) -> None:
        # The loops around the statement in hand, outermost first.
        self.loops: tuple[st.Loop, ...] = ()
        # For each open block or loop, the state of the paths that have jumped to its end.
        self._exits: dict[str, State | None] = {}
        self._last_passes: dict[int, State | None] = {}

    @abstractmethod
    def join(self, first: State, second: State) -> State:
        """The state where two paths meet. A loop is repeated until this adds nothing, so it must come to rest."""

    @abstractmethod
    def split(self, branch: st.If, state: State) -> tuple[State | None, State | None]:
        """The state once the test has held, and once it has failed."""

    @abstractmethod
    def apply(self, statement: st.Simple, state: State) -> State:
        """The state after a statement that neither branches nor jumps."""

    def arrive(self, statement: st.Statement, state: State) -> None:
        """Called before each statement that can be reached, on every pass."""

    def start_pass(self, loop: st.Loop, head: State) -> State:
        """The state for one pass of a loop. An analysis that changes states in place must give a copy."""
        return head

    def finish(self, statement: st.If | st.Block | st.Loop, state: State) -> State:
        """The state to go on with, once the paths through a statement have been joined."""
        return state

    def walk(self, body: st.Body, state: State | None) -> State | None:
        """The state of the paths that run off the end of the body. One that jumps out of it is dropped."""
        for statement in body:
            if state is None:
                break
            self.arrive(statement, state)
            if isinstance(statement, (st.If, st.Block, st.Loop)):
                state = self._compound(statement, state)
            elif isinstance(statement, st.Leave):
                if statement.label in self._exits:
                    self._exits[statement.label] = self._either(self._exits[statement.label], state)
                return None
            else:
                state = self.apply(statement, state)
        return state

    def _compound(self, statement: st.If | st.Block | st.Loop, state: State) -> State | None:
        if isinstance(statement, st.If):
            held, failed = self.split(statement, state)
            after = self._either(self.walk(statement.then, held), self.walk(statement.otherwise, failed))
        else:
            self._exits[statement.label] = after = None
            if isinstance(statement, st.Loop):
                self._repeat(statement, state)
            else:
                after = self.walk(statement.body, state)
            after = self._either(after, self._exits.pop(statement.label, None))
        return None if after is None else self.finish(statement, after)

    def _repeat(self, loop: st.Loop, entry: State) -> None:
        self.loops = (*self.loops, loop)
        # Starting from what an earlier visit found keeps nested loops from costing a power of their depth.
        earlier = self._last_passes.get(id(loop))
        head = entry if earlier is None else self.join(entry, earlier)
        while True:
            end = self._last_passes[id(loop)] = self.walk(loop.body, self.start_pass(loop, head))
            if end is None or (widened := self.join(head, end)) == head:
                break
            head = widened
        self.loops = self.loops[:-1]

    def _either(self, first: State | None, second: State | None) -> State | None:
        if first is None or second is None:
            return second if first is None else first
        return self.join(first, second)
