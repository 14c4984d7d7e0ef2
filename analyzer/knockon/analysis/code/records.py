"""What may and must be true of a record object at a point of a script."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from knockon.ir.rules import Operation


class Mark(IntEnum):
    """Something that has been done to a record object. Each is one bit."""

    # Made by `new`, rather than handed to the rule or reached through a reference.
    OPENED = 1 << 0
    INITIALIZED = 1 << 1
    FILTERED = 1 << 2
    LIMITED = 1 << 3
    QUERIED = 1 << 4
    # `next()`, `get()` or `getRefRecord()` has tried to put it on a row.
    FETCHED = 1 << 5
    # The script has branched on it, or on the result of fetching it, since it was fetched.
    TESTED = 1 << 6
    SAVED = 1 << 7
    RULES_OFF = 1 << 8
    # Code that was not understood has had it, and may have done any of the above.
    ESCAPED = 1 << 9
    # The script has branched on one of its fields since it was fetched.
    INSPECTED = 1 << 10
    ABORTED = 1 << 11


class Fate(IntEnum):
    """What a later statement did with an assignment or a query condition."""

    # Saved, or queried with, or handed to code that may do so.
    USED = auto()
    READ = auto()
    # An assignment was replaced by another. A condition was waiting when the record stepped to its next row.
    PASSED_OVER = auto()
    # The script ended, or the record moved on, while it was waiting.
    DROPPED = auto()


class RecordState(NamedTuple):
    # The marks that hold on some path to here, and on every path.
    possible: int = 0
    certain: int = 0
    # On some path: the assignments not yet saved, and the conditions not yet queried with. Each statement is one bit,
    # since a long script has thousands waiting, and sets of them would cost the square of its length.
    unsaved: int = 0
    unqueried: int = 0

    def may(self, marks: int) -> bool:
        """Whether any of the marks holds on some path."""
        return bool(self.possible & marks)

    def must(self, marks: int) -> bool:
        """Whether all of the marks hold on every path."""
        return self.certain & marks == marks

    def marked(self, add: int = 0, remove: int = 0) -> "RecordState":
        return RecordState(self.possible & ~remove | add, self.certain & ~remove | add, self.unsaved, self.unqueried)

    def join(self, other: "RecordState") -> "RecordState":
        return RecordState(
            self.possible | other.possible,
            self.certain & other.certain,
            self.unsaved | other.unsaved,
            self.unqueried | other.unqueried,
        )


UNTOUCHED = RecordState()


class FlowState(NamedTuple):
    """Never changed in place, so that each statement can keep the one that it met."""

    records: Mapping[str, RecordState]
    # The operations under which this point can be reached.
    operations: frozenset[Operation]

    def of(self, record: str) -> RecordState:
        return self.records.get(record, UNTOUCHED)

    def put(self, record: str, state: RecordState) -> "FlowState":
        return FlowState({**self.records, record: state}, self.operations)

    def without(self, records: set[str]) -> "FlowState":
        return FlowState({name: each for name, each in self.records.items() if name not in records}, self.operations)


def join(first: FlowState, second: FlowState) -> FlowState:
    """A record that only one side has opened cannot be in use on the other."""
    if first is second:
        return first
    records = dict(first.records)
    for name, state in second.records.items():
        mine = records.setdefault(name, state)
        if mine is not state:
            records[name] = mine.join(state)
    return FlowState(records, first.operations | second.operations)
