"""From a value as a person types it, or a list shows it, to the value that is stored."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from knockon.errors import InputError
from knockon.ir.outcomes import UNKNOWN
from knockon.ir.schema import Column, FieldType, Origin
from knockon.servicenow.values import CLEARING_TEXT, date_time_text, number_of, seconds_of, stored

# Besides its display field, what people call a record by.
NAMING_FIELDS = ("number", "user_name", "name", "email")

_BOOLEANS = {"true": "1", "1": "1", "yes": "1", "false": "0", "0": "0", "no": "0"}
_CURRENCY = re.compile(r"^([A-Z]{3};|[$€£])")
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_MOMENT = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:Z|([+-])(\d\d):?(\d\d))?)?"
)
_WANTED = {
    FieldType.BOOLEAN: "true or false",
    FieldType.INTEGER: "a whole number",
    FieldType.DECIMAL: "a number such as 1234.5",
    FieldType.DATE: "a date such as 2025-01-31",
    FieldType.DATE_TIME: "a time in UTC such as 2025-01-31 14:30:00",
}


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest known words, with a space before it, or nothing."""
    by_folded = {name.lower(): name for name in sorted(known)}
    nearest = [by_folded[name] for name in get_close_matches(word.lower(), by_folded, 3, cutoff)]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def choice_named(column: Column, text: str, place: str) -> str | None:
    """The choice that has this value or label. The exact spelling wins over another letter case."""
    for fold in (str, str.lower):
        for part in ("value", "label"):
            values = sorted({each.value for each in column.choices if fold(getattr(each, part)) == fold(text.strip())})
            if len(values) > 1:
                raise InputError(
                    f"{place}: '{text}' names several choices. Use one of their values: {', '.join(values)}."
                )
            if values:
                return values[0]
    return None


def choices_text(column: Column) -> str:
    return ", ".join(f"{choice.label} ({choice.value})" for choice in column.choices)


def stored_value(column: Column, text: str, place: str) -> str:
    """A value that does not fit a declared type is an error; one that does not fit a guessed type is kept."""
    if text in ("", CLEARING_TEXT) or UNKNOWN in text:
        return text if UNKNOWN in text else ""
    if column.choices:
        is_value = any(choice.value.lower() == text.lower() for choice in column.choices)
        # Rules mind letter case, so a value is stored as it was typed, unless it is spelled just like a label.
        is_label = any(choice.label == text for choice in column.choices)
        if (is_label or not is_value) and (value := choice_named(column, text, place)) is not None:
            return value
    if column.type not in _WANTED:
        return text
    value = _typed(column.type, text.strip())
    if value is None and column.origin is not Origin.INFERRED:
        labels = [choice.label for choice in column.choices]
        wanted = f"one of {choices_text(column)}" if labels else _WANTED[column.type]
        raise InputError(f"{place}: '{text}' is not {wanted}.{suggestion(text, labels)}")
    return text if value is None else value


def _typed(kind: FieldType, text: str) -> str | None:
    if not text:
        return ""
    if kind is FieldType.BOOLEAN:
        return _BOOLEANS.get(text.lower())
    if kind.is_number:
        text = _CURRENCY.sub("", text)
        # In a decimal field, 1,234 could be either a thousand or a fraction.
        if _GROUPED_NUMBER.fullmatch(text) and (kind is FieldType.INTEGER or "." in text):
            text = text.replace(",", "")
        number = number_of(text)
        return None if number is None or (kind is FieldType.INTEGER and number.denominator > 1) else stored(kind, text)
    if not (moment := _MOMENT.fullmatch(text)):
        return None
    *parts, sign, hours, minutes = moment.groups("0")
    seconds = seconds_of("{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*map(int, parts)))
    ahead = (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)
    try:
        return None if seconds is None else stored(kind, date_time_text(seconds - ahead))
    except OverflowError:
        return None
