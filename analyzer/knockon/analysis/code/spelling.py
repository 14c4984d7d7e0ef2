"""Names that are one slip of the hand away from a known one."""

from collections.abc import Iterable
from functools import cache

from knockon.servicenow.base_tables import base_tables

# Shorter names are often one letter apart by chance, as state and stage are.
_SHORTEST = 6


def near_miss(name: str, known: Iterable[str]) -> str:
    """The known name that differs in letter case, or by one letter that is added, dropped, replaced or swapped."""
    folded = name.lower()
    near = (each for each in known if abs(len(each) - len(name)) < 2 and each != name)
    found = [each for each in near if each.lower() == folded or _is_one_slip(folded, each.lower())]
    return min(found, key=lambda each: (each.lower() != folded, each), default="")


def _is_one_slip(name: str, meant: str) -> bool:
    # Another first letter makes another word, as in get and set.
    if name[:1] != meant[:1] or max(len(name), len(meant)) < _SHORTEST:
        return False
    start = next((at for at, pair in enumerate(zip(name, meant, strict=False)) if pair[0] != pair[1]), None)
    start = min(len(name), len(meant)) if start is None else start
    one, other = name[start:], meant[start:]
    # Names that differ in a number are a series.
    if one[:1].isdigit() or other[:1].isdigit():
        return False
    is_swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return is_swapped or one[1:] in (other, other[1:]) or one == other[1:]


def is_another_word(name: str, meant: str) -> bool:
    """Whether the name is no slip but a word of its own, as contact is beside contract. A plural is the same word."""
    return name.rstrip("s") != meant.rstrip("s") and name in _words_of_stock_names()


@cache
def _words_of_stock_names() -> frozenset[str]:
    names = {name for table in base_tables().values() for name in (table.name, *table.columns)}
    return frozenset(names.union(*(name.split("_") for name in names)))
