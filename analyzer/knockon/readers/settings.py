"""Reads knockon.toml. A mistake in it is an error, since a setting that is silently ignored weakens a gate."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar

from knockon.errors import InputError
from knockon.ir.findings import Severity
from knockon.ir.settings import Platform, Settings, Suppression
from knockon.readers.suggestions import nearest_or_all
from knockon.runtime.files import read_text

FILE_NAME = "knockon.toml"
VERSION = 1
READ_ONLY = "read-only"

_KEYS = (
    "version", "invariants", "schemas", "baseline", "exclude", "select", "ignore", "fail_on",
    "severity", "platform", "calls", "suppress", "tools",
)  # fmt: skip
_KIND_NAMES = {str: "text in quotes", bool: "true or false", int: "a whole number", dict: "a table", list: "a list"}
_WRITTEN = re.compile(r"\w+(\.\w+)?", re.ASCII)

Value = TypeVar("Value")


def read_settings(path: Path | None = None, *, stored_at: Path | None = None) -> Settings:
    """The settings in `path`; with none, those of the working folder's knockon.toml, or else the defaults.

    `stored_at` is a copy to read in its place, such as an earlier version.
    """
    if path is None and not Path(FILE_NAME).is_file():
        return Settings()
    path = path or Path(FILE_NAME)
    try:
        document = tomllib.loads(read_text(stored_at or path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: is nested too deeply to read. Simplify it.") from error
    return _settings(_Table(path, "", document))


@dataclass(frozen=True)
class _Table:
    """One TOML table, which knows how to name its own keys in a message."""

    path: Path
    prefix: str
    values: Mapping[str, object]

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.path}: {self.prefix}{key} {problem}")

    def allow_only(self, known: Collection[str]) -> None:
        for key in self.values:
            if key in known:
                continue
            if self.prefix and key in _KEYS:
                raise self.error(key, "belongs at the top level. Move it above the first [section].")
            raise self.error(key, f"is not a setting. {nearest_or_all(key, known)}")

    def get(self, key: str, default: Value) -> Value:
        value = self.values.get(key, default)
        if type(value) is not type(default):
            raise self.error(key, f"must be {_KIND_NAMES[type(default)]}, not {value!r}.")
        return value

    def table(self, key: str) -> "_Table":
        return _Table(self.path, f"{self.prefix}{key}.", self.get(key, dict[str, object]()))

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of texts. One text alone stands for a list of one."""
        value = self.values.get(key, [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise self.error(key, f"must be a list of texts in quotes, not {value!r}.")
        return tuple(map(str, items))

    def severity(self, key: str) -> str:
        word = self.get(key, Severity.ERROR.value).lower()
        if word not in list(Severity):
            raise self.error(key, f"is {word!r}, which is not a severity. {nearest_or_all(word, list(Severity))}")
        return word

    def located(self, name: str) -> str:
        return name and os.path.normpath(self.path.parent / name)


def _settings(top: _Table) -> Settings:
    if (version := top.get("version", VERSION)) != VERSION:
        raise top.error("version", f"is {version}, but this knockon reads version {VERSION}. Upgrade knockon.")
    top.allow_only(_KEYS)
    grades = top.table("severity")
    return Settings(
        path=str(top.path),
        platform=_platform(top.table("platform")),
        calls=_calls(top.table("calls")),
        invariants=tuple(map(top.located, top.texts("invariants"))),
        schemas=tuple(map(top.located, top.texts("schemas"))),
        baseline=top.located(top.get("baseline", "")),
        exclude=top.texts("exclude"),
        select=top.texts("select"),
        ignore=top.texts("ignore"),
        severity={code: grades.severity(code) for code in grades.values},
        suppressions=tuple(_suppression(top, *item) for item in enumerate(top.get("suppress", list[object]()), 1)),
        fail_on=top.severity("fail_on"),
        tools=top.table("tools").values,
    )


def _platform(table: _Table) -> Platform:
    table.allow_only([switch.name for switch in fields(Platform)])
    return Platform(**{key: table.get(key, False) for key in table.values})


def _calls(table: _Table, owner: str = "") -> dict[str, tuple[str, ...]]:
    calls: dict[str, tuple[str, ...]] = {}
    for key, value in table.values.items():
        if isinstance(value, dict):
            # TOML reads an unquoted `Pricing.adjust` as a nested table.
            calls |= _calls(table.table(key), f"{owner}{key}.")
            continue
        written = () if value == READ_ONLY else value
        if not isinstance(written, list | tuple) or not all(_names_a_write(item) for item in written):
            raise table.error(
                key, f'must be "{READ_ONLY}" or a list of what it writes, such as ["task", "task.state"].'
            )
        calls[owner + key] = tuple(written)
    return calls


def _names_a_write(item: object) -> bool:
    return isinstance(item, str) and _WRITTEN.fullmatch(item) is not None


def _suppression(top: _Table, number: int, item: object) -> Suppression:
    name = f"[[suppress]] number {number}"
    if not isinstance(item, dict):
        raise top.error(name, "must be a table with a reason, and a code, rule or fingerprint.")
    table = _Table(top.path, f"{name}: ", item)
    keys = [part.name for part in fields(Suppression)]
    table.allow_only(keys)
    suppression = Suppression(**{key: table.get(key, "").strip() for key in keys})
    if not suppression.reason:
        raise top.error(name, 'has no reason. Add reason = "..." to say why the finding is accepted.')
    if not (suppression.code or suppression.rule or suppression.fingerprint):
        raise top.error(name, "names no finding. Add a code, a rule or a fingerprint.")
    return suppression
