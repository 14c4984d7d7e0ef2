"""Keeps the garbage collector from searching what is made to last, and the allocator from giving memory back."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

# Some 70 MB of garbage.
_ALLOCATIONS_A_COLLECTION = 1_000_000
# Just under the most that glibc adapts to.
_LARGE_BLOCK = 31 * 2**20


def collect_rarely() -> None:
    """For a process of our own. Most runs then end before their first collection."""
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION, 4, 10)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that builds much and drops little."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        count_all_as_old()
        if was_running:
            gc.enable()


def count_all_as_old() -> None:
    """Leaves all that exists now to the rare full collections. Unlike a collection, this takes no time."""
    # What a host program has frozen must stay so.
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()


@cache
def keep_freed_memory() -> None:
    """Spares each job the page faults of a new Z3 context, which can take longer than the job itself.

    glibc gives the top of its heap back to the system once that is twice the largest mapped block yet freed.
    This block is never touched, so it costs nothing.
    """
    bytes(_LARGE_BLOCK)
