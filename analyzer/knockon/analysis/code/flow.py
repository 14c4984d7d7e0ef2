"""One pass over a script's paths, which gives every check the state of each record at each statement.

Branches are joined, loops run to a fixed point, and a branch that a constant or the rule's operations rule out is
not entered.
"""

from collections import defaultdict
from typing import Generic, NamedTuple, TypeVar

from knockon.analysis.code.records import UNTOUCHED, Fate, FlowState, Mark, RecordState, join
from knockon.analysis.code.values import Definitions
from knockon.ir import statements as st
from knockon.ir.expressions import CURRENT, PREVIOUS, About, Read, subexpressions
from knockon.ir.rules import Operation

Kind = TypeVar("Kind", bound=st.Statement, covariant=True)

BULK = (st.SaveKind.UPDATE_ALL, st.SaveKind.DELETE_ALL)
_ON_A_ROW = Mark.FETCHED | Mark.TESTED | Mark.INSPECTED | Mark.SAVED


class Visit(NamedTuple, Generic[Kind]):
    """A statement that can be reached, with the state just before it."""

    statement: Kind
    state: FlowState
    # The loops around it, outermost first.
    loops: tuple[st.Loop, ...]


class Flow:
    def __init__(self, definitions: Definitions) -> None:
        self.visits: list[Visit[st.Statement]] = []
        self._definitions = definitions
        self._fates: defaultdict[int, set[Fate]] = defaultdict(set)
        self._exits: dict[str, FlowState | None] = {}
        self._heads: dict[int, FlowState] = {}
        self._loops: tuple[st.Loop, ...] = ()

    def run(self, body: st.Body, operations: frozenset[Operation]) -> None:
        """Adds the visits of a script."""
        start = FlowState({CURRENT: UNTOUCHED, PREVIOUS: UNTOUCHED}, operations)
        end = self._body(body, start)
        # What an exception leaves unsaved is no slip of the script's.
        self._exits.clear()
        for record in end.records.values() if end else ():
            self._settle_writes(record, Fate.DROPPED)

    def fates(self, statement: st.Statement) -> set[Fate]:
        """What becomes of an assignment or a query condition, over all paths from it."""
        return self._fates[id(statement)]

    def outcomes(self, state: FlowState, branch: st.If) -> tuple[FlowState | None, FlowState | None]:
        """The state once the test has held, and once it has failed. None where it cannot."""
        if not state.operations or (CURRENT, False) not in self._definitions.tested[id(branch)]:
            truth = self._definitions.truth(branch.test)
            return None if truth is False else state, None if truth else state
        truths = {operation: self._definitions.truth(branch.test, operation) for operation in state.operations}

        def without(ruled_out: bool) -> FlowState | None:
            left = frozenset(operation for operation, truth in truths.items() if truth is not ruled_out)
            return FlowState(state.records, left) if left else None

        return without(False), without(True)

    def _body(self, body: st.Body, state: FlowState | None) -> FlowState | None:
        for statement in body:
            if state is None:
                break
            self.visits.append(Visit(statement, state, self._loops))
            self._note_reads(statement, state)
            state = self._statement(statement, state)
        return state

    def _statement(self, statement: st.Statement, state: FlowState) -> FlowState | None:
        match statement:
            case st.Assign() | st.Call() | st.QueueEvent():
                return state
            case st.If(_, then, otherwise):
                for name, by_field in self._definitions.tested[id(statement)]:
                    marks = Mark.TESTED | Mark.INSPECTED if by_field else Mark.TESTED
                    if name in state.records and not state.of(name).must(marks):
                        state = state.put(name, state.of(name).marked(marks))
                yes, no = self.outcomes(state, statement)
                return join(self._body(then, yes), self._body(otherwise, no))
            case st.Block(label, body):
                return join(self._body(body, state), self._exits.pop(label, None))
            case st.Loop():
                return self._loop(statement, state)
            case st.Leave(label):
                self._exits[label] = join(self._exits.get(label), state)
                return None
            case st.Opaque(records=names):
                for name in names:
                    state = state.put(name, self._escape(state.of(name)))
                return state
        return state.put(statement.record, self._apply(statement, state.of(statement.record)))

    def _loop(self, loop: st.Loop, state: FlowState) -> FlowState | None:
        outer, first_visit = self._loops, len(self.visits)
        self._loops = (*outer, loop)
        # An inner loop resumes from its last fixed point, so that nesting does not multiply the passes.
        state = join(self._heads.get(id(loop)), state) or state
        while (again := join(state, self._body(loop.body, state))) and again != state:
            state = again
            del self.visits[first_visit:]
        self._loops, self._heads[id(loop)] = outer, state
        return self._exits.pop(loop.label, None)

    def _apply(self, statement: st.Statement, record: RecordState) -> RecordState:
        match statement:
            case st.Open() | st.Follow():
                self._settle_writes(record, Fate.DROPPED)
                return UNTOUCHED.marked(Mark.OPENED if isinstance(statement, st.Open) else Mark.FETCHED)
            case st.Abort():
                return record.marked(Mark.ABORTED)
            case st.Initialize():
                return self._settle_writes(record, Fate.DROPPED).marked(Mark.INITIALIZED, _ON_A_ROW)
            case st.Filter() | st.OrFilter():
                return _awaiting(record, statement).marked(Mark.FILTERED)
            case st.Sort():
                return _awaiting(record, statement)
            case st.SetOption(option=st.Option.LIMIT):
                return _awaiting(record, statement).marked(Mark.LIMITED)
            case st.SetOption(option=st.Option.WORKFLOW, value=value):
                return (
                    record.marked(remove=Mark.RULES_OFF)
                    if self._definitions.truth(value)
                    else record.marked(Mark.RULES_OFF)
                )
            case st.RunQuery():
                return self._settle_conditions(record, Fate.USED).marked(Mark.QUERIED, Mark.SAVED | Mark.INITIALIZED)
            case st.NextRow():
                self._settle_conditions(record, Fate.PASSED_OVER)
                # The assignments stay, since past the last row the record is left as it is.
                return record.marked(Mark.FETCHED, _ON_A_ROW)
            case st.Get():
                record = self._settle_conditions(self._settle_writes(record, Fate.DROPPED), Fate.USED)
                return record.marked(Mark.FILTERED | Mark.QUERIED | Mark.FETCHED, _ON_A_ROW | Mark.INITIALIZED)
            case st.Write(field=field):
                replaced = {write for write in record.unsaved if write[0] == field}
                for _, earlier in replaced:
                    self._fates[earlier].add(Fate.PASSED_OVER)
                return record._replace(unsaved=record.unsaved - replaced | {(field, id(statement))})
            case st.Save(kind=kind):
                record = self._settle_conditions(record, Fate.USED).marked(Mark.QUERIED) if kind in BULK else record
                return self._settle_writes(record, Fate.USED).marked(Mark.SAVED)
        return record

    def _note_reads(self, statement: st.Statement, state: FlowState) -> None:
        if not any(record.unsaved for record in state.records.values()):
            return
        for part in (part for operand in st.expressions_of(statement) for part in subexpressions(operand)):
            if isinstance(part, (Read, About)):
                for field, write in state.of(part.record).unsaved:
                    if isinstance(part, About) or part.path[:1] == (field,):
                        self._fates[write].add(Fate.READ)

    def _escape(self, record: RecordState) -> RecordState:
        return self._settle_conditions(self._settle_writes(record, Fate.USED), Fate.USED).marked(Mark.ESCAPED)

    def _settle_writes(self, record: RecordState, fate: Fate) -> RecordState:
        for _, write in record.unsaved:
            self._fates[write].add(fate)
        return record._replace(unsaved=frozenset())

    def _settle_conditions(self, record: RecordState, fate: Fate) -> RecordState:
        for condition in record.unqueried:
            self._fates[condition].add(fate)
        return record._replace(unqueried=frozenset())


def _awaiting(record: RecordState, condition: st.Statement) -> RecordState:
    return record._replace(unqueried=record.unqueried | {id(condition)})


def stepped_by(loop: st.Loop) -> set[str]:
    """The records whose rows the loop goes through: those that it steps, but does not query afresh."""
    inside = list(st.flatten(loop.body))
    stepped = {statement.record for statement in inside if isinstance(statement, st.NextRow)}
    return stepped - {statement.record for statement in inside if isinstance(statement, st.RunQuery)}
