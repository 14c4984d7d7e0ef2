"""Durations: stored as that long after 1970, typed as `3 12:00:00`, and shown as `3 Days 12 Hours`."""

import re

_UNITS = {"Day": 86_400, "Hour": 3600, "Minute": 60, "Second": 1}
_TYPED = re.compile(r"(-?)(?:(\d{1,5}) +)?(\d{1,5}):(\d{1,5}):(\d{1,9})", re.ASCII)
_SHOWN = re.compile("".join(rf"(?:(\d{{1,5}}) *{unit}s?\b *)?" for unit in _UNITS), re.ASCII | re.IGNORECASE)


def _total(counts: tuple[str, ...]) -> int:
    return sum(int(count) * unit for count, unit in zip(counts, _UNITS.values(), strict=True))


def typed_seconds(text: str) -> int | None:
    match = _TYPED.fullmatch(text.strip())
    return None if not match else _total(match.groups("0")[1:]) * (-1 if match[1] else 1)


def shown_seconds(text: str) -> int | None:
    match = _SHOWN.fullmatch(text.strip())
    return _total(match.groups("0")) if match and match[0] else None


def shown(seconds: int) -> str:
    """Seconds are shown only for less than a minute."""
    sign, rest = -1 if seconds < 0 else 1, abs(seconds)
    parts: list[str] = []
    for name, unit in _UNITS.items():
        count, rest = divmod(rest, unit)
        if not parts if unit == 1 else count:
            parts.append(f"{sign * count} {name}{'' if count == 1 else 's'}")
    return " ".join(parts)
