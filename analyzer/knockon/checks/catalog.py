"""Every check, found by its module."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from knockon import checks
from knockon.checks import lints
from knockon.checks.check import Check
from knockon.errors import InputError
from knockon.readers.suggestions import nearest_or_all

# These hold no check, and some of them load the solver.
_MACHINERY = ("analysis", "catalog", "check", "lint", "manual", "questions")


@cache
def all_checks() -> Mapping[str, Check]:
    """By code, in alphabetical order."""
    names = [module.name for module in iter_modules(lints.__path__, f"{lints.__name__}.")]
    names += [
        f"{checks.__name__}.{module.name}"
        for module in iter_modules(checks.__path__)
        if not module.ispkg and module.name.partition("_")[0] not in _MACHINERY
    ]
    found: list[Check] = [module.CHECK for module in map(import_module, names) if hasattr(module, "CHECK")]
    return {check.code: check for check in sorted(found, key=lambda check: check.code)}


def check_named(code: str) -> Check:
    checks = all_checks()
    spelled = code.strip().lower().replace("_", "-")
    if spelled not in checks:
        raise InputError(f"there is no finding with the code {code}. {nearest_or_all(spelled, checks)}")
    return checks[spelled]
