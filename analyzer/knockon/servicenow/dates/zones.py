"""Time zones, by the names that Java and the tz database share."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache

UTC_NAME = "UTC"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
_NAMES_OF_UTC = (UTC_NAME, "GMT", "Etc/UTC", "Etc/GMT")


def is_utc(name: str) -> bool:
    return name in _NAMES_OF_UTC


@cache
def zone_names() -> frozenset[str]:
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text("ascii").split())


@lru_cache(maxsize=64)
def zone_named(name: str) -> tzinfo | None:
    """From the tzdata package and not from the machine, so that every machine gives the same times."""
    if name == UTC_NAME:
        return UTC
    if name not in zone_names():
        return None
    from importlib.resources import files
    from zoneinfo import ZoneInfo

    with files("tzdata.zoneinfo").joinpath(name).open("rb") as rules:
        return ZoneInfo.from_file(rules, name)


def local_time(moment: int, zone: tzinfo) -> datetime:
    """Raises OverflowError outside the years 1 to 9999."""
    return (EPOCH + moment * MILLISECOND).astimezone(zone)


def moment_at(wall: datetime, zone: tzinfo) -> int:
    """When the zone's clocks show this time. As in Java, an hour that is skipped or comes twice is standard time."""
    return max((wall.replace(tzinfo=zone, fold=fold) - EPOCH) // MILLISECOND for fold in (0, 1))
