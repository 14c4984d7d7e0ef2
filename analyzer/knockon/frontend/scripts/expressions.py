"""Evaluates JavaScript expressions."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

from tree_sitter import Node

from knockon.frontend.scripts import builtins, foreign, heap, members, operators
from knockon.frontend.scripts.machine import is_object
from knockon.frontend.scripts.places import ACCESSES, GLOBAL_OBJECT, Places
from knockon.frontend.scripts.primitives import to_number, to_text
from knockon.frontend.scripts.scalars import FALSE, NULL, ONE, TRUE, VOID, ZERO, apply, concatenate, constant, negate
from knockon.frontend.scripts.syntax import is_accessor
from knockon.frontend.scripts.values import Arguments, Closure, Function, Named, Pattern, Value
from knockon.ir.expressions import Const, Expr, Op, Pure, Returns
from knockon.readers.syntax_trees import children, part, source_of, unescape, whole_characters

# The variable in which a class keeps its parent.
SUPER = "super"
_KEYWORDS = {"true": TRUE, "false": FALSE, "null": NULL, "undefined": VOID}


class Expressions(Places):
    def evaluate(self, node: Node) -> Value:
        if evaluator := self._EVALUATORS.get(node.type):
            return evaluator(self, node)
        return _KEYWORDS.get(node.type) or self.unsupported(node)

    @abstractmethod
    def define_class(self, node: Node) -> Value: ...

    def test(self, node: Node) -> Expr:
        """An expression with the same truth as the node's value."""
        while node.type == "parenthesized_expression":
            node = children(node)[-1]
        if node.type != "binary_expression" or (operator := part(node, "operator").type) not in ("&&", "||"):
            return self.truth(self.evaluate(node))
        left = self.test(part(node, "left"))
        arms = (lambda: self.test(part(node, "right")), lambda: left)
        return self.scalar(self.branch(left, *(arms if operator == "&&" else arms[::-1])))

    def _logical(self, operator: str, left: Value, right: Callable[[], Value]) -> Value:
        if operator == "??":
            return self.branch(operators.is_nullish(self, left), right, lambda: left)
        arms = (right, lambda: left)
        return self.branch(self.truth(left), *(arms if operator == "&&" else arms[::-1]))

    def _binary(self, node: Node) -> Value:
        # A long chain of `+` is walked in a loop, not by recursion.
        chain = [node]
        while (first := part(chain[-1], "left")).type == "binary_expression":
            chain.append(first)
        value = self.evaluate(first)
        for count, each in enumerate(reversed(chain), start=1):
            value = self._combine(part(each, "operator").type, value, part(each, "right"))
            if count % 16 == 0:
                value = self.settle(value, "t")
        return value

    def _combine(self, operator: str, left: Value, right: Node) -> Value:
        if operator in ("&&", "||", "??"):
            return self._logical(operator, left, lambda: self.evaluate(right))
        return operators.binary(self, operator, left, self.evaluate(right))

    def _unary(self, node: Node) -> Value:
        operator, operand = part(node, "operator").type, part(node, "argument")
        if operator == "!":
            return negate(self.test(operand))
        if operator == "delete":
            return self.delete(operand)
        value = self.evaluate(operand)
        if operator == "typeof":
            return self.each(value, lambda leaf: operators.type_of(self, leaf))
        if operator == "void":
            return VOID
        number = builtins.number_of(self, value)
        if operator == "~":
            return Pure("~", (number,), Returns.NUMBER)
        return apply(Op.NUMBER, number) if operator == "+" else apply(Op.SUBTRACT, ZERO, number)

    def _ternary(self, node: Node) -> Value:
        return self.branch(
            self.test(part(node, "condition")),
            lambda: self.evaluate(part(node, "consequence")),
            lambda: self.evaluate(part(node, "alternative")),
        )

    def _unless_missing(self, node: Node, owner: Value, use: Callable[[], Value]) -> Value:
        """After `?.`, the rest of the chain is skipped on null or undefined."""
        link: Node | None = node
        while self.frame.source.has_optional_chains and link and link.type in (*ACCESSES, "call_expression"):
            if link.child_by_field_name("optional_chain"):
                return self.branch(operators.is_nullish(self, owner), lambda: VOID, use)
            link = link.child_by_field_name("object") or link.child_by_field_name("function")
        return use()

    def _member(self, node: Node) -> Value:
        owner, key = self.access(node)
        return self._unless_missing(node, owner, lambda: self.get_member(owner, key))

    def _assignment(self, node: Node) -> Value:
        _, assign = self.place(part(node, "left"))
        value = self.evaluate(part(node, "right"))
        assign(value)
        return value

    def _augmented(self, node: Node) -> Value:
        read, assign = self.place(part(node, "left"))
        value = self._combine(part(node, "operator").type[:-1], read(), part(node, "right"))
        assign(value)
        return value

    def _update(self, node: Node) -> Value:
        read, assign = self.place(operand := part(node, "argument"))
        before = apply(Op.NUMBER, self.scalar(read()))
        after = apply(Op.ADD if part(node, "operator").type == "++" else Op.SUBTRACT, before, ONE)
        assign(after)
        return before if operand.start_byte == node.start_byte else after

    def _items(self, node: Node) -> list[Value]:
        """Arguments, or the items of an array literal."""
        values: list[Value] = []
        for child in children(node):
            if child.type != "spread_element":
                values.append(self.evaluate(child))
            elif (items := heap.items_of(self, spread := self.evaluate(children(child)[0]))) is not None:
                values += items
            else:
                values.append(foreign.unsupported(self, "spreads a list that is not tracked", [spread]))
        return values

    def _call(self, node: Node) -> Value:
        callee, listed = part(node, "function"), part(node, "arguments")
        if listed.type != "arguments":
            return self.unsupported(listed)
        if (callee.child_by_field_name("object") or callee).type == SUPER:
            return self.call(self._inherited(callee), self.frame.this, self._items(listed))
        if callee.type not in ACCESSES:
            function, arguments = self.evaluate(callee), self._items(listed)
            self.frame.node = node
            return self._unless_missing(node, function, lambda: self.call(function, VOID, arguments))
        owner, key = self.access(callee)
        place = self.frame.node

        def run() -> Value:
            arguments = self._items(listed)
            self.frame.node = place
            if isinstance(key, Const) and not self.is_application(owner):
                return self.call_method(owner, to_text(key.value), arguments)
            return self.call(self.get_member(owner, key), owner, arguments)

        return self._unless_missing(node, owner, run)

    def _inherited(self, callee: Node) -> Value:
        """What `super` or `super.method` calls."""
        parent = self.lookup(SUPER)
        if callee.type == SUPER:
            return parent
        if callee.type != "member_expression":
            return self.unsupported(callee)
        owner = parent if isinstance(self.frame.this, Function) else self.get_member(parent, Const("prototype"))
        return self.get_member(owner, Const(source_of(part(callee, "property"))))

    def _new(self, node: Node) -> Value:
        constructor = self.evaluate(part(node, "constructor"))
        listed = node.child_by_field_name("arguments")
        arguments = self._items(listed) if listed else []
        self.frame.node = node
        return self.each(constructor, lambda leaf: self._construct(leaf, arguments))

    def _construct(self, constructor: Value, arguments: Arguments) -> Value | None:
        if isinstance(constructor, Named):
            model = builtins.CONSTRUCTORS.get(constructor.name)
            return model(self, arguments) if model else foreign.construct_named(self, constructor.name, arguments)
        if not isinstance(constructor, Function):
            return self.call(constructor, VOID, arguments)
        instance = heap.new_object(self, {}, prototype=heap.get(self, constructor, "prototype"))
        result = self.call(constructor, instance, arguments)
        return result if is_object(result) else instance

    def _object(self, node: Node) -> Value:
        slots: dict[str, Value] = {}
        computed: list[tuple[Value, Value]] = []
        for child in children(node):
            if child.type == "pair":
                key, value = self.key(part(child, "key")), self.evaluate(part(child, "value"))
            elif child.type == "shorthand_property_identifier":
                key, value = Const(source_of(child)), self.lookup(source_of(child))
            elif child.type == "method_definition" and not is_accessor(child):
                key, value = self.key(part(child, "name")), self.closure(child)
            else:
                key = value = self.unsupported(child)
            if isinstance(key, Const) and not computed:
                slots[to_text(key.value)] = value
            else:
                computed.append((key, value))
        made = heap.new_object(self, slots)
        for key, value in computed:
            members.assign(self, made, key, value)
        return made

    def closure(self, node: Node) -> Closure:
        scope = self.frame.scope
        while scope.parent and not scope.captured:
            scope.captured, scope = True, scope.parent
        made = Closure(node, self.frame.source, self.frame.scope)
        if node.type == "arrow_function":
            made.this = self.frame.this
        return made

    def _template(self, node: Node) -> Value:
        return concatenate(
            *(
                self.text(self.evaluate(children(child)[-1]))
                if child.type == "template_substitution"
                else Const(whole_characters(unescape(source_of(child))))
                for child in children(node)
            )
        )

    def _number(self, node: Node) -> Value:
        written = source_of(node).replace("_", "").removesuffix("n")
        is_octal = written.startswith("0") and set(written) <= set("01234567")
        return constant(to_number(f"0o{written}" if is_octal else written))

    def _regex(self, node: Node) -> Value:
        written = source_of(node)
        return Pattern(Const(written), bool({"g", "y"} & set(written.rpartition("/")[2])))

    def _identifier(self, node: Node) -> Value:
        self.frame.node = node
        value = self.lookup(name := source_of(node))
        if isinstance(value, Named) and node.parent and node.parent.type not in ("new_expression", "unary_expression"):
            self.note_if_undefined(name, value)
        return value

    def _last(self, node: Node) -> Value:
        return [self.evaluate(child) for child in children(node)][-1]

    _EVALUATORS: ClassVar[dict[str, Callable[["Expressions", Node], Value]]] = {
        "identifier": _identifier,
        "this": lambda self, _: GLOBAL_OBJECT if self.frame.this in (VOID, NULL) else self.frame.this,
        "string": lambda _, node: Const(whole_characters(unescape(source_of(node)[1:-1]))),
        "template_string": _template,
        "number": _number,
        "regex": _regex,
        "array": lambda self, node: heap.new_array(self, self._items(node)),
        "object": _object,
        "class": lambda self, node: self.define_class(node),
        "function_expression": closure,
        "arrow_function": closure,
        "parenthesized_expression": _last,
        "sequence_expression": _last,
        "member_expression": _member,
        "subscript_expression": _member,
        "call_expression": _call,
        "new_expression": _new,
        "assignment_expression": _assignment,
        "augmented_assignment_expression": _augmented,
        "update_expression": _update,
        "binary_expression": _binary,
        "unary_expression": _unary,
        "ternary_expression": _ternary,
    }
