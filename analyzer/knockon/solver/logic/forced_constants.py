"""Which constants a question can force each of its texts to be. Lemmas about any other would be wasted."""

from collections.abc import Collection, Iterable, Sequence

from knockon.solver.logic.terms import EMPTY, FALSE, Op, Sort, Symbol, Term
from knockon.solver.logic.text import JOIN, is_empty


class LinkedTexts:
    """Texts that are compared or chosen between, made from each other, or values of one open function."""

    def __init__(self, cone: Sequence[Term]) -> None:
        self._parents: dict[Term | Symbol, Term | Symbol] = {}
        met: list[tuple[Term | Symbol, Term]] = []
        for term in cone:
            if term.sort is Sort.TEXT and term.args:
                is_open = term.op is Op.APPLY and not term.data.meaning
                met += self._unite(term.data, (term,)) if is_open else self._unite(term, _may_equal(term))
            elif term.op is Op.EQ and term.args[0].sort is Sort.TEXT:
                met += self._unite(term.args[0], term.args[1:])
        self._constants: dict[Term | Symbol, dict[Term, None]] = {}
        for member, constant in met:
            self._constants.setdefault(self._leader(member), {EMPTY: None})[constant] = None

    def constants(self, text: Term) -> Collection[Term]:
        return (EMPTY, text) if text.op is Op.CONST else self._constants.get(self._leader(text), (EMPTY,))

    def are_linked(self, first: Term, second: Term) -> bool:
        return self._leader(first) is self._leader(second)

    def _unite(self, member: Term | Symbol, others: Iterable[Term]) -> list[tuple[Term | Symbol, Term]]:
        """Gives the constants among them, which unite nothing: two fields are not linked for both being empty."""
        constants = []
        for other in others:
            if other.op is not Op.CONST:
                self._parents[self._leader(other)] = self._leader(member)
            else:
                constants.append((member, other))
        return constants

    def _leader(self, member: Term | Symbol) -> Term | Symbol:
        parents = self._parents
        while (parent := parents.get(member, member)) is not member:
            parents[member] = member = parents.get(parent, parent)
        return member


def _may_equal(made: Term) -> Sequence[Term]:
    """Those of its operands that a choice, or the result of a known function, can be."""
    if made.data is JOIN:
        return [piece for piece, rest in (made.args, made.args[::-1]) if is_empty(rest) is not FALSE]
    return [operand for operand in made.args if operand.sort is Sort.TEXT]
