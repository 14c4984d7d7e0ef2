"""Time limits. A deadline is a reading of `time.monotonic`, or None for no limit."""

import time


def deadline_in(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


def seconds_until(deadline: float | None) -> float | None:
    return None if deadline is None else deadline - time.monotonic()


def has_passed(deadline: float | None) -> bool:
    return deadline is not None and time.monotonic() > deadline
