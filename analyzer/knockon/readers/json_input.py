"""Loads JSON that a person or an agent wrote, and turns JSON values into the text of a field."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from knockon.errors import InputError
from knockon.ir.schema import VARIABLE_PREFIX, VARIABLES
from knockon.runtime.files import read_text


def load_json(path: Path) -> Any:
    """A number with a fraction comes back as the text that spelled it."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) != value:
                raise InputError(f'{path}: an object gives "{key}" twice. Keep one.')
        return found

    try:
        return json.loads(
            read_text(path), object_pairs_hook=without_repeats, parse_float=str, parse_constant=str, strict=False
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: is not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: holds JSON that is nested too deeply, or a number that is too long.") from error


def value_text(value: object, place: str) -> str:
    """A field's value as text. The Table API's `{"value": ...}` is its value, and a list is joined by commas."""
    if isinstance(value, str) and value.isascii():
        return value
    if isinstance(value, dict) and "value" in value:
        value = value["value"]
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ",".join(value)
    if isinstance(value, dict | list):
        raise InputError(f"{place}: a value must be text, a number, true, false or null.")
    return json_text(value)


def json_text(value: object) -> str:
    """A string as it is, null as empty, and anything else as JSON."""
    if isinstance(value, str):
        # JSON can spell half a character, which no later step could print.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return "" if value is None else json.dumps(value)


def field_name(written: str) -> str:
    """In lower case, but for the name of a catalog variable, which may have capitals."""
    pool, dot, name = written.strip().partition(".")
    return VARIABLE_PREFIX + name if dot and pool.lower() == VARIABLES else written.strip().lower()


def fields_of(given: Mapping[str, object], place: str = "") -> dict[str, str]:
    """A record's fields as text. `"variables": {"colour": "red"}` gives the field `variables.colour`."""
    fields: dict[str, str] = {}
    for key, value in given.items():
        if field_name(key) == VARIABLES and isinstance(value, Mapping) and "display_value" not in value:
            fields |= fields_of({VARIABLE_PREFIX + name.strip(): each for name, each in value.items()}, place)
        else:
            fields[field_name(key)] = value_text(value, f"{place}, {key}" if place else key)
    return fields
