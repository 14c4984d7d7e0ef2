"""Runs of plain scripts, remembered so that they can be repeated without the engine.

A script that names nothing but `current` and `previous`, and only reads and assigns their fields, makes the same
calls whenever it gets the same answers. Its runs form a tree of calls that branches on those answers.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

Ending = TypeVar("Ending")
Host: TypeAlias = Callable[[str, int, list[Any]], Any]

# None of these runs another script, and their answers can be hashed.
_PLAIN_CALLS = frozenset({"has", "read", "old", "assign", "abort"})
_MOST_CALLS_A_RUN = 100
_MOST_RUNS = 20_000


class _Call(NamedTuple):
    name: str
    site: int
    arguments: list[Any]
    # By answer: the next call, or how the run ended.
    after: dict[Hashable, Any]


@dataclass(slots=True)
class Dialogue:
    """One run's calls. Where the engine takes over from a repeat, some answers are there before their calls."""

    calls: list[_Call] = field(default_factory=list)
    answers: list[Any] = field(default_factory=list)

    def ask(self, host: Host, name: str, site: int, arguments: list[Any]) -> object:
        position = len(self.calls)
        if position > _MOST_CALLS_A_RUN:
            return host(name, site, arguments)
        self.calls.append(_Call(name, site, arguments, {}))
        if position == len(self.answers):
            self.answers.append(host(name, site, arguments))
        return self.answers[position]


class Reruns(Generic[Ending]):
    def __init__(self) -> None:
        self._roots: dict[Hashable, Any] = {}
        self._count = 0

    def repeat(self, key: Hashable, host: Host, dialogue: Dialogue) -> Ending | None:
        """Makes the calls of earlier runs until one ends, or an answer is new."""
        known = self._roots.get(key)
        while isinstance(known, _Call):
            dialogue.answers.append(host(known.name, known.site, known.arguments))
            known = known.after.get(dialogue.answers[-1])
        return known

    def remember(self, key: Hashable, dialogue: Dialogue, ending: Ending) -> None:
        calls = dialogue.calls
        if (
            self._count >= _MOST_RUNS
            or len(calls) > _MOST_CALLS_A_RUN
            or any(c.name not in _PLAIN_CALLS for c in calls)
        ):
            return
        self._count += 1
        branches = self._roots
        for call, answer in zip(calls, dialogue.answers, strict=True):
            branches, key = branches.setdefault(key, call).after, answer
        branches[key] = ending
