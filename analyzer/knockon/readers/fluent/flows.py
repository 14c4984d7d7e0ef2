"""Reads a Fluent flow into the records that Flow Designer would export for it."""

import json
from collections.abc import Mapping

from tree_sitter import Node

from knockon.ir.source import Span
from knockon.readers.fluent.evaluation import Call, Closure, Evaluator, Scope
from knockon.readers.fluent.modules import VARIABLE_STATEMENTS
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import (
    Declared,
    Object,
    Pill,
    Symbol,
    Unknown,
    Value,
    items_of,
    name_of,
    options_of,
    placed,
    snake_case,
    text_of,
)
from knockon.readers.syntax_trees import children, part

_UNKNOWN_PILL = "{{unknown}}"
_RECORD_TRIGGERS = {
    "created": "record_create",
    "updated": "record_update",
    "createdOrUpdated": "record_create_or_update",
}
_PARAMETERS = {"trigger": "trigger", "inputs": "subflow", "flowVariables": "flow_variable", "outputs": "outputs"}


def template_value(call: Call) -> Value:
    """`TemplateValue({a: 1})` as the platform writes it: a=1."""
    values = call.argument(0)
    if not isinstance(values, Object):
        return values
    terms = (f"{name}={_input(value).replace('^', '^^')}" for name, value in values.members.items())
    return placed("^".join(terms), call.span)


def approval_rules(call: Call) -> Value:
    """One rule of `wfa.approvalRules` as the platform writes it. A combination of rules is left unknown."""
    sets = items_of(options_of(call.argument(0)).get("rule_sets"))
    rules = [rule for each in sets for row in items_of(options_of(each).get("rules")) for rule in items_of(row)]
    if len(sets) != 1 or len(rules) != 1:
        return Unknown("it combines several approval rules", call.span)
    rule, action = options_of(rules[0]), _input(options_of(sets[0]).get("action"))
    approvers = "".join(f"{key[0].upper()}[{_input(rule[key])}]" for key in ("users", "groups") if rule.get(key))
    return placed(f"{action}{_input(rule.get('rule_type'))}{approvers}", call.span)


def _input(value: Value) -> str:
    text = text_of(value)
    return _UNKNOWN_PILL if text is None else text


def _inputs(*values: Value) -> str:
    members: dict[str, Value] = {}
    for value in values:
        members |= value.members if isinstance(value, Object) else {}
    return json.dumps({key: _input(each) for key, each in members.items() if key not in ("$id", "annotation")})


class FlowReader:
    """Walks one flow's body. The evaluator hands each `wfa` call that it meets to `step`."""

    def __init__(self, call: Call, output: Output, evaluator: Evaluator) -> None:
        self._call, self._output, self._evaluator = call, output, evaluator
        self._options = options_of(call.argument(0))
        self._sys_id = output.sys_id(self._options.get("$id"), "flow", name_of(self._options.get("name")))
        self._steps, self._parent = 0, ""

    def read(self) -> Declared:
        call = self._call
        fields: Mapping[str, Value | str] = {
            "name": self._options.get("name"),
            "active": self._options.get("active", True),
            "type": call.path[-1].lower(),
        }
        flow = self._output.add("sys_hub_flow", self._sys_id, fields, call.span)
        if call.path[-1] == "Flow":
            self._trigger(call.argument(1))
        parameters = Object({key: Pill((root,)) for key, root in _PARAMETERS.items()}, call.span)
        self._body(call.arguments[-1], parameters, call.span)
        return flow

    def _trigger(self, trigger: Value) -> None:
        # `wfa.trigger(kind, {$id}, inputs)` evaluates to its arguments.
        match trigger:
            case [Symbol(path), _, *inputs] if path:
                kind = _RECORD_TRIGGERS.get(path[-1], "") if "record" in path else snake_case(path[-1])
                fields = {"flow": self._sys_id, "trigger_type": kind, "trigger_inputs": _inputs(*inputs)}
                sys_id = self._output.sys_id(None, self._sys_id, "trigger")
                self._output.add("sys_hub_trigger_instance_v2", sys_id, fields, self._call.span)
            case _:
                self._output.gap("the trigger of this flow could not be read", self._call.span)

    def _body(self, function: Value, argument: Value, span: Span) -> None:
        if not isinstance(function, Closure):
            self._unreadable(span)
            return
        node, scope = function.node, Scope(function.scope.module, function.scope.names.new_child())
        lone = node.child_by_field_name("parameter")
        for parameter in [lone] if lone else children(node.child_by_field_name("parameters"))[:1]:
            self._evaluator.bind(parameter.child_by_field_name("pattern") or parameter, argument, scope)
        body = part(node, "body")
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
            self._unreadable(scope.module.span(statement))

    def _unreadable(self, span: Span) -> None:
        self._add("sys_hub_action_instance_v2", {"action_type": "code that could not be read", "values": "{}"}, span)

    def step(self, call: Call) -> Value:
        first, inputs = call.argument(0), _inputs(*call.arguments[2:])
        if call.path[1] == "action":
            name = first.path[-1] if isinstance(first, Symbol) and first.path else name_of(first) or "a custom action"
            return self._add("sys_hub_action_instance_v2", {"action_type": name, "values": inputs}, call.span)
        if call.path[1] == "subflow":
            fields = {"subflow": text_of(first) or "", "subflow_inputs": inputs}
            return self._add("sys_hub_sub_flow_instance_v2", fields, call.span)
        kind = call.path[-1]
        values = json.dumps({"items": _input(first)}) if kind == "forEach" else _inputs(*call.arguments)
        step = self._add("sys_hub_flow_logic_instance_v2", {"logic_definition": kind, "values": values}, call.span)
        outer, self._parent = self._parent, step.path[0]
        for body in call.arguments[1:]:
            if isinstance(body, Closure | Unknown):
                self._body(body, Pill((*step.path, "item")), call.span)
        self._parent = outer
        return step

    def _add(self, table: str, fields: Mapping[str, str], span: Span) -> Pill:
        self._steps += 1
        order = str(self._steps)
        sys_id = self._output.sys_id(None, self._sys_id, order)
        place = {"flow": self._sys_id, "order": order, "ui_id": sys_id, "parent_ui_id": self._parent}
        self._output.add(table, sys_id, {**fields, **place}, span)
        return Pill((sys_id,))
