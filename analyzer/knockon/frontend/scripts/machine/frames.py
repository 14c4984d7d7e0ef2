"""Where in the source the lowering is."""

from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from knockon.frontend.scripts.machine.scalars import VOID
from knockon.frontend.scripts.machine.values import Scope, Value
from knockon.frontend.scripts.syntax import Source
from knockon.ir.source import Span


@dataclass(slots=True)
class Frame:
    """One running function, or the top level of a script."""

    source: Source
    scope: Scope
    node: Node
    this: Value = VOID
    # Stands for every place in code that the user did not write.
    borrowed_span: Span | None = None
    # For a condition: where the value of its latest expression statement is kept.
    completion: Scope | None = None


class CallStack:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        # The functions that are being inlined, outermost first.
        self.running: tuple[Node, ...] = ()

    @property
    def span(self) -> Span:
        return self.frame.borrowed_span or self.frame.source.span(self.frame.node)

    def in_frame(self, frame: Frame, run: Callable[[], Value]) -> Value:
        outer, self.frame = self.frame, frame
        try:
            return run()
        finally:
            self.frame = outer
