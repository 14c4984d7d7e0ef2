"""An amount times a number of copies, said without a product of two unknowns, on which Z3 soon gives up."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from knockon.solver.logic.terms import ZERO, Op, Sort, Term, add, at_most, eq, free, implies, ite, less, multiply

_MOST_MARKS = 8


class Scaling:
    """Each product is open, but for its order among the others and among the multiples of the copies."""

    def __init__(self, copies: Term) -> None:
        self._copies = copies
        self._scaled: dict[Term, Term] = {}
        self._open: dict[Term, Term] = {}

    def of(self, amount: Term) -> Term:
        if amount not in self._scaled:
            self._scaled[amount] = self._multiplied_out(amount)
        return self._scaled[amount]

    def _multiplied_out(self, amount: Term) -> Term:
        match amount.op, amount.args:
            case Op.CONST, _:
                return ZERO if amount.data == 0 else multiply(self._copies, amount)
            case Op.REAL, (whole,):
                return self.of(whole)
            case Op.ITE, (test, then, otherwise):
                return ite(test, self.of(then), self.of(otherwise))
            case Op.ADD, (first, second):
                return add(self.of(first), self.of(second))
            case Op.MULTIPLY, (first, second) if Op.CONST in (first.op, second.op):
                return multiply(first, self.of(second)) if first.op is Op.CONST else multiply(self.of(first), second)
        self._open[amount] = free(("scaled", self._copies, amount), Sort.REAL)
        return self._open[amount]

    def facts(self, constants: Sequence[Term]) -> Iterator[Term]:
        """`constants` are the numbers that a question mentions."""
        marks = [(mark, self.of(mark)) for mark in dict.fromkeys((ZERO, *constants[:_MOST_MARKS]))]
        products = list(self._open.items())
        pairs = [pair for product in products for mark in marks for pair in ((product, mark), (mark, product))]
        for (first, first_scaled), (second, second_scaled) in (*pairs, *permutations(products, 2)):
            in_order = eq(at_most(first, second), at_most(first_scaled, second_scaled))
            yield implies(less(ZERO, self._copies), in_order)
        yield from (implies(eq(self._copies, ZERO), eq(product, ZERO)) for _, product in products)
