"""Branches that lowering makes for a variable which holds one of several records.

Each use of such a variable becomes a branch with an arm for each record. Every use takes the same arm, so a path that
takes one record's arm here and another's there does not exist.
"""

from typing import NamedTuple

from knockon.ir import statements as st
from knockon.ir.expressions import SELECTOR_SUFFIX, Apply, Op, Var, subexpressions


class Arms(NamedTuple):
    """The records that are out of use in each arm, since the variable holds another."""

    idle_in_then: set[str]
    idle_in_otherwise: set[str]


def is_dispatch(branch: st.If) -> bool:
    match branch.test:
        case Apply(Op.IDENTICAL, (Var(name), _)):
            return name.endswith(SELECTOR_SUFFIX)
    return False


def dispatches(body: st.Body) -> dict[int, Arms]:
    """By the id of each branch. A record that the script goes on to use by a name of its own is never idle."""
    statements = list(st.flatten(body))
    branches = [(at, each) for at, each in enumerate(statements) if isinstance(each, st.If) and is_dispatch(each)]
    inside = {id(each) for _, branch in branches for each in st.flatten((branch,))}
    last_named = {name: at for at, each in enumerate(statements) if id(each) not in inside for name in _acted_on(each)}
    found = {}
    for at, branch in branches:
        then, otherwise = _used_in(branch.then), _used_in(branch.otherwise)
        unnamed = {name for name in then ^ otherwise if last_named.get(name, 0) <= at}
        found[id(branch)] = Arms(otherwise & unnamed, then & unnamed)
    return found


def _acted_on(statement: st.Statement) -> tuple[str, ...]:
    if isinstance(statement, st.Opaque):
        return statement.records
    return (record,) if (record := getattr(statement, "record", "")) else ()


def _used_in(arm: st.Body) -> set[str]:
    used: set[str] = set()
    for statement in st.flatten(arm):
        parts = (part for each in st.expressions_of(statement) for part in subexpressions(each))
        used.update(_acted_on(statement), (getattr(part, "record", "") for part in parts))
    return used - {""}
