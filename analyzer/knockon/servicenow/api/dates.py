"""Entries for the date classes, and for the methods of `gs` that give dates."""

from knockon.ir.expressions import Returns
from knockon.servicenow.api.entries import Basis, Entry, functions_of, simulated, unknown


def _bounds(periods: str) -> str:
    return " ".join(f"{bound}Of{period}()" for bound in ("beginning", "end") for period in periods.split())


def _of_the_clock(entries: list[Entry]) -> list[Entry]:
    return functions_of(Basis.CLOCK, Returns.TEXT, entries)


def _in_each_zone(calls: str) -> str:
    """A method of the calendar ends in the time zone that it works in, or leaves that open."""
    endings = ("", "UTC", "NoTZ", "LocalTime")
    return " ".join(call.replace("(", f"{ending}(") for call in calls.split() for ending in endings)


_CALENDAR = """
    getYear() getMonth() getDayOfMonth() getDayOfWeek() getDaysInMonth() getWeekOfYear() getHour() getHourOfDay()
    getMinutes() getSeconds() addDays(count) addWeeks(count) addMonths(count) addYears(count) setYear(year)
    setMonth(month) setDayOfMonth(day)
"""
_SHOWING = """
    getDisplayValue() getDisplayValueInternal() getDisplayValueLang(style, language?) getDisplayValueEx(style)
    setDisplayValue(shown, pattern?) setDisplayValueLang(shown, style, language?) setDisplayValueEx(shown, style)
"""
_SIMULATED_PERIODS = """
    LastWeek LastMonth LastQuarter LastYear NextWeek NextMonth NextQuarter NextYear ThisWeek ThisMonth ThisQuarter
    ThisYear LastHour LastMinute Last7Days Last30Days Last60Days Last90Days Last120Days CurrentHour CurrentMinute
"""
_OTHER_PERIODS = """
    Week Month Quarter Year Last2Hours Last15Minutes Last30Minutes Last45Minutes
    Last3Months Last6Months Last9Months Last12Months Last2Quarters Next2Quarters Last2Years OneYearAgo
"""

ENTRIES = [
    *simulated("new", "GlideDateTime(value?) GlideDate(value?) GlideTime(value?) GlideDuration(value?)"),
    # The other three classes inherit these.
    *simulated(
        "GlideDateTime",
        f"""
        getValue() toString() getNumericValue() getByFormat(pattern) isValid() hasDate() getErrorMsg() getDate()
        getTime() getLocalDate() getLocalTime() getInternalFormattedLocalTime() getUserFormattedLocalTime()
        getDisplayValueWithoutTZ() getTZOffset() getDSTOffset() isDST() getUserTimeZone() getUTCMidnight(day)
        getInternalMidnight(day) getSpanTime(day) setValue(value) setInitialValue(value) setGlideDateTime(value)
        setNumericValue(milliseconds) setValueUTC(value, pattern) setDisplayValueInternal(shown)
        setDisplayValueInternalWithAlternates(shown) setTZ(zone) setTimeZone(name) add(amount) addSeconds(count)
        subtract(amount, end?) compareTo(other) equals(other) before(other) after(other) onOrBefore(other)
        onOrAfter(other) {_SHOWING} {_in_each_zone(_CALENDAR)}
        """,
    ),
    *simulated("GlideDate", f"getValue() setValue(value) {_SHOWING}"),
    *simulated("GlideTime", f"setValue(value) {_SHOWING}"),
    *simulated(
        "GlideDuration",
        """
        getDurationValue() getDayPart() getRoundedDayPart() getDisplayValue() setValue(value) setDisplayValue(shown)
        add(amount) subtract(amount, end?)
        """,
    ),
    *simulated("GlideSession", "getTimeZone() setTimeZoneName(name)"),
    *simulated(
        "gs",
        f"""
        now() nowDateTime() nowNoTZ() nowGlideDateTime() dateGenerate(date, time) dateDiff(start, end, in_seconds?)
        secondsAgo(count) minutesAgo(count) hoursAgo(count) daysAgo(count) daysAgoStart(count) daysAgoEnd(count)
        {_bounds("Today Yesterday Tomorrow")} getDurationDate(duration)
        getTimeZoneName() getDateFormat() getDateTimeFormat() getTimeFormat()
        isFirstDayOfWeek(date) isFirstDayOfMonth(date) isFirstDayOfYear(date)
        isLastDayOfWeek(date) isLastDayOfMonth(date) isLastDayOfYear(date)
        """,
    ),
    *_of_the_clock(
        simulated(
            "gs",
            f"""
            minutesAgoStart(count) minutesAgoEnd(count) hoursAgoStart(count) hoursAgoEnd(count)
            monthsAgo(count) monthsAgoStart(count) monthsAgoEnd(count) quartersAgo(count) quartersAgoStart(count)
            quartersAgoEnd(count) yesterday() lastWeek() {_bounds(_SIMULATED_PERIODS)}
            """,
        )
    ),
    *_of_the_clock(unknown("gs", "daysAgoLocal datePart yearsAgo " + _bounds(_OTHER_PERIODS).replace("()", ""))),
    *unknown("gs", "getSysTimeZone calDateDiff"),
    *unknown("", "GlideSchedule.* DurationCalculator.*"),
]
