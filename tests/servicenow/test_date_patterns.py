"""Date patterns, against the examples that Java's SimpleDateFormat and the platform's reference give."""

from datetime import UTC

import pytest

from knockon.servicenow.dates.conventions import in_any_format
from knockon.servicenow.dates.patterns import formatted, parsed
from knockon.servicenow.dates.zones import zone_named
from knockon.servicenow.values import date_time_text, seconds_of

PACIFIC = zone_named("US/Pacific")
MOMENT = seconds_of("2001-07-04 19:08:56") * 1000 + 235


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("yyyy.MM.dd G 'at' HH:mm:ss z", "2001.07.04 AD at 12:08:56 PDT"),
        ("EEE, MMM d, ''yy", "Wed, Jul 4, '01"),
        ("hh 'o''clock' a, zzzz", "12 o'clock PM, Pacific Daylight Time"),
        ("K:mm a, z", "0:08 PM, PDT"),
        ("yyyyy.MMMMM.dd GGG hh:mm aaa", "02001.July.04 AD 12:08 PM"),
        ("yyMMddHHmmssZ", "010704120856-0700"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2001-07-04T12:08:56.235-07:00"),
        ("YYYY-'W'ww-u", "2001-W27-3"),
        ("D F W k LLL X XX EEEE", "185 1 1 12 Jul -07 -0700 Wednesday"),
    ],
)
def test_every_letter_is_written(pattern, text):
    assert formatted(MOMENT, pattern, PACIFIC) == text


def test_the_last_days_of_a_year_can_be_in_the_first_week_of_the_next():
    assert formatted(seconds_of("2024-12-30") * 1000, "YYYY w yyyy k X", UTC) == "2025 1 2024 24 Z"


@pytest.mark.parametrize("pattern", ["yyyy-MM-ddTHH", "'open", "XXXX", "q"])
def test_a_pattern_that_java_refuses_gives_nothing(pattern):
    assert (formatted(MOMENT, pattern, UTC), parsed("1", pattern, UTC)) == (None, None)


def test_the_name_of_a_zone_is_not_guessed():
    assert formatted(MOMENT, "zzzz", zone_named("Asia/Shanghai")) is None


@pytest.mark.parametrize(
    ("text", "pattern", "stored"),
    [
        ("20240309 04:05:06", "yyyyMMdd HH:mm:ss", "2024-03-09 12:05:06"),
        ("20-5-2011 12:00:00", "dd-MM-yyyy HH:mm:ss", "2011-05-20 19:00:00"),
        ("2024-03-02 12:30 am", "yyyy-MM-dd hh:mm a", "2024-03-02 08:30:00"),
        ("Wed, 4 July 2001 12:08:56 +0200", "EEE, d MMM yyyy HH:mm:ss Z", "2001-07-04 10:08:56"),
        ("2001-07-04T12:08:56.235Z", "yyyy-MM-dd'T'HH:mm:ss.SSSX", "2001-07-04 12:08:56"),
        ("2024 60 EST", "yyyy D z", "2024-02-29 05:00:00"),
        ("1/2/44", "M/d/yy", "2044-01-02 08:00:00"),
        ("1/2/46", "M/d/yy", "1946-01-02 08:00:00"),
        # An hour that the clocks skip, and one that comes twice.
        ("2024-03-10 02:30", "yyyy-MM-dd HH:mm", "2024-03-10 10:30:00"),
        ("2024-11-03 01:30", "yyyy-MM-dd HH:mm", "2024-11-03 09:30:00"),
    ],
)
def test_a_text_is_read_by_its_pattern(text, pattern, stored):
    assert date_time_text(parsed(text, pattern, PACIFIC, 2025) // 1000) == stored


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("2025-02-30", "yyyy-MM-dd"),
        ("13:00", "hh:mm"),
        ("Mon 2001-07-04", "E yyyy-MM-dd"),
        ("2025-01-01x", "yyyy-MM-dd"),
    ],
)
def test_a_text_that_does_not_fit_is_not_read(text, pattern):
    assert parsed(text, pattern, UTC) is None


@pytest.mark.parametrize(
    ("stored", "texts"),
    [
        ("2024-12-31 22:30:15", ["12/31/2024 22:30:15", "12-31-2024 22:30:15", "31-12-2024 22:30:15"]),
        ("2024-12-31 22:30:15", ["31-12-2024 22.30.15", "31-12-24 22.30.15", "31.12.2024 22:30:15"]),
        ("2024-12-31 22:30:15", ["31.12.2024 22.30.15", "31.12.2024 10:30:15 PM", "31.12.2024 10.30.15 PM"]),
        ("2024-12-31 22:30:00", ["12-31-2024 22:30", "31-12-2024 22.30", "2024-12-31 22:30"]),
        ("2024-12-31 00:00:00", ["12-31-2024", "12/31/2024", "31/12/2024", "31-12-2024", "2024-12-31", "31.12.2024"]),
        ("2024-05-06 00:00:00", ["05-06-2024", "05/06/2024", "06.05.2024"]),
    ],
)
def test_the_platforms_formats_are_tried_in_its_order(stored, texts):
    assert {date_time_text(in_any_format(text, this_year=2025) // 1000) for text in texts} == {stored}
