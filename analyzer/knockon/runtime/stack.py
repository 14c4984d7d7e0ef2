"""Python's call stack, for work that recurses deeply."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

from knockon.runtime.exhaustion import NeedsOwnProcess
from knockon.runtime.process import is_own_process

Result = TypeVar("Result")

_USUAL_LIMIT = 1000


def unusual_limit() -> int:
    """A caller's raised recursion limit, under which code is followed that we would call too deep. Otherwise 0."""
    return 0 if is_own_process() or sys.getrecursionlimit() <= _USUAL_LIMIT else sys.getrecursionlimit()


@contextmanager
def further_frames(count: int) -> Iterator[None]:
    """Allows as much recursion from here, whatever the depth of the caller and the limit that it has set.

    In a process that is not ours the limit stays, and work that reaches it is handed to a worker.
    """
    if not is_own_process():
        try:
            yield
        except RecursionError as error:
            raise NeedsOwnProcess from error
        return
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(count + _depth())
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _depth() -> int:
    depth = 0
    frame: FrameType | None = sys._getframe(1)
    while frame:
        depth, frame = depth + 1, frame.f_back
    return depth


def with_stack_room(work: Callable[[], Result]) -> Result:
    return work()


# CPython maps a new 16 KB piece of stack, and unmaps it again, each time that recursion crosses the end of one.
# A frame just over a power of two in size makes it map one large piece, whose other half serves all deeper calls.
with_stack_room.__code__ = with_stack_room.__code__.replace(co_stacksize=2**17)
