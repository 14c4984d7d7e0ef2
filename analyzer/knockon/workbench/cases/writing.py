"""Cases as TOML, a row to a line."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knockon.workbench.cases.case import FORMAT_VERSION

GENERATED = "# Written by `knockon test --generate`, which replaces this file. Keep your own cases in another."

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_LITERAL = re.compile(r"[ -&(-~]*")
_UNPRINTED = re.compile("[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_WIDTH = 120
# How many levels of keys come before the values of a row.
_DEPTHS = {"state": 2, "changes": 2, "inserts": 1, "deletes": 1}


def cases_toml(cases: Sequence[Mapping[str, Any]]) -> str:
    blocks = ("\n".join(["[[case]]", *_lines(case)]) for case in cases)
    return "\n\n".join([f"{GENERATED}\nversion = {FORMAT_VERSION}", *blocks]) + "\n"


def _lines(case: Mapping[str, Any]) -> Iterator[str]:
    for key, value in case.items():
        yield from _assignments(key, value, _DEPTHS.get(key, 0))


def _assignments(key: str, value: Any, depth: int) -> Iterator[str]:
    if depth and isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _assignments(f"{key}.{_key(name)}", inner, depth - 1)
    elif isinstance(value, list) and len(value) > 1 and len(f"{key} = {_value(value)}") > _WIDTH:
        yield from (f"{key} = [", *(f"    {_value(item)}," for item in value), "]")
    else:
        yield f"{key} = {_value(value)}"


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_key(name)} = {_value(each)}" for name, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str) and '"' in value and _LITERAL.fullmatch(value):
        return f"'{value}'"
    # JSON's strings, whole numbers and truth values are TOML's too.
    return _UNPRINTED.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
