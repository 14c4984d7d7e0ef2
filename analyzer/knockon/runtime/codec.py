"""Values as JSON and back. Decoding builds only the classes that were listed, so stored text can run nothing."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from hashlib import sha256
from itertools import chain
from multiprocessing.reduction import ForkingPickler
from operator import attrgetter
from types import FunctionType, ModuleType
from typing import Any

_SCALARS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = (tuple, list, frozenset, dict)
_compactly = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Codec:
    """For plain data. Tuples come back as lists."""

    def encode(self, value: object) -> str:
        return _compactly(value)

    def decode(self, text: str) -> Any:
        return json.loads(text)


class ClassCodec(Codec):
    """For these dataclasses, named tuples and enums, and the dataclasses and enums that these modules define.

    The text is a flat list. An item is a scalar, or a class's number followed by the positions of its parts.
    What was one object comes back as one object.
    """

    def __init__(self, *sources: ModuleType | type) -> None:
        self._classes = [*_CONTAINERS, *(kind for source in sources for kind in _defined_by(source))]
        self._numbers = {kind: number for number, kind in enumerate(self._classes)}
        send_by_parts(*filter(is_dataclass, self._classes))

    def encode(self, value: object) -> str:
        items: list[object] = []
        positions: dict[object, int] = {}
        numbers = self._numbers

        def place(part: object) -> int:
            kind: Any = type(part)
            identity = part if kind is str else id(part)
            if (position := positions.get(identity)) is None:
                items.append(part if kind in _SCALARS else [numbers[kind], *map(place, _parts_getter(kind)(part))])
                position = positions[identity] = len(items) - 1
            return position

        place(value)
        return super().encode(items)

    def decode(self, text: str) -> Any:
        items, classes = super().decode(text), self._classes
        at = items.__getitem__
        for position, item in enumerate(items):
            if type(item) is list:
                number, parts = item.pop(0), map(at, item)
                kind = classes[number]
                if number >= len(_CONTAINERS):
                    items[position] = kind(*parts)
                else:
                    items[position] = dict(zip(parts, parts, strict=True)) if kind is dict else kind(parts)
        return items[-1]


def send_by_parts(*kinds: Any) -> None:
    """Has workers send these dataclasses as calls, several times quicker than pickle's way with frozen slots."""
    for kind in kinds:
        ForkingPickler.register(kind, _as_call)


def _as_call(value: Any) -> tuple[Any, ...]:
    return value.__class__, tuple(_parts_getter(value.__class__)(value))


def _defined_by(source: ModuleType | type) -> list[type]:
    if isinstance(source, type):
        return [source]
    own = (each for each in vars(source).values() if isinstance(each, type) and each.__module__ == source.__name__)
    return [kind for kind in own if is_dataclass(kind) or issubclass(kind, Enum)]


@cache
def _parts_getter(kind: Any) -> Callable[[Any], Iterable[object]]:
    if kind is dict:
        return lambda value: chain.from_iterable(value.items())
    if issubclass(kind, (tuple, list, frozenset)):
        return iter
    names = ["value"] if issubclass(kind, Enum) else [each.name for each in fields(kind)]
    return attrgetter(*names) if len(names) > 1 else lambda value: [getattr(value, name) for name in names]


def parts_but(kind: Any, *left_out: str) -> Callable[[Any], tuple[Any, ...]]:
    """Gives the other fields of a dataclass, several times quicker than `replace` could blank these."""
    return attrgetter(*(each.name for each in fields(kind) if each.name not in left_out))


def _spelled(value: object) -> object:
    if is_dataclass(value):
        return [type(value).__name__, *_parts_getter(value.__class__)(value)]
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
    return text_digest(_spell(values))


def text_digest(*texts: str) -> str:
    """Quicker than `digest`. Only the last text may hold a NUL, as no other digest or `repr` does."""
    return sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()
