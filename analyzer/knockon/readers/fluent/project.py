"""Reads one `.now.ts` file of a ServiceNow SDK (Fluent) project, without running any of it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from knockon.errors import InputError
from knockon.ir.source import Gap, Span
from knockon.readers.fluent import flows
from knockon.readers.fluent.declarations import DECLARATIONS, column
from knockon.readers.fluent.evaluation import Call, Evaluator, Scope
from knockon.readers.fluent.files import ON_DISK, ProjectFiles
from knockon.readers.fluent.modules import Binding, Module, Sources, descendants, parse
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Object, Unknown, Value, name_of, options_of, placed, text_of
from knockon.readers.folders import FLUENT_SUFFIX
from knockon.readers.record import Record
from knockon.readers.syntax_trees import children, part, source_of
from knockon.runtime.stack import further_frames
from knockon.servicenow.values import SECONDS_A_DAY, date_time_text

# Fixed, so that what counts as too deep does not depend on what the process ran before.
_FRAMES = 4000
_CONFIGURATION = "now.config.json"
_KEY_FILES = ("generated/keys.ts", "src/fluent/generated/keys.ts", "keys.ts")
_SDK = "@servicenow/sdk"
_FLOWS = ("Flow", "Subflow")
# Kinds that name a table and yet do nothing when one of its rows is saved.
_PASSIVE = re.compile(r"(Catalog|Client|Ui|SP|List|Form|Import|Dashboard|Workspace|Ux|Application|Rest).*|.*Variable")
_SECONDS = {"days": SECONDS_A_DAY, "hours": 3600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True, slots=True)
class FluentFile:
    records: list[Record]
    gaps: list[Gap]
    unread: list[str]


def read_fluent(path: Path, root: Path, files: ProjectFiles = ON_DISK) -> FluentFile:
    """What this file declares. Its project is the nearest folder above it with a now.config.json, or else `root`."""
    above = [path.parent.joinpath(*[".."] * height) for height in range(len(path.resolve().parents))]
    folder = next((each for each in above if files.has(each / _CONFIGURATION)), path.parent if root == path else root)
    sources = Sources(folder, files)
    key_file = next((each / name for each in above for name in _KEY_FILES if sources.contains(each / name)), None)
    output = Output(sources, _scope(folder / _CONFIGURATION, files), _keys(files.text(key_file)) if key_file else {})
    try:
        with further_frames(_FRAMES):
            _Reading(sources.module(path), output).read()
    except RecursionError:
        raise InputError(f"{path}: its expressions are nested too deeply to read. Simplify them.") from None
    return FluentFile(output.records, output.gaps, output.unread)


def _scope(configuration: Path, files: ProjectFiles) -> str:
    if not files.has(configuration):
        return "global"
    try:
        return str(json.loads(files.text(configuration)).get("scope") or "global")
    except (ValueError, AttributeError, RecursionError):
        raise InputError(f"{configuration}: this is not a JSON object, so the scope is unknown. Mend it.") from None


@lru_cache(maxsize=8)
def _keys(text: str) -> Mapping[str, str]:
    """keys.ts declares a type whose `explicit` member holds `key: {table, id}` for each `Now.ID` key."""
    members = (node for node in descendants(parse(text)) if node.type == "property_signature")
    explicit = next((node for node in members if source_of(part(node, "name")) == "explicit"), None)
    keys = {}
    for entry in children(children(part(explicit, "type"))[0]) if explicit else ():
        if found := re.search(r"\bid\s*:\s*['\"](\w+)", source_of(entry.child_by_field_name("type"))):
            keys[source_of(entry.child_by_field_name("name")).strip("'\"")] = found[1]
    return keys


def _declaring_calls(module: Module) -> Iterator[tuple[str, Span]]:
    for node in descendants(module.root):
        if node.type == "call_expression":
            callee = source_of(part(node, "function"))
            kind = module.imports[callee].name if callee in module.imports else callee.rpartition(".")[2]
            if kind in (*DECLARATIONS, *_FLOWS):
                yield kind, module.span(node)


class _Reading:
    """Evaluates a file's top-level statements, and gives each call of the SDK its meaning."""

    def __init__(self, module: Module, output: Output) -> None:
        self._module, self._output = module, output
        # Takes the declarations of imported files, which are kept when those files have their own turn.
        self._discarded = Output(output.sources, output.scope, output.keys)
        self._evaluator = Evaluator(output.sources, self._call)
        self._flows: list[flows.FlowReader] = []
        self._met: set[Span] = set()

    def read(self) -> None:
        module = self._module
        for name in module.declarations:
            self._evaluator.declared(Binding(module, name))
        for statement in children(module.root):
            if statement.type == "expression_statement":
                self._evaluator.value(children(statement)[0], Scope(module))
        for kind, span in _declaring_calls(module):
            if span not in self._met:
                self._output.gap(f"this {kind} is declared by code that would have to be run", span)
        for other in self._output.sources.imported_by(module):
            if any(each.specifier.startswith(_SDK) for each in other.imports.values()):
                for kind, span in _declaring_calls(other):
                    self._output.gap(f"this {kind} is declared outside a {FLUENT_SUFFIX} file, and is not read", span)

    def _call(self, call: Call) -> Value:
        match call.path:
            case ("wfa", "dataPill") | ("FieldList",):
                return call.argument(0)
            case ("wfa", "trigger"):
                return call.arguments
            case ("wfa", "approvalRules"):
                return flows.approval_rules(call)
            case ("wfa", "action" | "subflow") | ("wfa", "flowLogic", _) if self._flows:
                return self._flows[-1].step(call)
            case ("TemplateValue",):
                return flows.template_value(call)
            case ("Duration",):
                return _duration(call)
            case ("Now", "ref"):
                target = call.argument(1)
                name = name_of(options_of(target).get("name"))
                return Declared(self._output.sys_id(target, name), name)
            case (kind,) if kind.endswith("Column"):
                options = call.argument(0) or Object({}, call.span)
                return column(kind, options) if isinstance(options, Object) else options
            case (kind,) if kind[0].isupper():
                return self._declaration(kind, call)
        return Unknown(f"{'.'.join(call.path)} is not modelled", call.span)

    def _declaration(self, kind: str, call: Call) -> Value:
        self._met.add(call.span)
        output = self._output if call.span.path == str(self._module.path) else self._discarded
        given, modelled = call.argument(0), kind in (*DECLARATIONS, *_FLOWS)
        if not isinstance(given, Object):
            if modelled:
                output.gap(f"the settings of this {kind} could not be read", call.span)
            return Unknown(f"this {kind} could not be read", call.span)
        options = given.options()
        if kind in DECLARATIONS:
            return DECLARATIONS[kind](output, options, call.span)
        if kind in _FLOWS:
            self._flows.append(flows.FlowReader(call, output, self._evaluator))
            flow = self._flows[-1].read()
            self._flows.pop()
            return flow
        # A variable is part of the catalog item that holds it.
        output.unread += [] if kind.endswith("Variable") else [kind]
        if "table" in options and not _PASSIVE.fullmatch(kind):
            output.gap(f"a Fluent {kind} on {name_of(options['table'])} is not modelled", call.span)
        return Declared(output.sys_id(options.get("$id"), kind), name_of(options.get("name")))


def _duration(call: Call) -> Value:
    """The platform stores a duration as a time counted from 1970."""
    amounts = options_of(call.argument(0))
    texts = {unit: text_of(amounts.get(unit, 0.0)) or "" for unit in _SECONDS}
    if not all(re.fullmatch(r"[0-9]{1,6}", text) for text in texts.values()):
        return Unknown("this duration is not made of whole numbers", call.span)
    return placed(date_time_text(sum(int(text) * _SECONDS[unit] for unit, text in texts.items())), call.span)
