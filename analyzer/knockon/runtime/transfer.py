"""Values as bytes for our own workers and back. Nothing that is stored goes this way."""

import gc
import io
import pickle
from dataclasses import is_dataclass
from typing import Any

from knockon.runtime.codec import builder, parts_getter


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Sends a dataclass as a call, several times quicker than pickle's way with frozen slots."""
        kind: Any = type(value)
        if "__slots__" in vars(kind) and is_dataclass(kind):
            return builder(value.__class__), tuple(parts_getter(value.__class__)(value))
        return NotImplemented


def packed(value: object) -> bytes:
    try:
        return _pickled([value])
    except RecursionError:
        # Pickle does not descend into what it has met before.
        return _pickled([*_innermost_first(value), value])


def unpacked(data: bytes) -> Any:
    return pickle.loads(data)[-1]


def _pickled(values: list[object]) -> bytes:
    sent = io.BytesIO()
    _Pickler(sent).dump(values)
    return sent.getvalue()


def _innermost_first(value: object) -> list[object]:
    """The dataclasses inside a value, each after those that it holds."""
    found, seen, waiting = [], set(), [(value, False)]
    while waiting:
        part, is_opened = waiting.pop()
        if is_opened:
            found.append(part)
        elif id(part) not in seen and not isinstance(part, type):
            seen.add(id(part))
            if is_dataclass(part):
                waiting.append((part, True))
                waiting += ((inner, False) for inner in parts_getter(part.__class__)(part))
            elif isinstance(part, (tuple, list, set, frozenset, dict)):
                waiting += ((inner, False) for inner in gc.get_referents(part))
    return found
