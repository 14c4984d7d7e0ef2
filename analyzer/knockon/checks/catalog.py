"""Every check, found by its module."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from knockon.checks import cascade, lints, release
from knockon.checks.check import Check
from knockon.errors import InputError
from knockon.readers.suggestions import nearest_or_all


@cache
def all_checks() -> Mapping[str, Check]:
    """By code, in alphabetical order."""
    return _checks_in(cascade, lints, release)


@cache
def lint_checks() -> Mapping[str, Check]:
    """Those that inspect rules or the program. Unlike the others, they are had without importing the solver."""
    return {code: check for code, check in _checks_in(lints).items() if check.inspect_rule or check.inspect_program}


def _checks_in(*packages: ModuleType) -> dict[str, Check]:
    names = [module.name for each in packages for module in iter_modules(each.__path__, f"{each.__name__}.")]
    found: list[Check] = [module.CHECK for module in map(import_module, names) if hasattr(module, "CHECK")]
    return {check.code: check for check in sorted(found, key=lambda check: check.code)}


def check_named(code: str) -> Check:
    checks = all_checks()
    spelled = code.strip().lower().replace("_", "-")
    if spelled not in checks:
        raise InputError(f"there is no finding with the code {code}. {nearest_or_all(spelled, checks)}")
    return checks[spelled]
