"""Values as JSON and back. Decoding builds only this package's own kinds of data, so stored text can run nothing."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache, partial, reduce
from hashlib import sha256
from importlib import import_module
from itertools import chain
from operator import attrgetter
from types import FunctionType
from typing import Any

_PACKAGE = __name__.partition(".")[0]
_SCALARS = frozenset({str, int, float, bool, type(None)})
_CONTAINERS = {kind.__name__: kind for kind in (tuple, list, set, frozenset, dict)}
_compactly = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Codec:
    """For scalars, containers, and any dataclass, named tuple or enum of this package. Anything else raises.

    The text is the names of the classes, and a flat list. An item is a scalar, or a class's number followed by the
    positions of its parts. What was one object comes back as one object.
    """

    def encode(self, value: object) -> str:
        items: list[object] = []
        positions: dict[object, int] = {}
        numbers: dict[type, int] = {}

        def place(part: object) -> int:
            kind: Any = type(part)
            identity = part if kind is str else id(part)
            if (position := positions.get(identity)) is None:
                if kind not in _SCALARS:
                    part = [numbers.setdefault(kind, len(numbers)), *map(place, parts_getter(kind)(part))]
                items.append(part)
                position = positions[identity] = len(items) - 1
            return position

        place(value)
        return _compactly([list(map(_name_of, numbers)), items])

    def decode(self, text: str) -> Any:
        names, items = json.loads(text)
        builders, at = [builder(_class_named(name)) for name in names], items.__getitem__
        for position, item in enumerate(items):
            if type(item) is list:
                items[position] = builders[item.pop(0)](*map(at, item))
        return items[-1]


@cache
def _name_of(kind: type) -> str:
    name = kind.__name__ if kind in _CONTAINERS.values() else f"{kind.__module__}:{kind.__qualname__}"
    if _class_named(name) is not kind:
        raise TypeError(f"{name} names another class")
    return name


@cache
def _class_named(name: str) -> Any:
    if name in _CONTAINERS:
        return _CONTAINERS[name]
    module, _, path = name.partition(":")
    kind = reduce(getattr, path.split("."), import_module(module)) if module.startswith(f"{_PACKAGE}.") else None
    if not (isinstance(kind, type) and kind.__module__ == module and _is_data(kind)):
        raise TypeError(f"{name} is no dataclass, named tuple or enum of {_PACKAGE}")
    return kind


def _is_data(kind: type) -> bool:
    return is_dataclass(kind) or issubclass(kind, Enum) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))


@cache
def parts_getter(kind: Any) -> Callable[[Any], Iterable[object]]:
    if kind is dict:
        return lambda value: chain.from_iterable(value.items())
    if not issubclass(kind, Enum) and issubclass(kind, (tuple, list, set, frozenset)):
        return iter
    names = ["value"] if issubclass(kind, Enum) else [each.name for each in fields(kind)]
    return attrgetter(*names) if len(names) > 1 else lambda value: [getattr(value, name) for name in names]


@cache
def builder(kind: Any) -> Callable[..., Any]:
    """Makes a value again from what `parts_getter` gave."""
    if kind is dict:
        return lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True))
    if kind in _CONTAINERS.values():
        return lambda *parts: kind(parts)
    if is_dataclass(kind) and any(each.kw_only or not each.init for each in fields(kind)):
        return partial(_field_by_field, kind)
    made: Callable[..., Any] = kind
    return made


def _field_by_field(kind: Any, *parts: object) -> Any:
    value = object.__new__(kind)
    for each, part in zip(fields(kind), parts, strict=True):
        object.__setattr__(value, each.name, part)
    return value


def parts_but(kind: Any, *left_out: str) -> Callable[[Any], tuple[Any, ...]]:
    """Gives the other fields of a dataclass, several times quicker than `replace` could blank these."""
    return attrgetter(*(each.name for each in fields(kind) if each.name not in left_out))


def _spelled(value: object) -> object:
    if is_dataclass(value):
        return [type(value).__name__, *parts_getter(value.__class__)(value)]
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
