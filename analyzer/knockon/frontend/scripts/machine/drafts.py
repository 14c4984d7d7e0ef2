"""Code under construction. A nested list is a place left open, for statements that are known only later."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from knockon.ir.expressions import Expr
from knockon.ir.source import Span
from knockon.ir.statements import Block, Body, If, Leave, Loop, Statement


@dataclass(slots=True)
class Fork:
    test: Expr
    then: Draft
    otherwise: Draft
    span: Span


@dataclass(slots=True)
class Region:
    label: str
    body: Draft
    span: Span
    repeats: bool = False


Draft: TypeAlias = "list[Statement | Fork | Region | Draft]"
_NONE = frozenset[str]()


def seal(draft: Draft) -> Body:
    """The draft as statements, without the jumps to where control goes anyway and the blocks that nothing leaves."""
    return _seal(draft, _NONE, set())


def _seal(draft: Draft, ending: frozenset[str], left: set[str]) -> Body:
    """`ending` names the blocks that end where this draft does; `left` collects the labels still jumped to."""
    backward: list[Statement] = []
    pending = list(draft)
    while pending:
        item = pending.pop()
        here = _NONE if backward else ending
        if isinstance(item, list):
            pending += item
        elif isinstance(item, Fork):
            backward.append(If(item.test, _seal(item.then, here, left), _seal(item.otherwise, here, left), item.span))
        elif isinstance(item, Region):
            body = _seal(item.body, _NONE if item.repeats else here | {item.label}, left)
            if item.repeats or item.label in left:
                backward.append((Loop if item.repeats else Block)(item.label, body, item.span))
            else:
                backward += reversed(body)
        elif not isinstance(item, Leave):
            backward.append(item)
        elif item.label not in here:
            left.add(item.label)
            backward.append(item)
    return tuple(reversed(backward))
