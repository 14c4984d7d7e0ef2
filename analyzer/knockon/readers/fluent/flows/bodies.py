"""Walks the function that holds the steps of a flow or of a custom action."""

from abc import ABC, abstractmethod

from tree_sitter import Node

from knockon.ir.source import Span
from knockon.readers.fluent.bundling import parameters_of
from knockon.readers.fluent.evaluation import Call, Closure, Evaluator, Scope
from knockon.readers.fluent.modules import VARIABLE_STATEMENTS
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import UNKNOWN_MEMBERS, Object, Symbol, Unknown, Value
from knockon.readers.syntax_trees import children, part

# The kind of a step that stands for such code. No lowering knows it, so it is a gap where it would run.
UNREADABLE = "code that could not be read"


def members_of(given: Value) -> dict[str, Value] | None:
    """None if it is not even known which there are."""
    if isinstance(given, Object) and UNKNOWN_MEMBERS not in given.members:
        return {name: value for name, value in given.members.items() if value is not None}
    return {} if given is None else None


def kind_named(given: Value) -> Value | str:
    """One of the SDK's own kinds of step is known by its name there, and any other by its sys_id."""
    return given.path[-1] if isinstance(given, Symbol) and given.path else given


class Body(ABC):
    """The evaluator hands each `wfa` call that it meets to `step`."""

    def __init__(self, owner: str, output: Output, evaluator: Evaluator) -> None:
        self._owner, self._output, self._evaluator = owner, output, evaluator
        self._count = 0

    @abstractmethod
    def step(self, call: Call) -> Value: ...

    @abstractmethod
    def unreadable(self, span: Span) -> Value: ...

    def _next_step(self) -> str:
        """Its sys_id. Findings are told apart by it, so it does not wait for a build to give the step's `$id` one."""
        self._count += 1
        return self._output.sys_id(None, self._owner, str(self._count))

    def walk(self, function: Value, argument: Value, span: Span) -> None:
        if not isinstance(function, Closure):
            if function is not None:
                self.unreadable(span)
            return
        scope = Scope(function.scope.module, function.scope.names.new_child())
        for pattern in parameters_of(function)[:1]:
            self._evaluator.bind(pattern, argument, scope)
        body = part(function.node, "body")
        for statement in children(body) if body.type == "statement_block" else [body]:
            self._statement(statement, scope)

    def _statement(self, statement: Node, scope: Scope) -> None:
        if statement.type in VARIABLE_STATEMENTS:
            before = dict(scope.names.maps[0])
            self._evaluator.declare(statement, scope)
            values = [value for name, value in scope.names.maps[0].items() if name not in before]
        elif statement.type in ("expression_statement", "return_statement", "empty_statement"):
            values = [self._evaluator.value(expression, scope) for expression in children(statement)]
        else:
            values = [self._evaluator.value(statement, scope)]
        if any(isinstance(value, Unknown) for value in values):
            self.unreadable(scope.module.span(statement))
