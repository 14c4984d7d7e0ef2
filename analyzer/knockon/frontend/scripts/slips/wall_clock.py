"""Local times that are taken as UTC on purpose: two that are shifted alike can still be compared."""

import re

from tree_sitter import Node

from knockon.frontend.scripts.slips.searching import assigned_value, mentions, method_of, receiver_of, scope_of
from knockon.readers.syntax_trees import children, source_of

# Each gives the same shifted time, or a part of it.
_PARTS = ("getTime", "getDate", "getValue", "getNumericValue")
_RELATIONS = ("before", "after", "onOrBefore", "onOrAfter", "compareTo", "equals")
_OPERATORS = ("-", "<", ">", "<=", ">=", "==", "!=", "===", "!==")
# A schedule, a query and a field take each time for what it says.
_TAKES_REAL_TIMES = re.compile(r"duration|add\w*|set\w*|eventQueue\w*")


def only_set_against_each_other(shifted: list[Node]) -> list[Node]:
    """Of the `new GlideDateTime(local text)` of a script, those whose every use is together with another."""
    held = {made.id: (scope_of(made), name) for made in shifted if (name := _variable_of(made))}
    found = []
    for made in shifted:
        scope, name = held.get(made.id, (scope_of(made), ""))
        peers = {other for where, other in held.values() if where == scope and other != name}
        uses = [each for each in mentions(scope, name) if not _is_declared(each)] if name else [made]
        if uses and all(_is_paired(each, peers, [each for each in shifted if each != made]) for each in uses):
            found.append(made)
    return found


def _variable_of(value: Node) -> str:
    name = value.parent.children[0] if value.parent else value
    return source_of(name) if name.type == "identifier" and assigned_value(name) == value else ""


def _is_declared(name: Node) -> bool:
    holder = name.parent
    return bool(
        holder and holder.type in ("variable_declarator", "assignment_expression") and holder.children[0] == name
    )


def _is_paired(use: Node, peers: set[str], inline: list[Node]) -> bool:
    while (call := _called_on(use)) and method_of(call) in _PARTS:
        use = call
    wholes = map(_whole, _partners(use))
    return any(source_of(each) in peers or each in inline for each in wholes)


def _called_on(value: Node) -> Node | None:
    call = value.parent.parent if value.parent else None
    return call if call and method_of(call) and receiver_of(call) == value else None


def _whole(value: Node) -> Node:
    return _whole(receiver_of(value)) if method_of(value) in _PARTS else value


def _partners(use: Node) -> list[Node]:
    """What the value is compared with, subtracted from, or handed on with to work something out."""
    if call := _called_on(use):
        return children(call.child_by_field_name("arguments")) if method_of(call) in _RELATIONS else []
    holder = use.parent
    if holder and holder.type == "binary_expression":
        return children(holder) if source_of(holder.child_by_field_name("operator")) in _OPERATORS else []
    if not holder or holder.type != "arguments" or not (call := holder.parent):
        return []
    if method_of(call) in _RELATIONS:
        return [receiver_of(call)]
    is_for_effect = call.parent and call.parent.type == "expression_statement"
    return [] if is_for_effect or _TAKES_REAL_TIMES.fullmatch(method_of(call)) else children(holder)
