"""Values as JSON and back. Decoding builds only the classes that were listed, so stored text can run nothing."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from hashlib import sha256
from types import FunctionType, ModuleType
from typing import Any

_SCALARS = (str, int, float, bool, type(None))
_CONTAINERS: dict[type, Callable[..., object]] = {
    tuple: lambda *items: items,
    list: lambda *items: list(items),
    frozenset: lambda *items: frozenset(items),
    dict: lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
}


class Codec:
    """For plain data. Tuples come back as lists."""

    def encode(self, value: object) -> str:
        return json.dumps(value, separators=(",", ":"))

    def decode(self, text: str) -> Any:
        return json.loads(text)


class ClassCodec(Codec):
    """For these dataclasses, named tuples and enums, and the dataclasses and enums that these modules define.

    The text is a flat list. An item is a scalar, or a class's number followed by the positions of its parts.
    What was one object comes back as one object.
    """

    def __init__(self, *sources: ModuleType | type) -> None:
        classes = [kind for source in sources for kind in _defined_by(source)]
        self._makers: list[Callable[..., object]] = [*_CONTAINERS.values(), *classes]
        self._numbers = {kind: number for number, kind in enumerate([*_CONTAINERS, *classes])}

    def encode(self, value: object) -> str:
        items: list[object] = []
        positions: dict[object, int] = {}

        def place(part: object) -> int:
            kind = type(part)
            identity = part if kind is str else id(part)
            if identity not in positions:
                items.append(part if kind in _SCALARS else [self._numbers[kind], *map(place, _parts(part))])
                positions[identity] = len(items) - 1
            return positions[identity]

        place(value)
        return super().encode(items)

    def decode(self, text: str) -> Any:
        items, makers = super().decode(text), self._makers
        at = items.__getitem__
        for position, item in enumerate(items):
            if type(item) is list:
                items[position] = makers[item.pop(0)](*map(at, item))
        return items[-1]


def _defined_by(source: ModuleType | type) -> list[type]:
    if isinstance(source, type):
        return [source]
    own = (each for each in vars(source).values() if isinstance(each, type) and each.__module__ == source.__name__)
    return [kind for kind in own if is_dataclass(kind) or issubclass(kind, Enum)]


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return ("value",) if issubclass(kind, Enum) else tuple(each.name for each in fields(kind))


def _parts(value: Any) -> list[object]:
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, (tuple, list, frozenset)):
        return list(value)
    return [getattr(value, name) for name in _field_names(value.__class__)]


def _spelled(value: object) -> object:
    if is_dataclass(value):
        return [type(value).__name__, *_parts(value)]
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, FunctionType):
        return f"{value.__module__}.{value.__qualname__}"
    return repr(value)


_spell = json.JSONEncoder(default=_spelled, check_circular=False).encode


def digest(*values: object) -> str:
    """The same in every process for the same content."""
    return sha256(_spell(values).encode()).hexdigest()
