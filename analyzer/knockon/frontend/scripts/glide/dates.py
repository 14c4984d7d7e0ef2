"""Dates and durations. Each object holds a number of seconds, and the session's time zone is taken to be UTC."""

import re
from collections.abc import Callable
from functools import partial

from knockon.frontend.scripts.machine import external, heap
from knockon.frontend.scripts.machine.exceptions import risk_throwing
from knockon.frontend.scripts.machine.scalars import (
    NUMBER,
    ONE,
    VOID,
    ZERO,
    apply,
    choose,
    concatenate,
    kinds_of,
    negate,
)
from knockon.frontend.scripts.machine.state import Machine, Model
from knockon.frontend.scripts.machine.values import Arguments, Choice, Object, Value, argument
from knockon.ir.expressions import Const, Expr, Input, Op, Pure, Returns, Source
from knockon.servicenow import api
from knockon.servicenow.values import SECONDS_A_DAY

NOW = Input(Source.NOW)
CLASSES = ("GlideDateTime", "GlideDate", "GlideDuration", "GlideTime", "Date")
_CLOCK = apply(Op.SECONDS, NOW)
_OF_JAVASCRIPT_DATES = re.compile(
    r"[gs]et(UTC)?(FullYear|Year|Month|Date|Day|Hours|Minutes|Seconds|Milliseconds|Time|TimezoneOffset)"
    r"|to(ISO|UTC|GMT|Locale)?(Date|Time)?String|toJSON|valueOf"
)
_THOUSAND = Const(1000)
_UNITS = {"Seconds": 1, "Minutes": 60, "Hours": 3600, "Days": SECONDS_A_DAY, "Weeks": 7 * SECONDS_A_DAY}
_COMPARISONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "before": lambda own, other: apply(Op.LESS, own, other),
    "after": lambda own, other: apply(Op.LESS, other, own),
    "onOrBefore": lambda own, other: apply(Op.AT_MOST, own, other),
    "onOrAfter": lambda own, other: apply(Op.AT_MOST, other, own),
    "equals": lambda own, other: apply(Op.IDENTICAL, own, other),
    "compareTo": lambda own, other: choose(
        apply(Op.LESS, own, other), Const(-1), choose(apply(Op.LESS, other, own), ONE, ZERO)
    ),
}


def is_date(value: Value) -> bool:
    return isinstance(value, Object) and value.kind in CLASSES


def new_date(m: Machine, kind: str, seconds: Expr) -> Object:
    return heap.new_object(m, {heap.SECONDS: _settled(m, kind, seconds)}, kind)


def _settled(m: Machine, kind: str, seconds: Expr) -> Expr:
    seconds = _start_of_day(seconds) if kind == "GlideDate" else seconds
    return seconds if isinstance(seconds, Const) else m.code.capture(seconds, "seconds")


def _whole(seconds: Expr, unit: int) -> Expr:
    return apply(Op.FLOOR, apply(Op.DIVIDE, seconds, Const(unit)))


def _start_of_day(seconds: Expr) -> Expr:
    return apply(Op.MULTIPLY, _whole(seconds, SECONDS_A_DAY), Const(SECONDS_A_DAY))


def _weekday(seconds: Expr) -> Expr:
    """Monday is 1. Days are counted from the Monday before 1970 began."""
    days = apply(Op.ADD, _whole(seconds, SECONDS_A_DAY), Const(3))
    return apply(Op.ADD, apply(Op.SUBTRACT, days, apply(Op.MULTIPLY, _whole(days, 7), Const(7))), Const(1))


def seconds_of(m: Machine, value: Value) -> Expr:
    def of_leaf(leaf: Value) -> Value:
        if isinstance(leaf, Object) and is_date(leaf):
            return heap.get(m, leaf, heap.SECONDS)
        return apply(Op.SECONDS, m.text(leaf))

    return m.scalar(m.paths.each(value, of_leaf))


def from_milliseconds(m: Machine, value: Value) -> Expr:
    return _whole(apply(Op.NUMBER, m.scalar(value)), 1000)


def milliseconds(seconds: Expr) -> Expr:
    return apply(Op.MULTIPLY, seconds, _THOUSAND)


def text_of(m: Machine, date: Object) -> Expr:
    seconds = seconds_of(m, date)
    if date.kind == "Date":
        return Pure("Date.toString", (seconds,), Returns.TEXT)
    return apply(Op.DATE if date.kind == "GlideDate" else Op.DATE_TIME, seconds)


