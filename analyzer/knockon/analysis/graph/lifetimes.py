"""How long each variable matters. Inlining leaves thousands that are used once, and carrying them is quadratic."""

from collections import Counter

from knockon.ir import statements as st
from knockon.ir.expressions import Var, subexpressions


class Lifetimes:
    """Positions count statements in source order."""

    def __init__(self, body: st.Body) -> None:
        self._position = 0
        # By identity: the last position inside each statement.
        self._ends: dict[int, int] = {}
        self._assignments = Counter[str]()
        self._loops_at_assignment: dict[str, tuple[int, ...]] = {}
        self._reads: list[tuple[str, int, tuple[int, ...], bool]] = []
        self._walk(body, ())
        self._last_reads: dict[str, int] = {}
        for name, position, loops, is_fresh in self._reads:
            carried = loops and not (is_fresh and self._assignments[name] == 1)
            self._last_reads[name] = max(self._last_reads.get(name, 0), self._ends[loops[0]] if carried else position)

    def outlives(self, name: str, statement: st.Statement) -> bool:
        """Whether the variable may be read once the statement is over."""
        return self._last_reads.get(name, 0) > self._ends[id(statement)]

    def _walk(self, body: st.Body, loops: tuple[int, ...]) -> None:
        for statement in body:
            self._position += 1
            for part in (part for whole in st.expressions_of(statement) for part in subexpressions(whole)):
                if isinstance(part, Var):
                    is_fresh = self._loops_at_assignment.get(part.name) == loops
                    self._reads.append((part.name, self._position, loops, is_fresh))
            match statement:
                case st.Assign(name) | st.NextRow(result=name) | st.Get(result=name) | st.Save(result=name):
                    self._assignments[name] += 1
                    self._loops_at_assignment[name] = loops
                case st.If(_, then, otherwise):
                    self._walk(then + otherwise, loops)
                case st.Block(_, inner):
                    self._walk(inner, loops)
                case st.Loop(_, inner):
                    self._walk(inner, (*loops, id(statement)))
                    # One position more stands for going round again.
                    self._position += 1
            self._ends.setdefault(id(statement), self._position)
