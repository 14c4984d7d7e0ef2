"""Loads a program from export files."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from knockon.errors import InputError
from knockon.frontend.program import build_program, load_program
from knockon.gating.revisions import read_revision
from knockon.ir.program import Program
from knockon.ir.rules import RuleKind
from knockon.readers.settings import read_settings

PathName: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathName | Iterable[PathName]

_IMPLIED_KINDS = (RuleKind.DICTIONARY, RuleKind.BASE_BEHAVIOUR)


def path_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def load(
    paths: Paths,
    *,
    config: PathName | None = None,
    cache: bool = True,
    revision: str | None = None,
    workers: int | None = None,
) -> Program:
    """Reads export files and folders. A record in a later path replaces its earlier versions.

    Settings come from `config`, or else from knockon.toml in the working folder, if there is one.
    With `revision`, the paths are read as they are in that git revision.
    `workers` is how many processes work on the program, here and later; by default, one a core.
    """
    settings = replace(read_settings(None if config is None else Path(config)), use_cache=cache, workers=workers)
    if revision is None:
        return load_program(path_list(paths), settings)
    export = read_revision(path_list(paths), revision, settings)
    return build_program(export.records, settings, export.gaps)


def require_automation(program: Program) -> None:
    """Refuses a program with nothing to analyse, which must never pass for one with no findings."""
    if any(rule.kind not in _IMPLIED_KINDS for rule in program.rules):
        return
    message = "No active business rule or other automation was found."
    if program.gaps:
        first = program.gaps[0]
        raise InputError(f"{message} {first.span.path}:{first.span.line}: {first.reason}")
    raise InputError(f"{message} Name a source-control folder, an update set, an XML export or Table API JSON.")
