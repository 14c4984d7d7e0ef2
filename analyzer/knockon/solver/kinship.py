"""Which constants a question can force each of its texts to be. Lemmas about any other would be wasted."""

from collections.abc import Collection, Iterable, Sequence

from knockon.solver.terms import EMPTY, Op, Sort, Symbol, Term


class Kinship:
    """Texts are kin when they are compared or chosen between, made from each other, or values of one open function."""

    def __init__(self, cone: Sequence[Term]) -> None:
        self._elders: dict[Term | Symbol, Term | Symbol] = {}
        met: list[tuple[Term | Symbol, Term]] = []
        for term in cone:
            if term.sort is Sort.TEXT and term.args:
                texts = term.args[1:] if term.op is Op.ITE else term.args if term.data.meaning else ()
                met += self._unite(term if texts else term.data, (term, *texts))
            elif term.op is Op.EQ and term.args[0].sort is Sort.TEXT:
                met += self._unite(term.args[0], term.args[1:])
        self._constants: dict[Term | Symbol, dict[Term, None]] = {}
        for member, constant in met:
            self._constants.setdefault(self._eldest(member), {EMPTY: None})[constant] = None

    def constants(self, text: Term) -> Collection[Term]:
        return (EMPTY, text) if text.op is Op.CONST else self._constants.get(self._eldest(text), (EMPTY,))

    def are_kin(self, first: Term, second: Term) -> bool:
        return self._eldest(first) is self._eldest(second)

    def _unite(self, member: Term | Symbol, others: Iterable[Term]) -> list[tuple[Term | Symbol, Term]]:
        """Gives the constants among them, which unite nothing: two fields are not kin for both being empty."""
        constants = []
        for other in others:
            if other.op is not Op.CONST:
                self._elders[self._eldest(other)] = self._eldest(member)
            elif other.sort is Sort.TEXT:
                constants.append((member, other))
        return constants

    def _eldest(self, member: Term | Symbol) -> Term | Symbol:
        elders = self._elders
        while (elder := elders.get(member, member)) is not member:
            elders[member] = member = elders.get(elder, elder)
        return member
