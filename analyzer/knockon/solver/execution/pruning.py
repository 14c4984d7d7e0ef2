"""A rule's body without what only feeds messages, logs and outbound requests, none of which a question can see."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from knockon.ir.expressions import Var, subexpressions
from knockon.ir.rules import Rule
from knockon.ir.statements import (
    Assign,
    Block,
    Body,
    Call,
    If,
    Leave,
    Loop,
    Opaque,
    Statement,
    can_jump_out,
    expressions_of,
    flatten,
    without_risks,
)
from knockon.servicenow.api import LOG_CALLS
from knockon.solver.execution.loops.endings import surely_ends


@lru_cache(maxsize=4096)
def pruned_body(rule: Rule, *, keeps_risks: bool = True, keeps_calls: bool = False) -> Body:
    """With `keeps_calls`, only logging is left out."""
    whole = rule.code.body if keeps_risks else without_risks(rule.code.body)
    needed: set[str] = set()
    while True:
        body = tuple(_kept(whole, needed, keeps_calls))
        if (read := {name for statement in flatten(body) for name in _variables_in(statement)}) <= needed:
            return body
        needed |= _with_sources(whole, read)


def _variables_in(statement: Statement) -> Iterator[str]:
    # Unknown code is taken to do the same whatever it is handed.
    wholes = () if isinstance(statement, Opaque) else expressions_of(statement)
    return (part.name for whole in wholes for part in subexpressions(whole) if isinstance(part, Var))


def _with_sources(body: Body, names: set[str]) -> set[str]:
    """These variables, and those that they are made from."""
    sources: dict[str, set[str]] = {}
    for statement in flatten(body):
        if isinstance(statement, Assign):
            sources.setdefault(statement.variable, set()).update(_variables_in(statement))
    found, pending = set(names), list(names)
    while pending:
        pending += (further := sources.get(pending.pop(), set()) - found)
        found |= further
    return found


def _kept(body: Body, needed: set[str], keeps_calls: bool) -> Iterator[Statement]:
    for statement in body:
        if isinstance(statement, If):
            then, otherwise = (
                tuple(_kept(statement.then, needed, keeps_calls)),
                tuple(_kept(statement.otherwise, needed, keeps_calls)),
            )
            if then or otherwise:
                yield replace(statement, then=then, otherwise=otherwise)
        elif isinstance(statement, Block | Loop):
            pruned = replace(statement, body=tuple(_kept(statement.body, needed, keeps_calls)))
            if not _is_idle(pruned) or (isinstance(statement, Loop) and not surely_ends(statement)):
                yield pruned
        elif isinstance(statement, Call):
            if keeps_calls and statement.name not in LOG_CALLS:
                yield statement
        elif not isinstance(statement, Assign) or statement.variable in needed:
            yield statement


def _is_idle(statement: Block | Loop) -> bool:
    """Whether it does nothing but jump about within itself."""
    only_steers = all(isinstance(part, If | Block | Loop | Leave) for part in flatten(statement.body))
    return only_steers and not can_jump_out((statement,))
