"""Reads what is sure about a button or a job: when it is offered, and which fields it always sets together."""

import re
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from tree_sitter import Node

from knockon.frontend.scripts.syntax import Source
from knockon.ir.source import Script
from knockon.readers.syntax_trees import children, part, source_of

_FIELD = re.compile(r"""current\.(?:(\w+)|getValue\(["'](\w+)["']\))""")
# An empty field equals 0 too, so that is left out.
_LITERAL = re.compile(r"""["']([\w -]*)["']|(-?[1-9]\d*|true|false)""")
_WRITE = re.compile(r"""(\w+)\.(?:(\w+)\s*=(?!=)|setValue\(\s*["'](\w+)["']\s*,)""")
_INTERRUPTS = re.compile(r"\b(?:update|insert|return|break|continue|throw)\b")
_MOST_ALTERNATIVES = 16


class Test(NamedTuple):
    field: str
    is_equal: bool
    value: str


# Any alternative, all of its tests.
Offer = tuple[tuple[Test, ...], ...]
ALWAYS: Offer = ((),)


def offer_of(condition: Script | None) -> Offer:
    """What a button's condition needs of the record. A part that is no plain comparison is taken to hold."""
    if not condition or (source := Source(condition, "")).fault or len(statements := children(source.root)) != 1:
        return ALWAYS
    return _offer(statements[0], _MOST_ALTERNATIVES)


def _offer(node: Node, depth: int) -> Offer:
    if depth and node.type in ("expression_statement", "parenthesized_expression"):
        return _offer(children(node)[0], depth - 1)
    if not depth or node.type != "binary_expression":
        return ALWAYS
    left, operator, right = part(node, "left"), source_of(part(node, "operator")), part(node, "right")
    if operator in ("&&", "||"):
        one, other = _offer(left, depth - 1), _offer(right, depth - 1)
        joined = one + other if operator == "||" else tuple(a + b for a, b in product(one, other))
        return joined if len(joined) <= _MOST_ALTERNATIVES else ALWAYS
    name, value = _FIELD.fullmatch(source_of(left)), _LITERAL.fullmatch(source_of(right))
    if name and value and operator in ("==", "!="):
        return ((Test(name[1] or name[2], operator == "==", value[2] or value[1]),),)
    return ALWAYS


def sets_together(script: Script, fields: Collection[str]) -> bool:
    """Whether the script sets these fields of one record in one run of statements, and nowhere else."""
    writes = [each for each in _writes(Source(script, "").root) if each[2] in fields]
    if sorted(name for *_, name in writes) != sorted(fields) or len({(n.parent, on) for n, on, _ in writes}) != 1:
        return False
    first, last = min(node.start_byte for node, *_ in writes), max(node.end_byte for node, *_ in writes)
    between = (each for each in children(writes[0][0].parent) if first <= each.start_byte < last)
    return not any(_INTERRUPTS.search(source_of(each)) for each in between)


def _writes(root: Node) -> Iterator[tuple[Node, str, str]]:
    """Each statement that sets a field, with its record and the field."""
    nodes = [root]
    for node in nodes:
        nodes += children(node)
        if node.type == "expression_statement" and (write := _WRITE.match(source_of(node))):
            yield node, write[1], write[2] or write[3]
