"""Learned effects, and the file that holds them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from knockon.errors import InputError
from knockon.ir.actions import Row
from knockon.ir.rules import Operation
from knockon.runtime.files import read_text
from knockon.servicenow.values import number_of

MODEL_VERSION = 1
_EFFECT_KEYS = {"on", "when", "table", "record", "field", "gets", "value", "was", "support", "of"}

Trigger: TypeAlias = tuple[Operation, str]


class Relation(StrEnum):
    BECOMES = "becomes"
    CHANGES = "changes"
    IS = "is"
    OMITTED = "omitted"
    AT_LEAST = ">="
    AT_MOST = "<="


@dataclass(frozen=True, slots=True, order=True)
class Test:
    """A condition on one field of the saved record."""

    field: str
    relation: Relation
    value: str = ""

    def holds(self, asked: Row, row: Row) -> bool:
        """`asked` has the fields that the action changes, and `row` is the record with those changes made."""
        value = row.get(self.field)
        if self.relation is Relation.CHANGES:
            return self.field in asked
        if self.relation is Relation.OMITTED:
            return self.field not in asked
        if self.relation in (Relation.BECOMES, Relation.IS):
            return value == self.value and (self.relation is Relation.IS or self.field in asked)
        number, bound = number_of(value or ""), number_of(self.value)
        if number is None or bound is None:
            return False
        return number >= bound if self.relation is Relation.AT_LEAST else number <= bound

    def __str__(self) -> str:
        return f"{self.field} {self.relation} {self.value}" if self.value else f"{self.field} {self.relation}"


class Gets(StrEnum):
    CONSTANT = "constant"
    # Text in which `{field}` stands for a field of the saved record.
    COPY = "copy"
    NEW_ID = "new id"
    TIME = "time"
    UNKNOWN = "unknown"
    # The log shows no change, although the action or a default gives the field a value.
    NOTHING = "nothing"


class Link(StrEnum):
    """How the record that an effect changes is found from the saved one."""

    SAME = "same"
    # With a number, which tells apart the records that one save inserts into one table.
    NEW = "new"
    # With a field: the record that the saved one's field points at, or those whose field points at the saved one.
    AT = "at"
    BY = "by"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True, order=True)
class Target:
    table: str
    link: Link
    through: str = ""


@dataclass(frozen=True, slots=True)
class Effect:
    trigger: Trigger
    when: tuple[Test, ...]
    target: Target
    field: str
    gets: Gets
    value: str = ""
    # The value that it usually replaces, for when the record is not known.
    was: str = ""
    # It was seen in `support` of the `of` saves for which the condition held.
    support: int = 1
    of: int = 1

    @property
    def overrides(self) -> bool:
        """Whether it replaces a value that the action gave."""
        return self.target.link is Link.SAME and any(test.field == self.field for test in self.when)


class Misfit(StrEnum):
    """Why a value does not fit its column."""

    TYPE = "wrong type"
    CHOICE = "not a choice"


@dataclass(frozen=True)
class Model:
    """Of the effects on one field of one target, the first whose condition holds applies."""

    effects: tuple[Effect, ...] = ()
    # How many saves of each kind it was learned from.
    saves: Mapping[Trigger, int] = field(default_factory=dict)
    # The `table.field`s that were left out as background activity.
    noise: tuple[str, ...] = ()
    # The kinds of value that an update ignores, each with how many were ignored and how many given.
    ignores: Mapping[Misfit, tuple[int, int]] = field(default_factory=dict)

    @cached_property
    def by_trigger(self) -> Mapping[Trigger, list[Effect]]:
        effects: dict[Trigger, list[Effect]] = {trigger: [] for trigger in self.saves}
        for effect in self.effects:
            effects.setdefault(effect.trigger, []).append(effect)
        return effects


def model_text(model: Model) -> str:
    """JSON with one effect a line, so that it can be read, edited and compared."""
    saves = {" ".join(trigger): count for trigger, count in model.saves.items()}
    ignores = {kind: {"support": support, "of": of} for kind, (support, of) in model.ignores.items()}
    document = {"format_version": MODEL_VERSION, "saves": saves, "noise": model.noise, "ignores": ignores}
    head = json.dumps(document, indent=2)
    lines = ",\n".join(f"    {json.dumps(_effect_json(effect))}" for effect in model.effects)
    return f'{head[:-2]},\n  "effects": [\n{lines}\n  ]\n}}\n'


def read_model(path: Path) -> Model:
    remedy = "Write one with knockon learn"
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not a learned model, since it is not JSON: {error}. {remedy}") from error
    if not isinstance(document, dict) or not isinstance(document.get("effects"), list):
        raise InputError(f"{path}: is not a learned model, since it has no list of effects. {remedy}")
    if (version := document.get("format_version")) != MODEL_VERSION:
        raise InputError(f"{path}: has format_version {version!r}, and this knockon reads {MODEL_VERSION}. {remedy}")
    effects: list[Effect] = []
    place = "saves, noise or ignores"
    try:
        saves = {_trigger(name): int(count) for name, count in document.get("saves", {}).items()}
        noise = tuple(map(str, document.get("noise", ())))
        ignores = {Misfit(kind): _support(item) for kind, item in document.get("ignores", {}).items()}
        for number, item in enumerate(document["effects"], 1):
            place = f"effect {number}"
            effects.append(_effect(item))
    except KeyError as error:
        raise InputError(f"{path}: {place} lacks the key {error}. Add it, or learn the model again") from error
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path}: {place} cannot be read: {error}. Mend it, or learn the model again") from error
    return Model(tuple(effects), saves, noise, ignores)


def _effect_json(effect: Effect) -> dict[str, object]:
    document = {
        "on": " ".join(effect.trigger),
        "when": list(map(str, effect.when)),
        "table": effect.target.table,
        "record": f"{effect.target.link} {effect.target.through}".strip(),
        "field": effect.field,
        "gets": effect.gets,
        "value": effect.value,
        "was": effect.was,
        "support": effect.support,
        "of": effect.of,
    }
    return {key: value for key, value in document.items() if value}


def _effect(item: Mapping[str, Any]) -> Effect:
    for key in sorted(item.keys() - _EFFECT_KEYS):
        # Other keys are the user's own remarks.
        if meant := get_close_matches(key.strip().lower(), _EFFECT_KEYS - item.keys(), 1, 0.7):
            raise ValueError(f"it has {key!r}, where {meant[0]!r} may be meant")
    link, through = _first_word(item["record"])
    return Effect(
        _trigger(item["on"]),
        tuple(map(_test, item.get("when", ()))),
        Target(str(item["table"]), Link(link), through),
        str(item["field"]),
        Gets(item["gets"]),
        str(item.get("value", "")),
        str(item.get("was", "")),
        *_support(item),
    )


def _support(item: Mapping[str, Any]) -> tuple[int, int]:
    return int(item.get("support", 1)), int(item.get("of", 1))


def _trigger(text: str) -> Trigger:
    operation, table = _first_word(text)
    return Operation(operation), table


def _test(text: str) -> Test:
    name, rest = _first_word(text)
    relation, value = _first_word(rest)
    return Test(name, Relation(relation), value)


def _first_word(text: str) -> tuple[str, str]:
    """And all that follows one space, of any kind: a value may itself begin with a space."""
    word, *rest = re.split(r"\s", text.lstrip(), maxsplit=1)
    return word, "".join(rest)
