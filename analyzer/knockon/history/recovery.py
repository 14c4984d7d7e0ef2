"""Recovers the action of a transaction whose log does not give it."""

from collections.abc import Sequence
from dataclasses import replace

from knockon.graph.dependencies import Graph
from knockon.history.touches import Touch, by_field, chained
from knockon.ir.actions import Action, State
from knockon.ir.outcomes import Outcome
from knockon.ir.program import Program
from knockon.ir.rules import Operation
from knockon.ir.schema import SYSTEM_COLUMNS
from knockon.readers.audit_transactions import BACKGROUND_USERS
from knockon.simulator.engine import Simulator

# How many of a transaction's records are tried as the one that the user saved.
_MOST_ROOTS = 12


def likely_roots(touches: Sequence[Touch]) -> list[Touch]:
    """The records, by how likely it is that the user saved them, as far as the rows alone tell."""
    keys = {touch.key for touch in touches}

    def doubt(touch: Touch) -> tuple[bool, bool]:
        made_for_another = touch.operation is Operation.INSERT and bool(keys & {*touch.new.values()} - {touch.key})
        return touch.user in BACKGROUND_USERS, made_for_another

    return sorted(touches, key=doubt)


def plain_action(touch: Touch) -> Action:
    """The action that asks for every change of the record."""
    fields = {name: value for name, value in touch.new.items() if name not in SYSTEM_COLUMNS}
    return Action(touch.operation, touch.table, touch.key, {} if touch.operation is Operation.DELETE else fields)


class Recovery:
    """Looks for the smallest action whose simulated cascade gives the most of a transaction's changes."""

    def __init__(self, program: Program) -> None:
        self._simulator = Simulator(program)
        self._program, self._graph = program, Graph(program)

    def action(self, touches: Sequence[Touch], state: State) -> Action | None:
        roots = likely_roots(touches)
        if not roots or not self._program.rules:
            return plain_action(roots[0]) if roots else None
        people = [root for root in roots if root.user not in BACKGROUND_USERS] or roots
        attempts = [self._smallest(root, touches, state) for root in people[:_MOST_ROOTS]]
        return max(attempts, key=lambda each: (self._reach(each[1], touches, state), each[0]))[1]

    def _reach(self, action: Action, touches: Sequence[Touch], state: State) -> int:
        """How many records the action's cascade could save, since the state may lack what leads it to them."""
        outcome = self._simulator.step(state, action)[0]
        cascade = self._graph.cascade(self._program.by_id[each.rule.sys_id] for each in outcome.fired)
        saves = {(save.operation, save.table) for rule in cascade for save in self._graph.accesses(rule).saves}
        changed = {change.sys_id for change in outcome.changes}
        overlap = self._program.schema.overlap
        return sum(
            touch.key in changed
            or any(kind is touch.operation and overlap(table, touch.table) for kind, table in saves)
            for touch in touches
        )

    def _smallest(self, root: Touch, touches: Sequence[Touch], state: State) -> tuple[int, Action]:
        def fit(action: Action) -> int:
            return _agreement(self._simulator.step(state, action)[0], touches)

        best = plain_action(root)
        best_fit = fit(best)
        firsts = {name: chained(rows)[0].new for name, rows in by_field(root.rows).items()}
        # A field can often be dropped only once another has been, so the fields are gone through twice.
        for name in [*(best.fields or {})] * 2:
            fields = dict(best.fields or {})
            if name not in fields:
                continue
            without = {other: value for other, value in fields.items() if other != name}
            trials = [{**fields, name: firsts[name]}] if firsts[name] != fields[name] else []
            if without or root.operation is Operation.INSERT:
                trials.append(without)
            for trial in (replace(best, fields=each) for each in trials):
                if (trial_fit := fit(trial)) >= best_fit:
                    best, best_fit = trial, trial_fit
        return best_fit, best


def _agreement(outcome: Outcome, touches: Sequence[Touch]) -> int:
    """Two for each recorded change that the outcome has, one if only its value differs, less one for each other."""
    recorded = {(touch.table, row.field, row.new) for touch in touches for row in touch.rows}
    fields = {(table, name) for table, name, _ in recorded}
    predicted = {(change.table, change.field, change.new) for change in outcome.changes}
    predicted_fields = {(table, name) for table, name, _ in predicted}
    return len(recorded & predicted) + len(fields & predicted_fields) - len(predicted_fields - fields)
