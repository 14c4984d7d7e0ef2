"""Entries for the date classes, and for the methods of `gs` that give dates."""

from knockon.ir.expressions import Returns
from knockon.servicenow.api.entries import Basis, Entry, functions_of, simulated, unknown


def _bounds(periods: str) -> str:
    return " ".join(f"{bound}Of{period}()" for bound in ("beginning", "end") for period in periods.split())


def _of_the_clock(entries: list[Entry]) -> list[Entry]:
    return functions_of(Basis.CLOCK, Returns.TEXT, entries)


_SIMULATED_PERIODS = """
    LastWeek LastMonth LastQuarter LastYear NextWeek NextMonth NextQuarter NextYear ThisWeek ThisMonth ThisQuarter
    ThisYear LastHour LastMinute Last7Days Last30Days Last60Days Last90Days Last120Days
"""
_OTHER_PERIODS = """
    Week Month Quarter Year CurrentHour CurrentMinute Last2Hours Last15Minutes Last30Minutes Last45Minutes
    Last3Months Last6Months Last9Months Last12Months Last2Quarters Next2Quarters Last2Years OneYearAgo
"""

ENTRIES = [
    *simulated(
        "gs",
        f"""
        now() nowDateTime() nowNoTZ() nowGlideDateTime() dateGenerate(date, time) dateDiff(start, end, in_seconds?)
        secondsAgo(count) minutesAgo(count) hoursAgo(count) daysAgo(count) daysAgoStart(count) daysAgoEnd(count)
        {_bounds("Today Yesterday Tomorrow")}
        """,
    ),
    *_of_the_clock(
        simulated(
            "gs",
            f"""
            minutesAgoStart(count) minutesAgoEnd(count) hoursAgoStart(count) hoursAgoEnd(count)
            monthsAgo(count) monthsAgoStart(count) monthsAgoEnd(count) quartersAgo(count) quartersAgoStart(count)
            quartersAgoEnd(count) yearsAgo(count) yesterday() lastWeek() {_bounds(_SIMULATED_PERIODS)}
            """,
        )
    ),
    *_of_the_clock(unknown("gs", "daysAgoLocal datePart " + _bounds(_OTHER_PERIODS).replace("()", ""))),
    *unknown("gs", "getTimeZoneName getSysTimeZone getDateFormat getDateTimeFormat getTimeFormat"),
    *unknown("gs", "calDateDiff getDurationDate"),
    *unknown("", "GlideSchedule.* DurationCalculator.*"),
]
