"""Tool maps: how an agent's tool calls become inserts, updates and deletes."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from knockon.errors import InputError
from knockon.ir.actions import Action
from knockon.ir.program import Program
from knockon.ir.rules import Operation
from knockon.ir.settings import Settings
from knockon.servicenow.values import sys_id_from

_VERBS = {**{operation.value: operation for operation in Operation}, "upsert": Operation.UPDATE}
_KEYS: Mapping[str, type] = {
    **dict.fromkeys((*_VERBS, "record", "each", "strip", "when", "unless"), str),
    **dict.fromkeys(("set", "where"), dict),
    **dict.fromkeys(("ignore", "then"), list),
    "only": bool,
}
_TYPE_NAMES = {str: "text", dict: "a table", list: "a list", bool: "true or false"}
# What a value can name besides a parameter: the first operation's record, and the item and position of `each`.
_FIRST, _EACH, _POSITION = "$first", "$each", "$position"


@dataclass(frozen=True, slots=True)
class ToolOperation:
    """One save that a tool makes. A value is a constant, or `$parameter`."""

    operation: Operation
    table: str
    record: str
    where: Mapping[str, str]
    values: Mapping[str, str]
    upserts: bool
    each: str
    strip: str
    when: str
    unless: str

    @property
    def parameters(self) -> set[str]:
        named = (self.record, self.each, self.when, self.unless, *self.where.values(), *self.values.values())
        return {value[1:] for value in named if value.startswith("$")}


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    operations: tuple[ToolOperation, ...]
    ignored: frozenset[str]
    # Parameters that the map does not mention write the field of the same name, in the first operation.
    passes_others: bool


def tools_of(settings: Settings) -> list[Tool]:
    return [_tool(name, settings) for name in settings.tools]


def actions_of(call: Mapping[str, object], program: Program) -> list[Action]:
    """The saves that a call `{"tool_name", "parameters"}` makes, in order. A read-only tool makes none."""
    name, given = call.get("tool_name"), call.get("parameters") or {}
    if not isinstance(name, str) or not isinstance(given, Mapping):
        raise InputError('a tool call needs "tool_name" as text and "parameters" as an object')
    if not given and (stray := next((key for key, value in call.items() if value and isinstance(value, Mapping)), "")):
        raise InputError(f'a tool call has its values under "parameters", not under "{stray}"')
    tool = _tool(_entry_for(name, program.settings), program.settings)
    parameters = {key: value for key, value in _spread(given) if value is not None}
    mentioned = tool.ignored.union(*(operation.parameters for operation in tool.operations))
    others = {key: _text(value) for key, value in parameters.items() if tool.passes_others and key not in mentioned}
    names = {f"${key}": value for key, value in parameters.items()}
    actions: list[Action] = []
    for index, operation in enumerate(tool.operations):
        for bound in _bindings(operation, names):
            action = _action(tool, operation, bound, {} if index else others)
            if index == 0 and action.operation is Operation.INSERT and len(tool.operations) > 1:
                # Later operations refer to the new record, so it needs its sys_id now.
                made_up = sys_id_from(json.dumps(call, sort_keys=True))
                action = Action(action.operation, action.table, made_up, action.fields)
            names.setdefault(_FIRST, action.record)
            if action.fields or action.operation is not Operation.UPDATE:
                actions.append(action)
    return actions


def dropped_parameters(call: Mapping[str, object], program: Program) -> list[str]:
    """Those of a sound call that its map neither uses nor lists under `ignore`."""
    tool, given = _tool(_entry_for(str(call["tool_name"]), program.settings), program.settings), call.get("parameters")
    if not tool.operations or (tool.passes_others and tool.operations[0].operation is not Operation.DELETE):
        return []
    mentioned = tool.ignored.union(*(operation.parameters for operation in tool.operations))
    parameters = _spread(given) if isinstance(given, Mapping) else ()
    return [key for key, value in parameters if value is not None and key not in mentioned]


def is_upsert(action: Action) -> bool:
    """An update that writes the very fields that select its record makes that record where there is none."""
    return bool(action.where) and action.where.items() <= (action.fields or {}).items()


def _entry_for(name: str, settings: Settings) -> str:
    entry = name if name in settings.tools else next((key for key in settings.tools if fnmatchcase(name, key)), None)
    if entry is None:
        similar = "".join(f" (did you mean {close}?)" for close in get_close_matches(name, settings.tools, 1))
        place = settings.path or "knockon.toml, and pass that file with --config"
        raise InputError(f"the tool {name} is not mapped{similar}. Add [tools.{name}] to {place}")
    return entry


def _tool(name: str, settings: Settings) -> Tool:
    place = f"{settings.path or 'knockon.toml'}: [tools.{name}]"
    entry = _checked(settings.tools[name], place)
    entries = [entry, *(_checked(later, place) for later in _listed(entry.get("then", [])))] if entry else []
    return Tool(
        name,
        tuple(_operation(each, place) for each in entries),
        frozenset(map(_text, _listed(entry.get("ignore", [])))),
        not entry.get("only"),
    )


def _checked(entry: object, place: str) -> Mapping[str, object]:
    if not isinstance(entry, Mapping):
        raise InputError(f'{place} must be a table, such as {{ insert = "incident" }}')
    for key, value in entry.items():
        if key not in _KEYS:
            raise InputError(f"{place} has the unknown key {key}. The keys are {', '.join(_KEYS)}")
        if not isinstance(value, _KEYS[key]):
            raise InputError(f"{place}: {key} must be {_TYPE_NAMES[_KEYS[key]]}")
    return entry


def _operation(entry: Mapping[str, object], place: str) -> ToolOperation:
    def text(key: str) -> str:
        return _text(entry.get(key, ""))

    def table(key: str) -> dict[str, str]:
        given = entry.get(key)
        return {name: _text(value) for name, value in given.items()} if isinstance(given, Mapping) else {}

    verbs = [verb for verb in _VERBS if verb in entry]
    if len(verbs) != 1:
        raise InputError(f"{place} needs exactly one of {', '.join(_VERBS)}, naming a table")
    verb = verbs[0]
    if verb != "insert" and not (text("record") or table("where")):
        raise InputError(f"{place} needs record or where, to say which record it {verb}s")
    return ToolOperation(
        _VERBS[verb],
        text(verb),
        text("record"),
        table("where"),
        table("set"),
        verb == "upsert",
        *map(text, ("each", "strip", "when", "unless")),
    )


def _bindings(operation: ToolOperation, names: Mapping[str, object]) -> Iterator[Mapping[str, object]]:
    """The names in force for each save that the operation makes."""

    def is_on(name: str) -> bool:
        return _text(names.get(name, "")).lower() not in ("", "false")

    if (operation.when and not is_on(operation.when)) or is_on(operation.unless):
        return
    if not operation.each:
        yield names
    for position, item in enumerate(_listed(names.get(operation.each, [])), 1):
        yield {**names, _EACH: _text(item).removeprefix(operation.strip), _POSITION: position}


def _action(tool: Tool, operation: ToolOperation, names: Mapping[str, object], others: Mapping[str, str]) -> Action:
    def needed(value: str) -> str:
        if value.startswith("$") and not _text(names.get(value, "")):
            raise InputError(f"a call of {tool.name} needs the parameter {value[1:]}")
        return _text(names.get(value, value))

    where = {name: needed(value) for name, value in operation.where.items()}
    given = {name: value for name, value in operation.values.items() if value in names or not value.startswith("$")}
    fields = {**others, **{name: _text(names.get(value, value)) for name, value in given.items()}}
    if operation.upserts:
        fields |= where
    deletes = operation.operation is Operation.DELETE
    return Action(operation.operation, operation.table, needed(operation.record), {} if deletes else fields, where)


def _spread(parameters: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """A parameter that is an object, such as `fields`, stands for its members."""
    for key, value in parameters.items():
        yield from value.items() if isinstance(value, Mapping) else [(key, value)]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value)
