import gc
import weakref

import pytest

from knockon.runtime.collector import collector_paused


class Knot:
    def __init__(self):
        self.itself = self


def test_the_collector_is_left_as_it_was_found():
    with pytest.raises(KeyboardInterrupt), collector_paused():
        with collector_paused():
            knot = weakref.ref(Knot())
        assert not gc.isenabled()
        raise KeyboardInterrupt
    assert gc.isenabled()
    gc.collect()
    assert knot() is None


def test_what_a_host_has_frozen_stays_frozen():
    gc.freeze()
    try:
        with collector_paused():
            pass
        assert gc.get_freeze_count()
    finally:
        gc.unfreeze()
