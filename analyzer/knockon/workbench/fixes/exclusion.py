"""Says that a rule does not fire: as a filter where the operators allow it, and as a script."""

import json
from collections.abc import Sequence
from itertools import product

from knockon.ir.queries import CHANGE_OPERATORS, Operator, Term
from knockon.ir.rules import Rule
from knockon.workbench.steps import Clause

_PAIRS = (
    (Operator.EQUALS, Operator.NOT_EQUALS),
    (Operator.GREATER, Operator.AT_MOST),
    (Operator.LESS, Operator.AT_LEAST),
    (Operator.IN, Operator.NOT_IN),
    (Operator.LIKE, Operator.NOT_LIKE),
    (Operator.IS_EMPTY, Operator.IS_NOT_EMPTY),
)
_OPPOSITES = {**dict(_PAIRS), **{other: one for one, other in _PAIRS}}
_NEGATIVE = (Operator.NOT_EQUALS, Operator.NOT_IN, Operator.NOT_LIKE)
_TRUTHS = {"true": "false", "false": "true"}
_MOST_CLAUSES = 4


def filter_without(own: str, rule: Rule, other: Rule) -> str | None:
    """The rule's filter, whose text is `own`, less the records on which the other fires."""
    alternatives = _beyond(rule, other)
    if other.condition or other.roles or not rule.trigger.operations <= other.trigger.operations or not alternatives:
        return None
    clauses = []
    for alternative in alternatives:
        # Not all of its clauses hold: for each way to pick a term from every one, a picked term fails.
        for picked in product(*alternative):
            if not picked or not all(opposites := list(map(_opposite, picked))):
                return None
            clauses.append("^OR".join(dict.fromkeys(term for terms in opposites for term in terms)))
    if len(clauses) > _MOST_CLAUSES:
        return None
    parts = (part.removesuffix("^EQ") for part in own.strip().removesuffix("EQ").removesuffix("^").split("^NQ"))
    return "^NQ".join("^".join(filter(None, (part, *clauses))) for part in parts) + "^EQ"


def script_test(rule: Rule, other: Rule) -> str | None:
    """True when the other rule fires too. None if it always does, or if that cannot be written."""
    if other.roles or any(term.operator in (Operator.UNKNOWN, Operator.RELATED) for term in other.filter.terms()):
        return None
    tests, alternatives = list[str](), _beyond(rule, other)
    if not rule.trigger.operations <= other.trigger.operations:
        shared = [each for each in rule.trigger.listed_operations if each in other.trigger.operations]
        tests.append(_any([f"current.operation() == '{each}'" for each in shared]))
    if alternatives and all(alternatives):
        tests.append(_any([" && ".join(map(_clause_test, each)) for each in alternatives]))
    if other.condition:
        text = other.condition.text.strip().removesuffix(";")
        tests.append(f"({text})" if tests else text)
    return " && ".join(tests) or None


def _beyond(rule: Rule, other: Rule) -> list[list[Clause]]:
    """The other rule's filter, less the clauses that the rule's own already demands."""
    own = rule.filter.alternatives
    return [
        [clause for clause in clauses if not (own and all(clause in each for each in own))]
        for clauses in other.filter.alternatives
    ]


def _spelled(term: Term[str]) -> str:
    return ".".join(term.path) + term.operator + term.value.replace("^", "^^")


def _opposite(term: Term[str]) -> list[str]:
    """Terms of which one holds just when this one does not. An empty field fails a comparison and its opposite."""
    if term.operator not in _OPPOSITES or not term.path:
        return []
    if term.operator is Operator.EQUALS and term.value in _TRUTHS:
        return [_spelled(Term(term.path, term.operator, _TRUTHS[term.value]))]
    opposite = _spelled(Term(term.path, _OPPOSITES[term.operator], term.value))
    is_whole = not term.value or term.operator in _NEGATIVE
    return [opposite] if is_whole else [opposite, _spelled(Term(term.path, Operator.IS_EMPTY, ""))]


def _any(tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"


def _clause_test(clause: Clause) -> str:
    methods = {Operator.CHANGES: "changes", Operator.CHANGES_TO: "changesTo", Operator.CHANGES_FROM: "changesFrom"}
    tests = [
        f"current.{'.'.join(term.path)}.{methods[term.operator]}({_argument(term)})"
        for term in clause
        if term.operator in CHANGE_OPERATORS
    ]
    if plain := "^OR".join(_spelled(term) for term in clause if term.operator not in CHANGE_OPERATORS):
        tests.append(f"GlideFilter.checkRecord(current, {json.dumps(plain)})")
    return _any(tests)


def _argument(term: Term[str]) -> str:
    return "" if term.operator is Operator.CHANGES else term.value if term.value in _TRUTHS else json.dumps(term.value)