def _parsed(m: Machine, kind: str, value: Value, *, any_format: bool = False) -> Expr:
    """The seconds that a date, a number or a text stands for. Only the stored format of a text is interpreted."""
    if isinstance(value, Choice):
        return m.scalar(m.paths.each(value, lambda leaf: _parsed(m, kind, leaf, any_format=any_format)))
    if is_date(value):
        return seconds_of(m, value)
    scalar = m.scalar(value)
    if kinds_of(scalar) == NUMBER:
        return apply(Op.DIVIDE, scalar, _THOUSAND) if kind == "Date" else from_milliseconds(m, scalar)
    seconds = seconds_of(m, scalar)
    otherwise: Expr = Pure(kind, (scalar,), Returns.NUMBER)
    if kind in ("GlideDateTime", "GlideDate"):
        if not any_format:
            return seconds
        otherwise = choose(apply(Op.NIL, scalar), seconds, otherwise)
    return choose(apply(Op.IS_NAN, seconds), otherwise, seconds)


def _construct(kind: str, m: Machine, arguments: Arguments) -> Value:
    if argument(arguments, 0) == VOID:
        return new_date(m, kind, ZERO if kind == "GlideDuration" else _time(_CLOCK) if kind == "GlideTime" else _CLOCK)
    if len(arguments) > 1:
        return new_date(m, kind, Pure(kind, tuple(map(m.scalar, arguments)), Returns.NUMBER))
    return new_date(m, kind, _parsed(m, kind, arguments[0]))


def _time(seconds: Expr) -> Expr:
    return apply(Op.SUBTRACT, seconds, _start_of_day(seconds))


def _amount(m: Machine, value: Value) -> Expr:
    """The seconds in a duration, a time, or a number of milliseconds."""
    return m.scalar(m.paths.each(value, lambda leaf: (seconds_of if is_date(leaf) else from_milliseconds)(m, leaf)))


def _difference(m: Machine, start: Value, end: Value) -> Expr:
    return apply(Op.SUBTRACT, seconds_of(m, end), seconds_of(m, start))


def call_method(m: Machine, date: Object, method: str, arguments: Arguments) -> Value:
    own, first = seconds_of(m, date), argument(arguments, 0)
    if date.kind == "Date" and not _OF_JAVASCRIPT_DATES.fullmatch(method):
        risk_throwing(m, f"stops if it calls {method}() on a Date, which has no such method")
    elif method == "toISOString" and own != _CLOCK:
        risk_throwing(m, "stops if it calls toISOString() on a date that is not valid", apply(Op.IS_NAN, own))
    # With the time zone taken as UTC, the local and UTC forms of a method are one.
    plain = method.removesuffix("UTC").removesuffix("LocalTime") if method != "getLocalTime" else "getTime"
    if (moved := _moved(m, date, plain, arguments)) is not None:
        if date.kind == "GlideDuration" and plain in ("add", "subtract"):
            return new_date(m, date.kind, moved)
        heap.put(m, date, heap.SECONDS, _settled(m, date.kind, moved))
        return VOID
    if plain in _COMPARISONS:
        return _COMPARISONS[plain](own, seconds_of(m, first))
    match plain:
        case "getNumericValue" | "getTime" | "valueOf" if plain == "getNumericValue" or date.kind == "Date":
            return milliseconds(own) if date.kind == "Date" else apply(Op.OR, milliseconds(own), ZERO)
        case "subtract":
            return new_date(m, "GlideDuration", _difference(m, first, arguments[1]))
        case "getValue" | "toString":
            return text_of(m, date)
        case "getDisplayValue" | "getDisplayValueInternal" if date.kind in ("GlideDateTime", "GlideDate"):
            return text_of(m, date)
        case "getDate" | "getLocalDate" if date.kind != "Date":
            return new_date(m, "GlideDate", own)
        case "getTime":
            return new_date(m, "GlideTime", _time(own))
        case "isValid":
            return negate(apply(Op.IS_NAN, own))
        case "getDayOfWeek" if date.kind in ("GlideDateTime", "GlideDate"):
            return choose(apply(Op.IS_NAN, own), Pure(f"{date.kind}.{method}", (own,), Returns.NUMBER), _weekday(own))
        case "getDayPart":
            return apply(Op.PARSE_INT, apply(Op.DIVIDE, own, Const(SECONDS_A_DAY)))
    if plain.startswith(("get", "to", "has", "is")):
        textual = any(word in plain for word in ("Value", "Format", "String", "Msg", "JSON"))
        returns = Returns.BOOLEAN if plain[0] in "hi" else Returns.TEXT if textual else Returns.NUMBER
        return Pure(f"{date.kind}.{method}", (own, *map(m.scalar, arguments)), returns)
    return external.call_named(m, f"{date.kind}.{method}", [date, *arguments])


