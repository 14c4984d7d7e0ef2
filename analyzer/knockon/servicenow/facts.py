"""The numbered facts about the platform, each with how well it is known and where it comes from."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache
from importlib.resources import files


class Basis(Enum):
    DOCUMENTED = "The vendor's documentation or a support article says so."
    OBSERVED = "Someone reported it from a live instance."
    BELIEVED = "It is widely held, and nobody has shown it."
    UNKNOWN = "The sources leave it open, or disagree."


@dataclass(frozen=True, slots=True)
class Fact:
    basis: Basis
    text: str
    sources: tuple[str, ...]


@cache
def facts() -> Mapping[str, Fact]:
    entries = tomllib.loads(files(__package__).joinpath("facts.toml").read_text(encoding="utf-8"))
    return {
        key: Fact(Basis[entry["basis"].upper()], entry["text"], tuple(entry["sources"]))
        for key, entry in entries.items()
    }
