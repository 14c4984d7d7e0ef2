"""Writes the statements of the lowered code, names its variables, and keeps it within a budget."""

from collections.abc import Sequence

from knockon.frontend.scripts.machine.drafts import Draft, Fork
from knockon.frontend.scripts.machine.frames import CallStack
from knockon.frontend.scripts.machine.scalars import NUMBER, Temp, is_index, kinds_of
from knockon.ir.expressions import Expr
from knockon.ir.source import Script
from knockon.ir.statements import Assign, Statement

# Budgets for one script, in statements, branches and variables. Past the first, calls and loops are not written out.
_WORK_WITH_INLINING = 6_000
_WORK_AT_ALL = 10_000
# Both grow with the rule's own script, so that length alone is no gap.
_WORK_A_LINE = 6


class TooLarge(Exception):
    """Lowering this script would take too long."""


class Emitter:
    def __init__(self, stack: CallStack) -> None:
        self._stack = stack
        self.out: Draft = []
        self.names_made = 0
        self.work = 0
        self.work_with_inlining = _WORK_WITH_INLINING

    def emit(self, statement: Statement | Fork) -> None:
        self.out.append(statement)

    @property
    def over_budget(self) -> bool:
        return self.work > self.work_with_inlining

    def spend(self, work: int = 1) -> None:
        self.work += work
        if self.work > _WORK_AT_ALL:
            raise TooLarge

    def allow_for(self, script: Script) -> None:
        self.work -= _WORK_A_LINE * script.text.count("\n")

    def fresh(self, hint: str) -> str:
        self.spend()
        self.names_made += 1
        return f"{hint if hint.isidentifier() else 't'}#{self.names_made}"

    def capture(self, value: Expr, hint: str = "t", kinds: int = 0) -> Temp:
        """Evaluates an expression now. `kinds` says what it can be, where that does not follow from it."""
        kinds = kinds or kinds_of(value)
        variable = Temp(self.fresh(hint), kinds, value, is_index=kinds == NUMBER and is_index(value))
        self.out.append(Assign(variable.name, value, self._stack.span))
        return variable

    def assign_all(self, out: Draft, assignments: Sequence[tuple[str, Expr]]) -> None:
        for name, value in assignments:
            out.append(Assign(name, value, self._stack.span))

    def leave_room(self) -> Draft:
        room: Draft = []
        self.out.append(room)
        return room
