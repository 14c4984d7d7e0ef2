"""One value for a slot that holds different values on the paths that meet at a join or at a loop's head."""

from collections.abc import Callable, Iterable

from knockon.frontend.scripts.scalars import Temp, apply, choose, kinds_of
from knockon.frontend.scripts.values import Choice, Thing, Value, leaves
from knockon.ir.expressions import Const, Expr, Op, Var


class Join:
    """Scalars share one variable. Things stay apart, and a selector says which of them it is."""

    def __init__(self, name: str, values: Iterable[Value]) -> None:
        self._name = name
        self.selector = Var(f"{name}.which")
        self.things: list[Thing] = []
        self._kinds = 0
        # The one constant that all the scalars are, if there is one.
        self._constant: Const | None = None
        for value in values:
            self.absorb(value)

    def absorb(self, value: Value) -> bool:
        """Makes room for the value, and says whether there was none."""
        before = len(self.things), self._kinds, self._constant
        for leaf in leaves(value):
            if not isinstance(leaf, Thing):
                same = not self._kinds or leaf == self._constant
                self._constant = leaf if same and isinstance(leaf, Const) else None
                self._kinds |= kinds_of(leaf)
            elif leaf not in self.things:
                self.things.append(leaf)
        return before != (len(self.things), self._kinds, self._constant)

    def value(self) -> Value:
        options: list[Value] = [*self.things]
        if self._kinds:
            options.append(self._constant or Temp(self._name, self._kinds))
        result = options.pop()
        while options:
            result = Choice(selects(self.selector, len(options) - 1), options.pop(), result)
        return result

    def assignments(self, value: Value) -> list[tuple[str, Expr]]:
        """What a path on which the slot holds `value` must assign."""
        if not self.things and not isinstance(value, Thing):
            return [] if self._constant else [(self._name, value)]
        found: list[tuple[str, Expr | None]] = []
        if len(self.things) + bool(self._kinds) > 1:
            found.append((self.selector.name, _project(value, self._index)))
        if self._kinds and not self._constant:
            found.append((self._name, _project(value, lambda leaf: None if isinstance(leaf, Thing) else leaf)))
        return [(name, assigned) for name, assigned in found if assigned]

    def _index(self, leaf: Value) -> Expr:
        return Const(self.things.index(leaf) if isinstance(leaf, Thing) else len(self.things))


def selects(selector: Var, index: int) -> Expr:
    return apply(Op.IDENTICAL, selector, Const(index))


def _project(value: Value, of_leaf: Callable[[Value], Expr | None]) -> Expr | None:
    if not isinstance(value, Choice):
        return of_leaf(value)
    then, otherwise = _project(value.then, of_leaf), _project(value.otherwise, of_leaf)
    return choose(value.test, then, otherwise) if then and otherwise else then or otherwise
