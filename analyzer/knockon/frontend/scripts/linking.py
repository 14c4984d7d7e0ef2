"""Finds what a global name means in an application scope. Script includes are parsed when first reached."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from knockon.frontend.scripts.syntax import Source
from knockon.frontend.scripts.values import Scope
from knockon.ir.program import Program
from knockon.ir.rules import Include
from knockon.ir.source import GapKind, Script

_DEFINITION = re.compile(r"\b(?:function|var)\s+([\w$]+)")


@dataclass(frozen=True, slots=True)
class Loaded:
    """An include whose top level only defines things, so that every rule can start from the same result."""

    scope: Scope
    # The sys_ids of the includes that loading it reached.
    reached: tuple[str, ...]


@cache
def library_source() -> Source:
    return Source(Script(files(__package__).joinpath("library.js").read_text(encoding="utf-8")), "global")


class Linker:
    """What the rules of one program share while they are lowered."""

    def __init__(self, program: Program) -> None:
        self.program = program
        # None for an include that must be run anew in each script, a kind of gap for one that cannot be run.
        self.loaded: dict[Include, Loaded | GapKind | None] = {}
        self._sources: dict[Include, Source] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Linker, (self.program,)

    def source(self, include: Include) -> Source:
        if include not in self._sources:
            self._sources[include] = Source(include.script, include.scope)
        return self._sources[include]

    @cached_property
    def _global_rules_mentioning(self) -> dict[str, list[Include]]:
        index: dict[str, list[Include]] = {}
        for include in self.program.includes:
            if include.is_global_rule:
                for name in dict.fromkeys(_DEFINITION.findall(include.script.text)):
                    index.setdefault(name, []).append(include)
        return index

    def definer(self, name: str, application: str) -> Include | None:
        """The script include of that name, else a global rule that declares the name."""
        if include := self.program.include(name, application):
            return include
        for include in self._global_rules_mentioning.get(name, ()):
            source = self.source(include)
            hoisted = source.hoisted(source.root)
            if include.scope in (application, "global") and (name in hoisted.functions or name in hoisted.variables):
                return include
        return None
