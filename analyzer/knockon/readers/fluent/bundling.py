"""Turns a function of a TypeScript or JavaScript module into one classic script.

The script holds the function and the top-level declarations that it reaches, in any module of the project,
with types and imports gone. Each line keeps its place in the file that it came from.
"""

from collections.abc import Iterator

from tree_sitter import Node

from knockon.readers.fluent.evaluation import CASTS, Closure
from knockon.readers.fluent.modules import DEFAULT_EXPORT, WHOLE_MODULE, Binding, Import, Module, Sources
from knockon.readers.fluent.values import Text, joined, placed
from knockon.readers.syntax_trees import children, part, source_of

_GLIDE = "@servicenow/glide"
_TYPE_SYNTAX = {
    *("type_annotation", "type_parameters", "type_arguments", "type_predicate_annotation", "asserts_annotation"),
    *("interface_declaration", "type_alias_declaration", "function_signature", "method_signature"),
    *("accessibility_modifier", "override_modifier", "implements_clause", "readonly", "ambient_declaration"),
}
_MARKED_OPTIONAL = ("optional_parameter", "public_field_definition", "variable_declarator", "method_definition")
_SHORTHANDS = ("shorthand_property_identifier", "shorthand_property_identifier_pattern")


def parameters_of(function: Closure) -> list[Node]:
    """The pattern of each."""
    lone = function.node.child_by_field_name("parameter")
    listed = [lone] if lone else children(function.node.child_by_field_name("parameters"))
    return [parameter.child_by_field_name("pattern") or parameter for parameter in listed]


def bundle(function: Closure, arguments: str, sources: Sources, assign_to: str = "") -> Text:
    """A script that calls the function with these arguments. Raises InputError if an import cannot be followed."""
    module, bundler = function.scope.module, _Bundler(sources)
    span = module.span(function.node)
    if function.name:
        callee = [placed(bundler.name_for(Binding(module, function.name)), span)]
    else:
        keyword = "function " * (function.node.type == "method_definition")
        callee = [placed(f"({keyword}", span), bundler.javascript(function.node, module), placed(")", span)]
    opening = placed(f"{assign_to} = " * bool(assign_to) + "(function () {\n", span)
    call = [placed("return ", span), *callee, placed(f"({arguments});\n}})();", span)]
    return joined([opening, *bundler.declarations, *call], span)


class _Bundler:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        # Each after those that it needs.
        self.declarations: list[Text] = []
        self._names: dict[Binding, str] = {}
        self._included: set[tuple[Module, int]] = set()

    def name_for(self, binding: Binding) -> str:
        """The name of a declaration in the script, which from now on holds it."""
        if binding not in self._names:
            name = "defaultExport" if binding.name == DEFAULT_EXPORT else binding.name
            self._names[binding] = f"{name}${len(self._names)}" if name in self._names.values() else name
            self._include(binding)
        return self._names[binding]

    def _include(self, binding: Binding) -> None:
        module, statement = binding.module, binding.module.declarations[binding.name]
        if (module, statement.id) not in self._included:
            self._included.add((module, statement.id))
            span = module.span(statement)
            start = f"var {self._names[binding]} = " if binding.name == DEFAULT_EXPORT else ""
            body = self.javascript(statement, module)
            self.declarations += [placed(start, span), body, placed(";\n", span)]

    def javascript(self, node: Node, module: Module) -> Text:
        source, position, pieces = node.text or b"", 0, []
        for target, replacement in self._edits(node, module):
            pieces += [source[position : target.start_byte - node.start_byte].decode(), replacement]
            pieces.append("\n" * (source_of(target).count("\n") - replacement.count("\n")))
            position = target.end_byte - node.start_byte
        return module.text_at(node, "".join(pieces) + source[position:].decode())

    def _edits(self, node: Node, module: Module) -> Iterator[tuple[Node, str]]:
        """The nodes to replace, in source order."""
        if node.type in _TYPE_SYNTAX:
            yield node, ""
        elif node.type in CASTS:
            yield from self._edits(node.children[0], module)
            yield from ((rest, "") for rest in node.children[1:])
        elif node.type == "enum_declaration":
            yield node, f"var {self._renamed(part(node, 'name'), module)} = {{{', '.join(_enumerated(node))}}}"
        elif node.type == "identifier":
            yield node, self._renamed(node, module)
        elif node.type in _SHORTHANDS:
            yield node, f"{source_of(node)}: {self._renamed(node, module)}"
        elif node.type == "member_expression" and (name := self._namespace_member(node, module)):
            yield node, name
        else:
            for child in node.children:
                if child.type in ("?", "!") and node.type in _MARKED_OPTIONAL:
                    yield child, ""
                else:
                    yield from self._edits(child, module)

    def _renamed(self, node: Node, module: Module) -> str:
        # A local that shadows a top-level name is renamed with it, which keeps the meaning.
        return self._spelling(self._sources.resolve(module, source_of(node))) or source_of(node)

    def _namespace_member(self, node: Node, module: Module) -> str:
        name = source_of(part(node, "property"))
        match self._sources.resolve(module, source_of(part(node, "object"))):
            case Binding(target, whole) if whole == WHOLE_MODULE:
                return self._spelling(self._sources.export(target, name))
            case Import(specifier, whole) if whole == WHOLE_MODULE:
                return self._spelling(Import(specifier, name))
        return ""

    def _spelling(self, found: Binding | Import | None) -> str:
        """Empty for a name from another package. It stays undefined, so that each use of it is a gap."""
        if found is None or found.name == WHOLE_MODULE:
            return ""
        if isinstance(found, Binding):
            return self.name_for(found)
        package, _, scope = found.specifier.partition(_GLIDE)
        return "" if package else f"{scope.lstrip('/')}.{found.name}".lstrip(".")


def _enumerated(declaration: Node) -> Iterator[str]:
    value = "-1"
    for member in children(part(declaration, "body")):
        given = source_of(member.child_by_field_name("value"))
        value = given or (str(int(value) + 1) if value.lstrip("-").isdecimal() else f"({value}) + 1")
        yield f"{source_of(member.child_by_field_name('name') or member)}: {value}"
