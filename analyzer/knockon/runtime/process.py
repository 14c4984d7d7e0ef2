"""Settings of the whole process: its stack, collector, allocator and longest CSV field.

The command line and the workers are ours to tune. A program that calls the API is not, and there nothing is changed.
"""

import csv
import gc
import sys
from contextlib import suppress

from knockon.runtime.limits import FILE_SIZE

# The solver's terms nest as deep as a table has rules, and cascades nest on top of that.
_FRAMES = 20_000
# Enough for those frames even if each passes through C.
_STACK_BYTES = 64 * 2**20
# Some 70 MB of garbage.
_ALLOCATIONS_A_COLLECTION = 1_000_000
# Just under the most that glibc adapts to.
_LARGE_BLOCK = 31 * 2**20

_is_own = False


def is_own_process() -> bool:
    return _is_own


def take_over_process() -> None:
    """For a process that runs nothing but knockon."""
    global _is_own
    _is_own = True
    sys.setrecursionlimit(_FRAMES)
    _let_stack_grow()
    # Nearly all that is made lives to the end. Most runs now end before their first collection.
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION, 4, 10)
    _keep_freed_memory()
    # The default is smaller than a long script.
    csv.field_size_limit(FILE_SIZE.most)


def _let_stack_grow() -> None:
    if sys.platform == "linux":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_STACK)
        if 0 <= allowed < _STACK_BYTES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, most))


def _keep_freed_memory() -> None:
    """Spares each job the page faults of a new Z3 context, which can take longer than the job itself.

    glibc gives the top of its heap back to the system once that is twice the largest mapped block yet freed.
    This block is never touched, so it costs nothing.
    """
    with suppress(MemoryError):
        bytes(_LARGE_BLOCK)
