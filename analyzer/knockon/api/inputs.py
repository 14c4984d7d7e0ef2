"""Reads the actions, states and invariants that a question is asked about."""

from collections.abc import Iterable
from typing import TypeAlias

from knockon.api.loading import Paths, path_list
from knockon.errors import InputError
from knockon.frontend.actions import read_actions, read_steps
from knockon.frontend.invariants.parsing import read_invariants
from knockon.frontend.secrets import secrets_of_rows
from knockon.frontend.tool_calls import tools_of
from knockon.ir.actions import Action, State
from knockon.ir.formulas import Invariant
from knockon.ir.program import Program
from knockon.readers.state import read_state
from knockon.runtime.masking import hide
from knockon.simulator.resolve import refuse_misspelt_table

Actions: TypeAlias = str | Iterable[str]


def _arguments(actions: Actions) -> list[str]:
    arguments = list(actions) if isinstance(actions, Iterable) and not isinstance(actions, str) else [actions]
    if wrong := [type(each).__name__ for each in arguments if not isinstance(each, str)]:
        raise InputError(f"An action is given as text, such as 'update incident set state=6', not as {wrong[0]}.")
    return arguments


def steps_of(program: Program, actions: Actions) -> list[list[Action]]:
    """Each is an action's text, or @FILE. A step has several actions where a tool call makes several saves."""
    return read_steps(_arguments(actions), program)


def actions_of(program: Program, actions: Actions) -> list[Action]:
    return read_actions(_arguments(actions), program)


def state_of(program: Program, state: Paths) -> State | None:
    paths = path_list(state)
    if not paths:
        return None
    start = read_state(paths, program.schema)
    hide(lambda: secrets_of_rows(start.tables, program))
    return start


def refuse_misspelt_tables(program: Program, state: State | None, actions: Iterable[Action]) -> None:
    """This comes before any record is made up, after which its table would pass for one of the state's."""
    mapped = (operation.table for tool in tools_of(program.settings) for operation in tool.operations)
    known = {*program.schema.tables, *(state or State()).tables, *mapped}
    for action in actions:
        refuse_misspelt_table(action.table, known)


def invariants_of(program: Program, invariants: Paths) -> list[Invariant]:
    """Those in the files given or, with none, in the files that the settings name."""
    return read_invariants(path_list(invariants) or path_list(program.settings.invariants), program.schema)
