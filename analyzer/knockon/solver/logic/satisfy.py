"""Asks Z3 whether a goal can hold, and for the plainest values that make it hold."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

from knockon.solver.logic import lemmas
from knockon.solver.logic.axioms import BARE, Axioms, Detail, Grounding, Weight
from knockon.solver.logic.model import Model, wanted_values
from knockon.solver.logic.smt import Z3
from knockon.solver.logic.terms import FALSE, Term, const, decided, not_

# How often a wrong guess about a text function is corrected before the answer is taken as it is.
REFINEMENTS = 4
_LARGE = 1_000
_MANY_WATCHED = 16
_MENDED_UP_TO = 8_000


@dataclass(frozen=True, slots=True)
class Solution:
    # None when Z3 spent its budget.
    possible: bool | None
    model: Model | None = None
    # By root table, the terms that name rows.
    rows: dict[str, dict[Term, int]] = field(default_factory=dict)
    # What is said of every row was not said of some of them.
    is_partial: bool = False
    # How many terms Z3 was given, each time that it was asked.
    sizes: tuple[int, ...] = ()
    # Those of the watched conditions that hold in the answer.
    seen: frozenset[Term] = frozenset()


def solve(
    z3: Z3,
    axioms: Axioms,
    goal: Term,
    detail: Detail,
    *,
    with_model: bool,
    avoiding: Collection[Term] = (),
    watched: Sequence[Term] = (),
    ids: Collection[Term] = (),
    refinements: int = REFINEMENTS,
) -> Solution:
    if goal is FALSE:
        return Solution(False)
    grounding, mendings = Grounding(axioms, goal, detail, with_model), detail.mendings
    # What makes a large goal impossible seldom has to do with which rows its queries find.
    if detail.generations != BARE and not mendings and len(grounding.cone) > 3 * _LARGE:
        bare = solve(z3, axioms, goal, replace(detail, generations=BARE), with_model=False)
        if bare.possible is False:
            return bare
    for unwanted in avoiding:
        grounding.prefer(Weight.NO_STRAY_INSERT, not_(unwanted))
    # The caller waits for the first. Where they exclude each other, Z3 might otherwise offer all the rest in turn.
    if len(watched) > _MANY_WATCHED:
        grounding.preferences.append((Weight.UNTOUCHED, watched[0]))
    z3.begin()
    posed: set[Term] = set()
    cone: dict[Term, None] = {}
    preferences: dict[Term, Weight] = {}
    refused: set[Term] = set()
    sizes: tuple[int, ...] = ()
    constraints = _constraints(grounding)
    while True:
        if FALSE in constraints:
            return Solution(False)
        further = {
            preference: weight
            for preference, weight in _preferences(grounding, goal).items()
            if preference not in preferences
        }
        cone |= dict.fromkeys(z3.add([each for each in constraints if each not in posed], list(further), watched))
        posed.update(constraints)
        preferences |= further
        sizes += (len(cone),)
        possible = _check_with_preferences(z3, preferences, refused, len(cone) > _LARGE)
        if not possible or not with_model:
            seen = frozenset(term for term, holds in z3.values(watched if possible else ()).items() if holds)
            return Solution(possible, is_partial=grounding.is_partial, sizes=sizes, seen=seen)
        rows = (row for rows in grounding.rows.values() for row in rows)
        model = Model(z3.values(wanted_values(cone)), [*ids, *rows])
        if refinements and model.mistakes and not all(map(model.holds, grounding.constraints)):
            refinements -= 1
            constraints = list(_corrections(model, cone))
        elif mendings and sum(sizes) < _MENDED_UP_TO and grounding.is_partial and grounding.mend(model.value):
            mendings -= 1
            constraints = _constraints(grounding)
        else:
            return Solution(True, model, grounding.rows, grounding.is_partial, sizes)


def _constraints(grounding: Grounding) -> list[Term]:
    return [*grounding.constraints, *lemmas.lemmas(grounding.cone)]


def _preferences(grounding: Grounding, goal: Term) -> dict[Term, Weight]:
    """Those that the goal leaves open."""
    plain = lemmas.plain_text(grounding.cone) if grounding.with_preferences else ()
    weighted = [*grounding.preferences, *((Weight.PLAIN_TEXT, preference) for preference in plain)]
    return {
        preference: weight
        for weight, preference in weighted
        if preference is not FALSE and decided(preference, goal) is None
    }


def _corrections(model: Model, cone: Collection[Term]) -> Iterator[Term]:
    for symbol, args in model.mistakes:
        sorts = next(term for term in cone if term.data is symbol).args
        yield lemmas.fact(symbol, *(const(arg, like.sort) for arg, like in zip(args, sorts, strict=True)))


def _check_with_preferences(z3: Z3, weights: dict[Term, Weight], refused: set[Term], is_large: bool) -> bool | None:
    """Grants as many as it can, the heaviest first, and adds the rest to `refused`. None changes the answer."""
    if not (granted := sorted(filterfalse(refused.__contains__, weights), key=weights.__getitem__, reverse=True)):
        return z3.check()
    # Preferences leave Z3 so little to choose that an answer is far quicker with them than without.
    if z3.check(briefly=True) is False:
        return False
    while granted and not (possible := z3.check(granted, briefly=True)):
        if not (culprits := granted if possible is None else z3.clashing(granted)):
            return False
        # Where checks are dear, or one was given up, preferences go by the handful.
        lightest = [preference for preference in culprits if weights[preference] == weights[culprits[-1]]]
        refused.update(lightest if is_large or possible is None else lightest[-1:])
        granted = [preference for preference in granted if preference not in refused]
    return bool(granted) or z3.check()
