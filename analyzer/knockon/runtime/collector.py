"""Keeps the garbage collector from searching what is made to last."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
