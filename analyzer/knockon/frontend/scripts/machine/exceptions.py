"""Throwing, for certain or under a condition."""

from collections.abc import Callable
from typing import NoReturn

from knockon.frontend.scripts.machine.paths import Target
from knockon.frontend.scripts.machine.scalars import NULL, NULLISH, UNTRACKED, VOID, apply, kinds_of
from knockon.frontend.scripts.machine.state import Machine
from knockon.frontend.scripts.machine.values import ExternalValue, Value
from knockon.ir.expressions import Const, Expr, Op, Returns


def throw(m: Machine, error: Value | None = None) -> NoReturn:
    target = m.paths.target_for("throw") or m.paths.uncaught
    m.paths.jump(target, error or (VOID if target is m.paths.uncaught else ExternalValue("Error", m.unknown())))


def throw_if(m: Machine, test: Expr) -> None:
    m.paths.branch(test, lambda: throw(m))


def may_throw(m: Machine) -> None:
    """Lets a call that can fail reach the handler that the script has for it."""
    if m.paths.target_for("throw") is not m.paths.uncaught:
        throw_if(m, m.unknown(returns=Returns.BOOLEAN))


def throw_if_nullish(m: Machine, value: Expr) -> None:
    if kinds_of(value) & (NULLISH | UNTRACKED) == NULLISH and (isinstance(value, Const) or not m.paths.known(value)):
        throw_if(m, apply(Op.EQUAL, value, NULL))


def catching(m: Machine, run: Callable[[], Value | None]) -> None:
    m.paths.block(Target(m.code.fresh("try"), ("throw",)), run)
