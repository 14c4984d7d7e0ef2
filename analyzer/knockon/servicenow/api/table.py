"""The entries as one table, and what follows from them."""

import re
from functools import lru_cache

from knockon.servicenow.api import dates, elements, glide_query, language, records, system, utilities
from knockon.servicenow.api.entries import Basis, Effect, Entry

_PARTS = (records, glide_query, elements, dates, system, utilities, language)
ENTRIES: tuple[Entry, ...] = tuple(entry for part in _PARTS for entry in part.ENTRIES)
TABLE = {entry.name: entry for entry in ENTRIES}

# Scopes whose classes are named without them.
TRANSPARENT_SCOPES = frozenset({"sn_ws"})
_LANGUAGE = "Array Boolean Class Date Object RegExp Symbol Promise parseFloat parseInt isNaN require global __knockon"
_GLOBALS = frozenset({*_LANGUAGE.split(), *(name.removeprefix("new ").partition(".")[0] for name in TABLE)})
_SCOPE_NAME = re.compile(r"(x|sn)_\w+")
_OF_A_RECORD = ("GlideRecord.", "GlideAggregate.", "GlideElement.")


def _record_methods(*effects: Effect) -> frozenset[str]:
    found = (entry.name for entry in ENTRIES if entry.effect in effects and entry.name.startswith(_OF_A_RECORD))
    return frozenset(name.partition(".")[2] for name in found)


# A value that is not tracked may be a record or a field, so these go by a method's name alone.
RECORD_METHODS = _record_methods(*Effect)
SAVING_METHODS = _record_methods(Effect.SAVES) | {"save"}
MOVING_METHODS = _record_methods(Effect.MOVES)
READING_METHODS = _record_methods(Effect.READS, Effect.MOVES) | {"size"}
_ASSIGNING_METHODS = _record_methods(Effect.ASSIGNS)
LOG_CALLS = frozenset(entry.name for entry in ENTRIES if entry.effect is Effect.LOGS)


def resting_on(basis: Basis) -> list[Entry]:
    return [entry for entry in ENTRIES if entry.basis is basis]


@lru_cache(maxsize=4096)
def entry_for(call: str) -> Entry | None:
    """The call's own entry, else that of its class or of the call whose result it is made on."""
    while call:
        for name in (call, f"{call}.*"):
            if name in TABLE:
                return TABLE[name]
        call = call.rpartition(".")[0]
    return None


def is_read_only(call: str) -> bool:
    """Whether the call is known to change no record."""
    method = call.rpartition(".")[2]
    # What a record's getters give can be a live field, as with `getFields()`.
    if method in SAVING_METHODS or (method in _ASSIGNING_METHODS and call.startswith(("GlideRecord", "GlideElement"))):
        return False
    entry = entry_for(call)
    return entry is not None and entry.changes_nothing


def evaluates(call: str) -> bool:
    entry = entry_for(call)
    return entry is not None and entry.effect is Effect.EVALUATES


def is_global(name: str) -> bool:
    """Whether the platform itself defines this name."""
    return name in _GLOBALS


def is_scope_name(name: str) -> bool:
    return _SCOPE_NAME.fullmatch(name) is not None


def is_class_or_scope_name(name: str) -> bool:
    """Whether it is spelled as a script include or an application is: `Pricing`, `hr_Utils`, `x_acme_shop`."""
    return is_scope_name(name) or any(word[:1].isupper() for word in name.split("_"))


def is_platform(call: str) -> bool:
    return is_global(call.partition(".")[0]) or call.startswith(("Glide", "sn_fd."))