def _moved(m: Machine, date: Object, method: str, arguments: Arguments) -> Expr | None:
    """What a method that changes the object sets it to."""
    own, first = seconds_of(m, date), argument(arguments, 0)
    if method.startswith("add") and (unit := _UNITS.get(method[3:])):
        return apply(Op.ADD, own, apply(Op.MULTIPLY, apply(Op.NUMBER, m.scalar(first)), Const(unit)))
    match method:
        case "add":
            return apply(Op.ADD, own, _amount(m, first))
        case "subtract":
            return apply(Op.SUBTRACT, own, _amount(m, first)) if len(arguments) < 2 else None
        case "setNumericValue" | "setTime":
            return from_milliseconds(m, first)
        case "setValue" | "setGlideDateTime" | "setDisplayValue" | "setDisplayValueInternal" if len(arguments) == 1:
            return _parsed(m, date.kind, first, any_format=method.startswith("setDisplay"))
    if method.startswith(("add", "set")):
        return Pure(f"{date.kind}.{method}", (own, *map(m.scalar, arguments)), Returns.NUMBER)
    return None


def _ago(unit: int, m: Machine, arguments: Arguments) -> Expr:
    amount = apply(Op.MULTIPLY, apply(Op.NUMBER, m.scalar(argument(arguments, 0))), Const(unit))
    return apply(Op.SUBTRACT, _CLOCK, amount)


def _day_bound(seconds: Expr, end: bool) -> Expr:
    start = _start_of_day(seconds)
    return apply(Op.DATE_TIME, apply(Op.ADD, start, Const(SECONDS_A_DAY - 1)) if end else start)


def _days_ago_bound(end: bool, days: int | None, m: Machine, arguments: Arguments) -> Expr:
    return _day_bound(_ago(SECONDS_A_DAY, m, arguments if days is None else [Const(days)]), end)


def _moment_ago(unit: int, m: Machine, arguments: Arguments) -> Expr:
    return apply(Op.DATE_TIME, _ago(unit, m, arguments))


def _of_clock(name: str, m: Machine, arguments: Arguments) -> Expr:
    return Pure(name, (NOW, *map(m.scalar, arguments)), Returns.TEXT)


def _generate(m: Machine, arguments: Arguments) -> Expr:
    time = m.text(argument(arguments, 1))
    named: dict[Expr, Expr] = {Const("start"): Const("00:00:00"), Const("end"): Const("23:59:59")}
    return concatenate(m.text(argument(arguments, 0)), Const(" "), named.get(time, time))


def _date_diff(m: Machine, arguments: Arguments) -> Expr:
    seconds = _difference(m, argument(arguments, 0), argument(arguments, 1))
    known = m.text(apply(Op.OR, seconds, ZERO))
    return choose(m.truth(argument(arguments, 2)), known, Pure("gs.dateDiff", (seconds,), Returns.TEXT))


CONSTRUCTORS: dict[str, Model] = {kind: partial(_construct, kind) for kind in CLASSES}
FUNCTIONS: dict[str, Model] = {
    **{each.name: partial(_of_clock, each.name) for each in api.resting_on(api.Basis.CLOCK)},
    **{f"gs.{unit.lower()}Ago": partial(_moment_ago, _UNITS[unit]) for unit in ("Seconds", "Minutes", "Hours", "Days")},
    **{
        f"gs.{bound}Of{day}": partial(_days_ago_bound, bound == "end", ago)
        for bound in ("beginning", "end")
        for day, ago in (("Today", 0), ("Yesterday", 1), ("Tomorrow", -1))
    },
    "gs.daysAgoStart": partial(_days_ago_bound, False, None),
    "gs.daysAgoEnd": partial(_days_ago_bound, True, None),
    "gs.now": lambda m, _: apply(Op.DATE, _CLOCK),
    "gs.nowDateTime": lambda m, _: NOW,
    "gs.nowNoTZ": lambda m, _: NOW,
    "gs.nowGlideDateTime": lambda m, _: new_date(m, "GlideDateTime", _CLOCK),
    "gs.dateGenerate": _generate,
    "gs.dateDiff": _date_diff,
    "Date.now": lambda m, _: milliseconds(_CLOCK),
    **{
        f"{kind}.subtract": lambda m, given: new_date(
            m, "GlideDuration", _difference(m, argument(given, 0), argument(given, 1))
        )
        for kind in ("GlideDateTime", "GlideDate", "GlideTime")
    },
}
