"""Asks Z3 whether a goal can hold, and for the plainest values that make it hold."""

from collections.abc import Collection
from dataclasses import dataclass, field

from knockon.solver import lemmas
from knockon.solver.axioms import BARE, GENERATIONS, Axioms, Grounding, Weight
from knockon.solver.model import Model, wanted_values
from knockon.solver.smt import Z3
from knockon.solver.terms import FALSE, TRUE, Term, const, reachable

# How often a wrong guess about a text function is corrected before the answer is taken as it is.
REFINEMENTS = 4
_LARGE = 1_000


@dataclass(frozen=True, slots=True)
class Solution:
    # None when Z3 spent its budget.
    possible: bool | None
    model: Model | None = None
    # By root table, the terms that name rows.
    rows: dict[str, dict[Term, int]] = field(default_factory=dict)
    # What is said of every row was not said of some of them.
    is_partial: bool = False
    size: int = 0


def solve(
    z3: Z3,
    axioms: Axioms,
    goal: Term,
    *,
    with_model: bool,
    ids: Collection[Term] = (),
    refinements: int = REFINEMENTS,
    generations: int = GENERATIONS,
) -> Solution:
    if goal is FALSE:
        return Solution(False)
    grounding = Grounding(axioms, goal, generations)
    # What makes a large goal impossible seldom has to do with which rows its queries find.
    is_large = generations != BARE and len(grounding.cone) > 3 * _LARGE
    if is_large and (bare := solve(z3, axioms, goal, with_model=False, generations=BARE)).possible is False:
        return bare
    constraints = [*grounding.constraints, *lemmas.lemmas(grounding.cone)]
    weighted = [*grounding.wishes, *((Weight.PLAIN_TEXT, wish) for wish in lemmas.plain_text(grounding.cone))]
    ranked = sorted(weighted, key=lambda pair: -pair[0]) if with_model else []
    weights = {wish: weight for weight, wish in ranked if wish not in (TRUE, FALSE)}
    wishes = list(weights)
    ids = [*ids, *(row for rows in grounding.rows.values() for row in rows)] if with_model else ()
    for attempt in range(refinements + 1):
        if FALSE in constraints:
            return Solution(False)
        cone = reachable([*constraints, *wishes], set())
        z3.pose(constraints, wishes, cone)
        possible = _check_with_wishes(z3, weights, len(cone) > _LARGE)
        if not possible or not with_model:
            return Solution(possible, is_partial=grounding.is_partial, size=len(cone))
        model = Model(z3.values(wanted_values(cone)), ids)
        if attempt == refinements or not model.mistakes or all(map(model.holds, grounding.constraints)):
            break
        for symbol, args in model.mistakes:
            sorts = next(term for term in cone if term.data is symbol).args
            constraints.append(
                lemmas.fact(symbol, *(const(arg, like.sort) for arg, like in zip(args, sorts, strict=True)))
            )
    return Solution(True, model, grounding.rows, grounding.is_partial, len(cone))


def _check_with_wishes(z3: Z3, weights: dict[Term, Weight], is_large: bool) -> bool | None:
    """Grants as many wishes as it can, the heaviest first. A wish never changes the answer."""
    granted = list(weights)
    if not (possible := z3.check()) or not granted:
        return possible
    while granted and not (possible := z3.check(granted)):
        # Where checks are dear, or one was given up, wishes go by the handful.
        culprits = granted if possible is None else z3.clashing(granted)
        lightest = [wish for wish in culprits if weights[wish] == weights[culprits[-1]]]
        dropped = set(lightest if is_large or possible is None else lightest[-1:])
        granted = [wish for wish in granted if wish not in dropped]
    return possible or z3.check()
