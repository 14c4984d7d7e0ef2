"""Works out the constant expressions of a Fluent file. No function of the project is ever called."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from tree_sitter import Node

from knockon.errors import InputError
from knockon.ir.source import Span
from knockon.readers.fluent.modules import VARIABLE_STATEMENTS, WHOLE_MODULE, Binding, Import, Module, Sources
from knockon.readers.fluent.values import (
    UNKNOWN_MEMBERS,
    Declared,
    Function,
    Object,
    Pill,
    Symbol,
    Text,
    Unknown,
    Value,
    joined,
    placed,
    text_of,
)
from knockon.readers.syntax_trees import children, part, source_of, unescape, whole_characters
from knockon.runtime.limits import SCRIPT_SIZE

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
CASTS = ("as_expression", "satisfies_expression", "non_null_expression")
# Constants that double each other would otherwise fill the memory.
_LONGEST = replace(SCRIPT_SIZE, subject="its value")
_SDK_GLOBALS = ("Now", "script", "TemplateValue", "Duration", "Time", "FieldList", "String")
_WORDS: dict[str, Value] = {"true": True, "false": False, "null": None, "undefined": None}


@dataclass(frozen=True)
class Scope:
    module: Module
    # The names bound inside a function.
    names: ChainMap[str, Value] = field(default_factory=ChainMap)


@dataclass(frozen=True)
class Closure(Function):
    node: Node
    scope: Scope
    # The top-level name that it is declared under, if any.
    name: str = ""


@dataclass(frozen=True, slots=True)
class Call:
    """A call of something that the SDK supplies."""

    path: tuple[str, ...]
    arguments: list[Value]
    span: Span

    def argument(self, index: int) -> Value:
        return self.arguments[index] if index < len(self.arguments) else None


Handler: TypeAlias = Callable[[Call], Value]


class Evaluator:
    def __init__(self, sources: Sources, on_call: Handler) -> None:
        self._sources, self._on_call = sources, on_call
        self._statements: dict[tuple[Module, int], Scope] = {}

    def declared(self, binding: Binding) -> Value:
        """The value of a top-level name. Its statement is evaluated once, when first needed."""
        module, name = binding.module, binding.name
        statement = module.declarations[name]
        if (module, statement.id) not in self._statements:
            scope = self._statements[module, statement.id] = Scope(module)
            if statement.type in VARIABLE_STATEMENTS:
                self.declare(statement, scope)
            else:
                scope.names[name] = self.value(statement, scope)
        circular = Unknown(f"{name} is defined in terms of itself", module.span(statement))
        value = self._statements[module, statement.id].names.get(name, circular)
        if isinstance(value, Closure) and not value.name and value.scope.module is module:
            return Closure(value.node, Scope(module), name)
        return value

    def declare(self, statement: Node, scope: Scope) -> None:
        for declarator in children(statement):
            initial = declarator.child_by_field_name("value")
            value = self.value(initial, scope) if initial else self._unknown(declarator, scope)
            self.bind(part(declarator, "name"), value, scope)

    def bind(self, pattern: Node, value: Value, scope: Scope) -> None:
        if pattern.type == "identifier":
            scope.names[source_of(pattern)] = value
        for entry in children(pattern) if pattern.type == "object_pattern" else ():
            if entry.type == "pair_pattern":
                self.bind(part(entry, "value"), self._member(value, source_of(part(entry, "key")), entry, scope), scope)
            else:
                scope.names[source_of(entry)] = self._member(value, source_of(entry), entry, scope)

    def value(self, node: Node, scope: Scope) -> Value:
        try:
            value = self._value(node, scope)
        except InputError as error:
            return Unknown(str(error), scope.module.span(node))
        size = len(value.text) if isinstance(value, Text) else len(value) if isinstance(value, list) else 0
        return value if size <= _LONGEST.most else Unknown(_LONGEST.refusal, scope.module.span(node))

    def _value(self, node: Node, scope: Scope) -> Value:
        match node.type:
            case kind if kind in _WORDS:
                return _WORDS[kind]
            case kind if kind == "parenthesized_expression" or kind in CASTS:
                return self.value(children(node)[0], scope)
            case kind if kind in FUNCTIONS:
                return Closure(node, scope)
            case "number" | "unary_expression" if re.fullmatch(r"-?\d[\d_]*(\.\d+)?", source_of(node)):
                return float(source_of(node))
            case "string" | "template_string":
                return self._string(node, scope)
            case "identifier" | "shorthand_property_identifier":
                return self._named(node, scope)
            case "array":
                return list(self._items(node, scope))
            case "object":
                return Object(dict(self._members(node, scope)), scope.module.span(node))
            case "member_expression" | "subscript_expression":
                return self._access(node, scope)
            case "binary_expression" if source_of(part(node, "operator")) == "+":
                return self._plus(node, scope)
            case "call_expression":
                return self._call(node, scope)
        return self._unknown(node, scope)

    def _unknown(self, node: Node, scope: Scope) -> Unknown:
        shown = source_of(node).partition("\n")[0][:60]
        return Unknown(f"`{shown}` cannot be worked out without running it", scope.module.span(node))

    def _named(self, node: Node, scope: Scope) -> Value:
        name = source_of(node)
        if name in scope.names:
            return scope.names[name]
        found = self._sources.resolve(scope.module, name)
        return Symbol((name,)) if found is None and name in _SDK_GLOBALS else self._found(found, node, scope)

    def _found(self, found: Binding | Import | None, node: Node, scope: Scope) -> Value:
        if isinstance(found, Binding) and found.name != WHOLE_MODULE:
            return self.declared(found)
        if isinstance(found, Import) and found.specifier.startswith("@servicenow/sdk"):
            return Symbol(() if found.name == WHOLE_MODULE else (found.name,))
        return self._unknown(node, scope)

    def _access(self, node: Node, scope: Scope) -> Value:
        owner, index = part(node, "object"), node.child_by_field_name("index")
        key = text_of(self.value(index, scope)) if index else source_of(part(node, "property"))
        if key is None:
            return self._unknown(node, scope)
        if owner.type == "identifier" and source_of(owner) not in scope.names:
            found = self._sources.resolve(scope.module, source_of(owner))
            if isinstance(found, Binding) and found.name == WHOLE_MODULE:
                return self._found(self._sources.export(found.module, key), node, scope)
        return self._member(self.value(owner, scope), key, node, scope)

    def _member(self, owner: Value, key: str, node: Node, scope: Scope) -> Value:
        match owner:
            case Symbol(path) | Pill(path):
                return type(owner)((*path, key))
            case Object(members):
                return members.get(key, members.get(UNKNOWN_MEMBERS))
            case Declared(members=members) if key in members:
                return members[key]
            case Declared(sys_id, name) if key in ("name", "$id", "sys_id"):
                return placed(name if key == "name" else sys_id, scope.module.span(node))
            case Unknown():
                return owner
        return self._unknown(node, scope)

    def _items(self, node: Node, scope: Scope) -> Iterator[Value]:
        for item in children(node):
            spread = item.type == "spread_element"
            value = self.value(children(item)[0] if spread else item, scope)
            yield from value if spread and isinstance(value, list) else [value]

    def _members(self, node: Node, scope: Scope) -> Iterator[tuple[str, Value]]:
        for member in children(node):
            if member.type == "spread_element":
                spread = self.value(children(member)[0], scope)
                unknown: dict[str, Value] = {UNKNOWN_MEMBERS: self._unknown(member, scope)}
                yield from (spread.members if isinstance(spread, Object) else unknown).items()
                continue
            key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            key = children(key)[0] if (computed := key.type == "computed_property_name") else key
            name = text_of(self.value(key, scope)) if computed or key.type == "string" else source_of(key)
            if name is None:
                yield UNKNOWN_MEMBERS, self._unknown(member, scope)
            else:
                yield name, self.value(member.child_by_field_name("value") or member, scope)

    def _string(self, node: Node, scope: Scope) -> Value:
        pieces: list[Value] = []
        for piece in node.named_children:
            text = source_of(piece)
            if piece.type == "template_substitution":
                pieces.append(self.value(children(piece)[0], scope))
            elif piece.type == "escape_sequence":
                pieces.append(placed(unescape(text), scope.module.span(piece)))
            else:
                pieces.append(scope.module.text_at(piece, text))
        return self._joined(pieces, node, scope)

    def _joined(self, values: list[Value], node: Node, scope: Scope) -> Text | Unknown:
        span, pieces = scope.module.span(node), []
        for value in values:
            if (text := text_of(value)) is None:
                return value if isinstance(value, Unknown) else self._unknown(node, scope)
            pieces.append(value if isinstance(value, Text) else placed(text, span))
        whole = joined(pieces, span)
        return Text(whole_characters(whole.text), whole.origins)

    def _plus(self, node: Node, scope: Scope) -> Value:
        # A script is often hundreds of lines joined with +, which is too deep to recurse on.
        first, rest = node, list[Node]()
        while first.type == "binary_expression" and source_of(part(first, "operator")) == "+":
            first, rest = part(first, "left"), [part(first, "right"), *rest]
        values = [self.value(operand, scope) for operand in (first, *rest)]
        while len(values) > 1 and isinstance(values[0], float) and isinstance(values[1], float):
            values[:2] = [values[0] + values[1]]
        return values[0] if len(values) == 1 else self._joined(values, node, scope)

    def _call(self, node: Node, scope: Scope) -> Value:
        function, given = part(node, "function"), part(node, "arguments")
        method = source_of(function.child_by_field_name("property"))
        if method in ("join", "trim"):
            return self._text_method(method, self.value(part(function, "object"), scope), node, scope)
        callee = self.value(function, scope)
        if not isinstance(callee, Symbol) or not callee.path:
            return self._unknown(node, scope)
        if given.type == "template_string":
            if callee.path != ("String", "raw"):
                return self._string(given, scope)
            raw = source_of(given)[1:-1]
            return self._unknown(node, scope) if "${" in raw else scope.module.text_at(given, raw)
        arguments = list(self._items(given, scope))
        if callee.path == ("Now", "include") and arguments and isinstance(arguments[0], Text):
            path = self._sources.find(scope.module, arguments[0].text)
            text = self._sources.files.text(path)
            rows = enumerate(text.split("\n"), 1)
            return Text(text, tuple(Span(str(path), number, line.strip()) for number, line in rows))
        return self._on_call(Call(callee.path, arguments, scope.module.span(node)))

    def _text_method(self, method: str, owner: Value, node: Node, scope: Scope) -> Value:
        if method == "trim" and isinstance(owner, Text):
            text, skipped = owner.text.strip(), owner.text.removesuffix(owner.text.lstrip()).count("\n")
            return Text(text, owner.origins[skipped : skipped + text.count("\n") + 1])
        if method == "join" and isinstance(owner, list):
            separator = next(self._items(part(node, "arguments"), scope), placed(",", scope.module.span(node)))
            if len(text_of(separator) or "") * len(owner) <= _LONGEST.most:
                return self._joined([piece for item in owner for piece in (separator, item)][1:], node, scope)
        return self._unknown(node, scope)
