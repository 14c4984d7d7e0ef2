"""Lists of field values, such as Set Values, as assignments."""

import re
from collections.abc import Callable

from knockon.frontend.automation.javascript import assign, element, gap, inline, quote
from knockon.frontend.encoded_query import parse_template
from knockon.ir.queries import SCRIPT_PREFIX, Operator, Term
from knockon.servicenow.values import DYNAMIC_ME


def interpolate(text: str, placeholder: re.Pattern[str], resolve: Callable[[str], str]) -> str:
    """An expression for a text with placeholders. The pattern's one group is what `resolve` is given."""
    pieces = placeholder.split(text)
    if len(pieces) == 3 and not (pieces[0] + pieces[2]).strip():
        return resolve(pieces[1])
    parts = [resolve(piece) if index % 2 else quote(piece) for index, piece in enumerate(pieces) if piece or not index]
    return parts[0] if len(parts) == 1 else f"({' + '.join(parts)})"


def assignments(record: str, template: str, value_of: Callable[[str, str], str]) -> list[str]:
    """`value_of(field, text)` gives the expression for a plain value."""
    return [_assignment(record, term, value_of) for term in parse_template(template.strip())]


def _assignment(record: str, term: Term[str], value_of: Callable[[str, str], str]) -> str:
    name = ".".join(term.path)
    if term.operator is Operator.EQUALS and term.value.startswith(SCRIPT_PREFIX):
        return assign(record, name, inline(term.value.removeprefix(SCRIPT_PREFIX)))
    if term.operator is Operator.EQUALS:
        return assign(record, name, value_of(name, term.value))
    if term.operator is Operator.SAME_AS:
        return assign(record, name, element(record, *term.value.split(".")))
    if term.operator is Operator.DYNAMIC:
        value = "gs.getUserID()" if term.value == DYNAMIC_ME else gap(f"sets {name} to a dynamic value")
        return assign(record, name, value)
    return gap(f"has a field value that cannot be read: {term.value[:60]!r}") + ";"
