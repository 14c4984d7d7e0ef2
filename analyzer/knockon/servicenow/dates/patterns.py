"""Date patterns such as `dd-MM-yyyy HH:mm`, with the letters of Java's SimpleDateFormat, in US English."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from knockon.servicenow.dates.zones import local_time, moment_at

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_PIECE = re.compile(r"(?P<field>([a-zA-Z])\2*)|'(?P<quoted>(?:[^']|'')*)'|(?P<plain>[^a-zA-Z']+)")
# The tz database has no long names, and Java's short ones differ from its own outside these.
_ZONE_NAMES = {
    ("UTC", 0): "Coordinated Universal Time",
    ("GMT", 0): "Greenwich Mean Time",
    ("BST", 1): "British Summer Time",
    ("CET", 1): "Central European Standard Time",
    ("CEST", 2): "Central European Summer Time",
    **{
        (f"{region[0]}{season[0]}T", hours + shift): f"{region} {season} Time"
        for region, hours in (("Eastern", -5), ("Central", -6), ("Mountain", -7), ("Pacific", -8))
        for shift, season in enumerate(("Standard", "Daylight"))
    },
}
_HOUR = timedelta(hours=1)
# A year of two digits lies in the hundred years that begin this long ago.
_YEARS_BACK = 80


def _saturday(day: date) -> date:
    """Weeks begin on Sunday, and the first of a year is the one that holds 1 January."""
    return day + timedelta(days=6 - day.isoweekday() % 7)


_NUMBERS: dict[str, Callable[[datetime], int]] = {
    "y": lambda at: at.year,
    "Y": lambda at: _saturday(at).year,
    "M": lambda at: at.month,
    "L": lambda at: at.month,
    "w": lambda at: (_saturday(at).timetuple().tm_yday + 6) // 7,
    "W": lambda at: (at.day + at.replace(day=1).isoweekday() % 7 + 6) // 7,
    "D": lambda at: at.timetuple().tm_yday,
    "d": lambda at: at.day,
    "F": lambda at: (at.day + 6) // 7,
    "u": lambda at: at.isoweekday(),
    "H": lambda at: at.hour,
    "k": lambda at: at.hour or 24,
    "K": lambda at: at.hour % 12,
    "h": lambda at: at.hour % 12 or 12,
    "m": lambda at: at.minute,
    "s": lambda at: at.second,
    "S": lambda at: at.microsecond // 1000,
}


@lru_cache(maxsize=256)
def _pieces(pattern: str) -> tuple[tuple[str, str], ...]:
    """Each is a run of one letter, or a text to copy."""
    found = list(_PIECE.finditer(pattern))
    if sum(len(each[0]) for each in found) != len(pattern):
        raise ValueError(pattern)
    return tuple(
        (each["field"], "") if each["field"] else ("", each["plain"] or each["quoted"].replace("''", "'") or "'")
        for each in found
    )


def _is_number(field: str) -> bool:
    return field[:1] in _NUMBERS and not (field[0] in "ML" and len(field) > 2)


def formatted(moment: int, pattern: str, zone: tzinfo) -> str | None:
    """None if the pattern is not valid, or asks for the name of a zone that is not known."""
    try:
        at = local_time(moment, zone)
        return "".join(_written(field, at) if field else text for field, text in _pieces(pattern))
    except (KeyError, OverflowError, ValueError):
        return None


def _written(field: str, at: datetime) -> str:
    letter, width = field[0], len(field)
    if _is_number(field):
        number = _NUMBERS[letter](at)
        return f"{number % 100 if field in ('yy', 'YY') else number:0{width}}"
    if letter in "MLE":
        name = _DAYS[at.weekday()] if letter == "E" else _MONTHS[at.month - 1]
        return name if width > 3 else name[:3]
    if letter == "z":
        short = at.tzname() or ""
        long = _ZONE_NAMES[short, (at.utcoffset() or timedelta()) // _HOUR]
        return long if width > 3 else short
    offset = f"{at:%z}"[:5]
    if letter == "X":
        iso = {1: offset[:3], 2: offset, 3: f"{offset[:3]}:{offset[3:]}"}[width]
        return iso if at.utcoffset() else "Z"
    return {"G": "AD", "a": "AM" if at.hour < 12 else "PM", "Z": offset}[letter]


def _any_name(names: list[str]) -> str:
    return "|".join([*names, *(name[:3] for name in names)])


_ZONE_TEXT = "|".join([*_ZONE_NAMES.values(), r"(?:GMT)?[+-]\d\d:?\d\d", *(short for short, _ in _ZONE_NAMES)])
_WORDS = {"M": _any_name(_MONTHS), "L": _any_name(_MONTHS), "E": _any_name(_DAYS), "a": "AM|PM", "G": "AD"}
_WORDS |= {"z": _ZONE_TEXT, "Z": _ZONE_TEXT, "X": r"Z|[+-]\d\d(?::?\d\d)?"}


@lru_cache(maxsize=256)
def _reader(pattern: str) -> re.Pattern[str]:
    pieces, parts = _pieces(pattern), []
    for (field, text), (following, _) in zip(pieces, (*pieces[1:], ("", "")), strict=False):
        if not field:
            parts.append(re.escape(text))
        elif _is_number(field):
            # The count of letters matters only where nothing else parts two numbers.
            parts.append(rf"(\d{{{len(field)}}})" if _is_number(following) else r"(\d{1,4})(?!\d)")
        else:
            parts.append(f"({_WORDS[field[0]]})")
    return re.compile("".join(parts), re.ASCII | re.IGNORECASE)


def parsed(text: str, pattern: str, zone: tzinfo, this_year: int | None = None) -> int | None:
    """The moment that all of the text spells, or None. A year of two digits needs `this_year`."""
    try:
        if not (match := _reader(pattern).fullmatch(text.strip())):
            return None
        fields = (field for field, _ in _pieces(pattern) if field)
        given = dict(zip(fields, match.groups(), strict=True))
        numbers = {field[0]: _number(field, part, this_year) for field, part in given.items() if field[0] not in "GzZX"}
        wall = _wall_time(numbers)
        zones = [_zone_in(part) for field, part in given.items() if field[0] in "zZX"]
        # What only repeats the rest, as a day's name does, must agree with it. So must a number that is out of range.
        agrees = all(
            number == (wall.hour // 12 if letter == "a" else _NUMBERS[letter.replace("E", "u")](wall))
            for letter, number in numbers.items()
        )
        return moment_at(wall, zones[0] if zones else zone) if agrees else None
    except (KeyError, OverflowError, ValueError):
        return None


def _number(field: str, text: str, this_year: int | None) -> int:
    if field[0] == "a":
        return int(text.upper() == "PM")
    if not text.isdecimal():
        return [name[:3] for name in (_DAYS if field[0] == "E" else _MONTHS)].index(text[:3].title()) + 1
    if field[0] not in "yY" or len(text) == 4:
        return int(text)
    if len(field) > 2 or len(text) != 2 or this_year is None:
        raise ValueError(text)
    first = this_year - _YEARS_BACK
    return first + (int(text) - first) % 100


def _wall_time(numbers: dict[str, int]) -> datetime:
    get = numbers.get
    hour = get("H", get("k", 0) % 24 or get("K", get("h", 0) % 12) + 12 * get("a", 0))
    day = datetime(get("y", 1970), get("M", get("L", 1)), get("d", 1))
    if "D" in numbers and "d" not in numbers:
        day = day.replace(month=1) + timedelta(days=numbers["D"] - 1)
    return day.replace(hour=hour, minute=get("m", 0), second=get("s", 0), microsecond=get("S", 0) * 1000)


def _zone_in(text: str) -> tzinfo:
    for (short, hours), long in _ZONE_NAMES.items():
        if text.lower() in (short.lower(), long.lower()):
            return timezone(hours * _HOUR)
    sign, digits = -1 if "-" in text else 1, re.sub(r"\D", "", text)
    return timezone(sign * timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))) if digits else UTC
