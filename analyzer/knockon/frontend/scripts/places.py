"""Reads, assigns and deletes what a member expression or a destructuring pattern refers to."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from tree_sitter import Node

from knockon.frontend.scripts import foreign, heap, members, operators
from knockon.frontend.scripts.names import Names
from knockon.frontend.scripts.primitives import to_text
from knockon.frontend.scripts.scalars import NULL, TRUE, VOID
from knockon.frontend.scripts.values import Named, Object, Value
from knockon.ir.expressions import PREVIOUS, Const
from knockon.ir.remarks import RemarkKind
from knockon.readers.syntax_trees import children, part, source_of
from knockon.servicenow import api

# How to read, and how to assign, the target of an assignment.
Place: TypeAlias = tuple[Callable[[], Value], Callable[[Value], object]]

GLOBAL_OBJECT = Named("global")
ACCESSES = ("member_expression", "subscript_expression")


class Places(Names):
    @abstractmethod
    def evaluate(self, node: Node) -> Value: ...

    def unsupported(self, node: Node) -> Value:
        self.frame.node = node
        return foreign.unsupported(self, f"uses JavaScript that is not modelled ({node.type.replace('_', ' ')})")

    def key(self, node: Node) -> Value:
        if node.type == "computed_property_name":
            return self.evaluate(children(node)[0])
        return self.evaluate(node) if node.type in ("string", "number") else Const(source_of(node))

    def access(self, node: Node) -> tuple[Value, Value]:
        """The object and the key of `a.b` or `a[b]`."""
        owner = self.evaluate(owner_node := part(node, "object"))
        if node.type == "subscript_expression":
            key = self.evaluate(part(node, "index"))
            self.frame.node = node
        else:
            self.frame.node = name = part(node, "property")
            key = Const(source_of(name))
        if owner is NULL and self.in_async_script and source_of(owner_node) == PREVIOUS:
            self.remark(RemarkKind.PREVIOUS_IN_ASYNC, to_text(key.value) if isinstance(key, Const) else "")
        return owner, key

    def get_member(self, owner: Value, key: Value) -> Value:
        if not isinstance(key, Const):
            return self.each(owner, lambda leaf: members.get_at(self, leaf, key))
        name = to_text(key.value)
        if owner == GLOBAL_OBJECT and name in self.slots(self.frame.scope.outermost):
            return self.variable(self.frame.scope.outermost, name)
        if self.is_application(owner) and isinstance(owner, Named):
            return self.scoped_name(owner.name, name)
        return self.each(owner, lambda leaf: members.get(self, leaf, name))

    def is_application(self, value: Value) -> bool:
        return isinstance(value, Named) and (value.name in self.program.include_scopes or api.is_scope_name(value.name))

    def place(self, node: Node) -> Place:
        if node.type == "parenthesized_expression":
            return self.place(children(node)[-1])
        if node.type not in ACCESSES:
            return lambda: self.evaluate(node), lambda value: self.bind(node, value)
        owner, key = self.access(node)

        def assign(value: Value) -> None:
            self.frame.node = node
            settled = self.settle(value, "t")
            if owner == GLOBAL_OBJECT and isinstance(key, Const):
                self.put(self.frame.scope.outermost, to_text(key.value), settled)
            else:
                self.each(owner, lambda leaf: members.assign(self, leaf, key, settled))

        return lambda: self.get_member(owner, key), assign

    def bind(self, pattern: Node, value: Value) -> None:
        """Assigns to a name, a member or a destructuring pattern."""
        match pattern.type:
            case "identifier" | "shorthand_property_identifier_pattern":
                self.assign_variable(source_of(pattern), value)
            case "undefined" if value == VOID:
                # Old libraries take a parameter of this name, and pass nothing for it.
                pass
            case "member_expression" | "subscript_expression":
                self.place(pattern)[1](value)
            case "assignment_pattern" | "object_assignment_pattern":
                missing = operators.equal(self, value, VOID, strict=True)
                chosen = self.branch(missing, lambda: self.evaluate(part(pattern, "right")), lambda: value)
                self.bind(part(pattern, "left"), chosen)
            case "array_pattern":
                index = 0
                for child in pattern.children:
                    index += child.type == ","
                    if child.is_named and not child.is_extra:
                        self.bind(child, self.get_member(value, Const(index)))
            case "object_pattern":
                for child in children(pattern):
                    name = child.child_by_field_name("key") or child.child_by_field_name("left") or child
                    self.bind(child.child_by_field_name("value") or child, self.get_member(value, self.key(name)))
            case _:
                rest = self.unsupported(pattern)
                for child in children(pattern):
                    self.bind(child, rest)

    def delete(self, operand: Node) -> Value:
        def remove(target: Value) -> None:
            if isinstance(target, Object) and isinstance(key, Const):
                name = to_text(key.value)
                self.fill(target, {each: held for each, held in self.slots(target).items() if each != name})
            elif isinstance(target, Object):
                heap.blur(self, target, [key])

        if operand.type in ACCESSES:
            owner, key = self.access(operand)
            self.each(owner, remove)
        return TRUE
