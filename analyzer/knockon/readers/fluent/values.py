"""What an expression in a Fluent file can come to, short of running it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from knockon.ir.source import Span

# Stands in an object for the members of a spread that could not be worked out.
UNKNOWN_MEMBERS = "..."


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    # The place of each line of the text.
    origins: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Unknown:
    """A value that only running the code would give."""

    reason: str
    span: Span


@dataclass(frozen=True, slots=True)
class Symbol:
    """A name that the SDK supplies, such as `wfa.flowLogic.if`."""

    path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Pill:
    """Data that a flow will have when it runs, such as `trigger.current.state`."""

    path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Declared:
    """What a call such as `Role(...)` gives, by which other declarations refer to it."""

    sys_id: str
    name: str = ""
    # What was declared inside it, such as a catalog item's variables.
    members: Mapping[str, "Value"] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class Object:
    members: dict[str, "Value"]
    span: Span

    def options(self) -> dict[str, "Value"]:
        """The members under one spelling: the SDK has used both `abortAction` and `abort_action`."""
        return {snake_case(key): value for key, value in self.members.items() if value is not None}


class Function:
    """A function in the source. It is read, as a script or as the body of a flow, and never called."""


Value: TypeAlias = Text | Unknown | Symbol | Pill | Declared | Object | Function | list["Value"] | float | bool | None


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def options_of(value: Value) -> dict[str, Value]:
    return value.options() if isinstance(value, Object) else {}


def items_of(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(value: Value) -> str | None:
    """The value as a field would store it, or None if it has no such form."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return str(int(value)) if value.is_integer() else str(value)
        case Text(text) | Declared(text):
            return text
        case Pill(path):
            return "{{" + ".".join(path) + "}}"
        case list():
            texts = [None if isinstance(item, list) else text_of(item) for item in value]
            return None if None in texts else ",".join(filter(None, texts))
    return None


def name_of(value: Value) -> str:
    """The name of a table or role, given as text or as its declaration."""
    return (value.name or value.sys_id) if isinstance(value, Declared) else text_of(value) or ""


def placed(text: str, span: Span) -> Text:
    return Text(text, (span,) * (text.count("\n") + 1))


def joined(pieces: Iterable[Text], span: Span) -> Text:
    """One text of several. A line that is made of several pieces lies where its first visible piece does."""
    texts: list[str] = []
    origins, blank = [span], True
    for piece in pieces:
        if blank:
            origins[-1] = piece.origins[0]
        origins += piece.origins[1:]
        _, broken, last_line = piece.text.rpartition("\n")
        blank = (blank or bool(broken)) and not last_line.strip()
        texts.append(piece.text)
    return Text("".join(texts), tuple(origins))
