"""Asks Z3 whether a goal can hold, and for the plainest values that make it hold."""

from collections.abc import Collection
from dataclasses import dataclass, field

from knockon.solver import lemmas
from knockon.solver.axioms import Axioms, Grounding, Weight
from knockon.solver.model import Model, wanted_values
from knockon.solver.smt import Z3
from knockon.solver.terms import FALSE, TRUE, Term, and_, const, reachable

# How often a wrong guess about a text function is corrected before the answer is taken as it is.
REFINEMENTS = 4


@dataclass(frozen=True, slots=True)
class Solution:
    # None when Z3 spent its budget.
    possible: bool | None
    model: Model | None = None
    # By root table, the terms that name rows.
    rows: dict[str, dict[Term, int]] = field(default_factory=dict)
    # Every term that the answer depends on.
    cone: Collection[Term] = ()


def solve(
    z3: Z3, axioms: Axioms, goal: Term, *, with_model: bool, ids: Collection[Term] = (), refinements: int = REFINEMENTS
) -> Solution:
    if goal is FALSE:
        return Solution(False)
    grounding = Grounding(axioms, goal)
    constraints = [*grounding.constraints, *lemmas.lemmas(grounding.cone)]
    weighted = [*grounding.wishes, *((Weight.PLAIN_TEXT, wish) for wish in lemmas.plain_text(grounding.cone))]
    ranked = dict.fromkeys(wish for _, wish in sorted(weighted, key=lambda pair: -pair[0]))
    wishes = [wish for wish in ranked if wish not in (TRUE, FALSE)] if with_model else []
    ids = [*ids, *(row for rows in grounding.rows.values() for row in rows)] if with_model else ()
    for attempt in range(refinements + 1):
        if and_(*constraints) is FALSE:
            return Solution(False)
        seen: set[Term] = set()
        cone = reachable([*constraints, *wishes], seen)
        z3.pose(constraints, wishes, cone)
        possible = _check_with_wishes(z3, wishes)
        if not possible or not with_model:
            return Solution(possible, rows=grounding.rows, cone=seen)
        model = Model(z3.values(wanted_values(cone)), ids)
        if attempt == refinements or not model.mistakes or all(map(model.holds, grounding.constraints)):
            break
        for symbol, args in model.mistakes:
            sorts = next(term for term in cone if term.data is symbol).args
            constraints.append(
                lemmas.fact(symbol, *(const(arg, like.sort) for arg, like in zip(args, sorts, strict=True)))
            )
    return Solution(True, model, grounding.rows, seen)


def _check_with_wishes(z3: Z3, wishes: list[Term]) -> bool | None:
    """Grants as many wishes as it can, the first ones first. A wish never changes the answer."""
    if not (possible := z3.check()) or not wishes:
        return possible
    granted = list(wishes)
    while (possible := z3.check(granted)) is False:
        granted.remove(z3.clashing(granted)[-1])
    return possible or z3.check()
