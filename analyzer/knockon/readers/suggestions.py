"""What to offer in place of a name that is not known."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_MOST_LISTED = 15


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6, most: int = 3) -> str:
    """A sentence that offers the nearest known words, with a space before it, or nothing."""
    by_folded = {name.lower(): name for name in sorted(known)}
    nearest = [by_folded[name] for name in get_close_matches(word.lower(), by_folded, most, cutoff)]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def nearest_or_all(word: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    if nearest := did_you_mean(word, known, most=1):
        return nearest.lstrip()
    rest = ", ..." if len(known) > _MOST_LISTED else "."
    return f"Use one of: {', '.join(list(known)[:_MOST_LISTED])}{rest}" if known else ""
