"""Drops the risks of throwing after which a script does nothing that a record would show."""

from collections.abc import Iterator
from dataclasses import replace

from knockon.frontend.scripts.machine.scalars import Temp
from knockon.ir.expressions import CURRENT, PREVIOUS, Apply, Op, Risk
from knockon.ir.statements import THROWN, Block, Body, If, Leave, Loop, Opaque, QueueEvent, Save, Statement, flatten

_ON_ANY_RECORD = (Save, QueueEvent, Opaque)


def without_idle_risks(body: Body) -> Body:
    """For a rule's body before it is simplified. In a condition every throw counts, since it makes it false."""
    end = next((index for index in range(len(body), 0, -1) if _has_effect(body[index - 1])), 0)
    if end and isinstance(last := body[end - 1], If):
        last = replace(last, then=without_idle_risks(last.then), otherwise=without_idle_risks(last.otherwise))
        return (*body[: end - 1], last, *_without_risks(body[end:]))
    if end and isinstance(last := body[end - 1], Block):
        return (*body[: end - 1], replace(last, body=without_idle_risks(last.body)), *_without_risks(body[end:]))
    return (*body[:end], *_without_risks(body[end:]))


def _has_effect(statement: Statement) -> bool:
    return any(
        isinstance(each, _ON_ANY_RECORD) or getattr(each, "record", "") in (CURRENT, PREVIOUS)
        for each in flatten((statement,))
    )


def _without_risks(body: Body) -> Iterator[Statement]:
    for statement in body:
        if isinstance(statement, Block | Loop):
            yield replace(statement, body=tuple(_without_risks(statement.body)))
        elif not isinstance(statement, If):
            yield statement
        elif not _is_uncaught_risk(statement):
            then, otherwise = (tuple(_without_risks(arm)) for arm in (statement.then, statement.otherwise))
            yield replace(statement, then=then, otherwise=otherwise)


def _is_uncaught_risk(branch: If) -> bool:
    test = branch.test.operands[0] if isinstance(branch.test, Apply) and branch.test.op is Op.AND else branch.test
    match test, branch.then, branch.otherwise:
        case Temp(definition=Risk(is_described=True)), (Leave(label),), ():
            return label == THROWN
    return False
