"""The options of one declaration, and how they become the fields of a record."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from knockon.ir.source import Span
from knockon.readers.fluent.values import (
    UNKNOWN_MEMBERS,
    Object,
    Unknown,
    Value,
    items_of,
    name_of,
    snake_case,
    text_of,
)

Fields: TypeAlias = dict[str, Value | str]

# Every declaration may have these. They say how it is installed and who may see it.
_EVERYWHERE = ("$id", "$meta", "protection_policy", "sys_policy")


@dataclass(frozen=True)
class Layout:
    """How the options of one kind, in snake case, fill one table."""

    table: str
    # Options that are stored under their own name.
    same: str = ""
    # The option behind each other field.
    renamed: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
    # Options that are known to bear on no save.
    passive: str = ""


class Options:
    """Remembers which options were asked for, so that each of the others can be a gap."""

    def __init__(self, given: Object, span: Span | None = None) -> None:
        self.span = span or given.span
        self._given, self._values = given, given.options()
        self._asked = set(_EVERYWHERE)
        self._parts: list[Options] = []
        self._faults: list[tuple[str, Value]] = []

    def get(self, name: str) -> Value:
        self._asked.add(name)
        return self._values.get(name)

    def word(self, name: str) -> str:
        """An option that decides what else is made, and so cannot be left unknown in a field."""
        if text_of(value := self.get(name)) is None:
            self._faults.append((name, value))
        return name_of(value)

    def names(self, name: str) -> Value | str:
        """Tables or roles by name, whether they are given as text or as declarations."""
        items = items_of(self.get(name))
        return next((item for item in items if text_of(item) is None), None) or ",".join(map(name_of, items))

    def items(self, name: str) -> list[Value]:
        items = items_of(self.get(name))
        self._faults += ((name, item) for item in items if isinstance(item, Unknown))
        return [item for item in items if not isinstance(item, Unknown)]

    def members(self, name: str) -> dict[str, Value]:
        """An object whose keys are the user's own names, such as columns."""
        value = self.get(name)
        if not isinstance(value, Object):
            self._faults += [] if value is None else [(name, value)]
            return {}
        members = dict(value.members)
        self._faults += [(name, members.pop(UNKNOWN_MEMBERS))] if UNKNOWN_MEMBERS in members else []
        return members

    def part(self, name: str) -> "Options":
        return self.nested(name, self.get(name))

    def parts(self, name: str) -> list["Options"]:
        return [self.nested(name, item) for item in self.items(name)]

    def nested(self, name: str, value: Value) -> "Options":
        """Options inside these, whose faults count as theirs."""
        if value is not None and not isinstance(value, Object):
            self._faults.append((name, value))
        self._parts.append(Options(value if isinstance(value, Object) else Object({}, self.span)))
        return self._parts[-1]

    def pass_over(self, names: str) -> None:
        self._asked.update(names.split())

    def pass_over_the_rest(self) -> None:
        """For a declaration that no save depends on, and of which only a part is of any use."""
        self._asked.update(self._values)

    def fields(self, layout: Layout) -> Fields:
        self.pass_over(layout.passive)
        sources = {name: name for name in (*layout.same.split(), *layout.defaults)} | dict(layout.renamed)
        given = {name: self.get(option) for name, option in sources.items()}
        return {**layout.defaults, **{name: value for name, value in given.items() if value is not None}}

    @property
    def is_whole(self) -> bool:
        """Whether all that was asked for so far could be read."""
        return not self._faults and UNKNOWN_MEMBERS not in self._values

    def faults(self, subject: str) -> Iterator[tuple[str, Span]]:
        """The reason and place of each gap, once everything that is understood has been asked for."""
        faults = [(f"the {name}", value) for name, value in self._faults]
        for spelling, value in self._given.members.items():
            if spelling == UNKNOWN_MEMBERS and spelling not in self._asked:
                faults.append(("some settings", value))
            elif value is not None and snake_case(spelling) not in self._asked:
                yield f"the option {spelling} of {subject} is not known, and was not read", self.span
        for what, value in faults:
            unknown = value if isinstance(value, Unknown) else Unknown("it has the wrong form", self.span)
            yield f"{what} of {subject} could not be read: {unknown.reason}", unknown.span
        for part in self._parts:
            yield from part.faults(subject)
