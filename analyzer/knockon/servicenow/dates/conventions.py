"""The time zone and the formats in which a session sees dates, and the other formats that the platform reads."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, tzinfo
from typing import NamedTuple

from knockon.servicenow.dates.patterns import parsed
from knockon.servicenow.dates.zones import UTC_NAME, is_utc

STORED_DATE, STORED_TIME = "yyyy-MM-dd", "HH:mm:ss"
# In the order in which GlideDateTime tries them, by the API reference.
_FORMATS = (
    "yyyy-MM-dd HH:mm:ss",
    "MM/dd/yyyy HH:mm:ss",
    "MM-dd-yyyy HH:mm:ss",
    "MM-dd-yyyy HH:mm",
    "MM-dd-yyyy",
    "MM/dd/yyyy",
    "dd-MM-yyyy HH:mm:ss",
    "dd-MM-yyyy HH.mm.ss",
    "dd-MM-yyyy HH.mm",
    "dd-MM-yy HH.mm.ss",
    "dd/MM/yyyy",
    "dd-MM-yyyy",
    "yyyy-MM-dd HH:mm",
    "yyyy-MM-dd",
    "dd.MM.yyyy HH:mm:ss",
    "dd.MM.yyyy HH.mm.ss",
    "dd.MM.yyyy hh:mm:ss a",
    "dd.MM.yyyy hh.mm.ss a",
    "dd.MM.yyyy",
)
_START_OF_A_DATE = re.compile(r"\s*\d+[-/.]\d+[-/.]\d+")
# Each convention's field of sys_user, and the property that a user without one falls back on.
_SOURCES = {
    "time_zone": "glide.sys.default.tz",
    "date_format": "glide.sys.date_format",
    "time_format": "glide.sys.time_format",
}
PROPERTIES = frozenset(_SOURCES.values())


class Conventions(NamedTuple):
    zone: str = UTC_NAME
    date_format: str = STORED_DATE
    time_format: str = STORED_TIME

    @property
    def date_time_format(self) -> str:
        return f"{self.date_format} {self.time_format}"

    @property
    def are_plain(self) -> bool:
        """Whether a date is shown just as it is stored."""
        return is_utc(self.zone) and (self.date_format, self.time_format) == (STORED_DATE, STORED_TIME)


def conventions_of(
    session_zone: str | None, user: Mapping[str, str], system_property: Callable[[str], str | None]
) -> Conventions:
    zone, *formats = (
        user.get(field) or system_property(name) or default
        for (field, name), default in zip(_SOURCES.items(), Conventions(), strict=True)
    )
    return Conventions(session_zone or zone, *formats)


def in_any_format(text: str, zone: tzinfo = UTC, this_year: int | None = None) -> int | None:
    moments = (parsed(text, pattern, zone, this_year) for pattern in _FORMATS if may_be_a_date(text))
    return next((moment for moment in moments if moment is not None), None)


def may_be_a_date(text: str) -> bool:
    """False if no format fits even its start. An instance may make something of the rest, as of `2025-02-30`."""
    return _START_OF_A_DATE.match(text) is not None
