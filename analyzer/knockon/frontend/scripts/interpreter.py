"""The partial evaluator's top: runs scripts, and inlines the functions that they call."""

from dataclasses import replace

from tree_sitter import Node

from knockon.frontend.scripts import classes, foreign, heap, members
from knockon.frontend.scripts.flow import Target
from knockon.frontend.scripts.linking import library_source
from knockon.frontend.scripts.machine import Frame
from knockon.frontend.scripts.scalars import VOID, ZERO
from knockon.frontend.scripts.statements import COMPLETION, Statements
from knockon.frontend.scripts.syntax import Source, assigned_names, bound_names, lexical_names
from knockon.frontend.scripts.values import (
    Arguments,
    Closure,
    Foreign,
    Function,
    Holder,
    Named,
    Native,
    Object,
    Scope,
    Slots,
    Thing,
    Value,
    argument,
)
from knockon.ir.expressions import Const, Expr
from knockon.ir.remarks import RemarkKind
from knockon.ir.source import GapKind, Script
from knockon.ir.statements import Opaque
from knockon.readers.syntax_trees import children, part, source_of
from knockon.servicenow import api

_DEEPEST_CALL = 12
# How many times a function may be running at once.
_MOST_REENTRIES = 2


class Interpreter(Statements):
    def primitive(self, thing: Thing) -> Expr:
        return members.primitive(self, thing)

    def define_class(self, node: Node) -> Value:
        return classes.define_class(self, node)

    def gives_up_on(self, holder: Holder, slot: str) -> bool:
        return isinstance(holder, Object) and heap.blur_if_growing(self, holder, slot)

    def blank_of(self, made: Object) -> Slots | None:
        return {heap.SECONDS: ZERO} if self.slots(made).keys() == {heap.SECONDS} else None

    def untrack(self, value: Value) -> Expr:
        return heap.untrack(self, value)

    def outlive(self, value: Value, loop_start: int) -> Value:
        return heap.outlive(self, value, loop_start)

    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value:
        if receiver == Named("gs") and name == "include":
            return self._include(argument(arguments, 0))
        return self.each(receiver, lambda leaf: members.call_method(self, leaf, name, arguments))

    def _include(self, name: Value) -> Value:
        """Loading one that is missing does nothing until one of its names is used."""
        wanted = str(name.value).rpartition(".")[2] if isinstance(name, Const) else ""
        if self.program.include(wanted, self.frame.source.application):
            self.global_named(wanted, self.frame.source.application)
        return VOID

    def call(self, function: Value, this: Value, arguments: Arguments) -> Value:
        return self.each(function, lambda leaf: self._call_one(leaf, this, arguments))

    def _call_one(self, function: Value, this: Value, arguments: Arguments) -> Value:
        match function:
            case Closure():
                return self._inline(function, this, arguments)
            case Native():
                return function.run(this, arguments)
            case Function():
                return self._initialize(function, this, arguments)
            case Named(name):
                handed = [this] if isinstance(this, Object) and not api.is_read_only(name) else []
                return members.call_named(self, name, [*arguments, *handed] if "." in name else arguments)
            case Foreign(origin=origin) if origin:
                return foreign.opaque(self, origin, arguments, function.name)
            case Const():
                self.throw()
        gap = self.gap(GapKind.UNKNOWN_CALL, "calls a function that is known only at run time")
        return foreign.opaque(self, Opaque(gap, tuple(self.escaped)), [this, *arguments])

    def _initialize(self, made_class: Function, this: Value, arguments: Arguments) -> Value:
        """What the constructor from `Class.create()` does."""
        prototype = heap.get(self, made_class, "prototype")
        if not isinstance(this, Object):
            name = heap.get(self, prototype, "type") if isinstance(prototype, Object) else VOID
            self.remark(RemarkKind.MISSING_NEW, str(name.value) if isinstance(name, Const) and name != VOID else "")
        elif (initialize := heap.get(self, this, "initialize")) != VOID:
            self.call(initialize, this, arguments)
        return VOID

    def _inline(self, function: Closure, this: Value, arguments: Arguments) -> Value:
        node, is_library = function.node, function.source is library_source()
        if not is_library and (problem := self._why_not_inlined(node)):
            return self._not_inlined(function, problem, [this, *arguments])
        if node.children[0].type == "async":
            return foreign.unsupported(self, "calls an async function", arguments)
        scope = Scope(function.scope)
        frame = Frame(function.source, scope, node, function.this or this, self.span if is_library else None)
        if function.source.borrowed_span:
            frame.borrowed_span = function.source.borrowed_span
        target = Target(self.fresh("call"), ("return",))
        settled = [self.settle(each, "argument") for each in arguments]
        running, self.running = self.running, self.running + (() if is_library else (node,))
        try:
            return self.block(target, lambda: self.in_frame(frame, lambda: self._run(function, settled)), scope)
        finally:
            self.running = running

    def _why_not_inlined(self, node: Node) -> str:
        if self.running.count(node) >= _MOST_REENTRIES:
            return "that calls itself"
        if len(self.running) >= _DEEPEST_CALL:
            return f"more than {_DEEPEST_CALL} calls deep"
        return "after too much code has been followed" if self.over_budget else ""

    def _not_inlined(self, function: Closure, problem: str, arguments: Arguments) -> Value:
        """The function may use any record that it can see, and assign the variables that it closes over."""
        seen: list[Value] = []
        scope: Scope | None = function.scope
        assigned = assigned_names(function.node)
        while scope:
            seen += [value for value in self.slots(scope).values() if not isinstance(value, Function)]
            for name in [name for name in self.slots(scope) if name in assigned]:
                self.put(scope, name, self.unknown())
            scope = scope.parent
        gap = self.gap(GapKind.LIMIT, f"calls a function {problem}")
        data = [each for each in arguments if not isinstance(each, Function)]
        return foreign.opaque(self, Opaque(gap, heap.hand_over(self, seen)), data)

    def _run(self, function: Closure, arguments: Arguments) -> Value:
        node, body = function.node, part(function.node, "body")
        listed = node.child_by_field_name("parameters")
        parameters = children(listed) if listed else [part(node, "parameter")]
        slots: dict[str, Value] = {}
        if node.type == "function_expression" and (own_name := node.child_by_field_name("name")):
            slots[source_of(own_name)] = function
        if node.type != "arrow_function" and b"arguments" in (body.text or b""):
            slots["arguments"] = heap.new_array(self, arguments)
        slots |= {name: VOID for parameter in parameters for name in bound_names(parameter)}
        self.fill(self.frame.scope, slots)
        for index, parameter in enumerate(parameters):
            if parameter.type == "rest_pattern":
                self.bind(children(parameter)[0], heap.new_array(self, arguments[index:]))
            else:
                self.bind(parameter, argument(arguments, index))
        return self._run_body(body) if body.type == "statement_block" else self.evaluate(body)

    def _run_body(self, body: Node) -> Value:
        scope, hoisted, statements = self.frame.scope, self.frame.source.hoisted(body), children(body)
        lexical = lexical_names(statements)
        functions = {name: self.closure(node) for name, node in hoisted.functions.items()}
        if hoisted.variables or lexical or functions:
            self.fill(scope, {**dict.fromkeys([*hoisted.variables, *lexical], VOID), **self.slots(scope), **functions})
        return self.execute_all(statements)

    def run_source(self, source: Source, scope: Scope, *, gives_value: bool = False) -> Value:
        if source.fault:
            span = source.borrowed_span or source.fault.span
            return foreign.opaque(self, Opaque(replace(source.fault, span=span, rule=self.rule.ref)))

        completion = Scope(None) if gives_value else None

        def run() -> Value:
            if completion:
                self.put(completion, COMPLETION, VOID)
            self._run_body(source.root)
            return self.slots(completion)[COMPLETION] if completion else VOID

        frame = Frame(source, scope, source.root, VOID, source.borrowed_span, completion)
        return self.block(Target(self.fresh("script"), ("return",)), lambda: self.in_frame(frame, run), completion)

    def run_text(self, code: str) -> Value:
        source = Source(Script(code), self.frame.source.application, self.span)
        return self.run_source(source, Scope(self.globals), gives_value=True)
