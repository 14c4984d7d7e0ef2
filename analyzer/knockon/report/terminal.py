"""Keeps users' text from acting on a terminal."""

import re

# Control characters but for tab and line feed, the marks that reorder text, and lone surrogates.
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# The bytes of a file's name that the locale could not decode.
_UNDECODED = re.compile("[\udc80-\udcff]+")


def printable(text: str) -> str:
    """The text with each control character spelled out. Line feeds and tabs stay."""
    text = _UNDECODED.sub(_as_utf8, text)
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def _as_utf8(undecoded: re.Match[str]) -> str:
    return undecoded[0].encode(errors="surrogateescape").decode(errors="surrogateescape")


def one_line(text: str) -> str:
    """Like `printable`, for a name or value that must not start a line of its own."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")
