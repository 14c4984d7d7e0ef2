"""What a user does, and the records that it is done to. Every value is stored text, as in sys_audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from knockon.ir.rules import Operation

Row: TypeAlias = Mapping[str, str]

ADMIN_ID = "6816f79cc0a8016401c5a33be04be441"


@dataclass(frozen=True, slots=True)
class Action:
    operation: Operation
    table: str
    # A sys_id, number or display value. Empty with no `where` is any record; on insert, a fresh sys_id.
    record: str = ""
    # None for a value is any value. None for the whole is any values in any fields.
    fields: Mapping[str, str | None] | None = None
    where: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Session:
    """Who acts, and when. What is None is open to the solver, and has its default in the simulator."""

    user: str | None = None
    roles: tuple[str, ...] | None = None
    interactive: bool | None = None
    now: str | None = None
    # Rule sys_ids. Among tied rules these run first, in this order; the rest follow by name.
    order: tuple[str, ...] = ()


DEFAULT_SESSION = Session(ADMIN_ID, ("admin",), True, "2025-01-15 12:00:00")


@dataclass(frozen=True, slots=True)
class State:
    """`tables` has all the rows of each table that it lists, and of its children. Queries keep their order."""

    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    session: Session = Session()
    # Tables that are listed without being whole, such as one that holds only what earlier steps inserted.
    partial: frozenset[str] = frozenset()
    # The values of references that are the names of records whose sys_ids the state does not give.
    names: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Witness:
    """A starting state, and closed actions on sys_ids, that show something."""

    state: State
    actions: tuple[Action, ...]
