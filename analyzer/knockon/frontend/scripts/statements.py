"""Runs JavaScript statements. Loops whose tests are constants are unrolled."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import ClassVar

from tree_sitter import Node

from knockon.frontend.scripts import heap, operators
from knockon.frontend.scripts.expressions import Expressions
from knockon.frontend.scripts.flow import Arm, Target
from knockon.frontend.scripts.scalars import NULL, ONE, TRUE, VOID, ZERO, apply, negate
from knockon.frontend.scripts.syntax import bound_names, lexical_names, loop_keyword
from knockon.frontend.scripts.values import Object, Value, tick
from knockon.ir.expressions import Const, Expr, Op, Returns
from knockon.readers.syntax_trees import children, part, source_of

COMPLETION = "completion"
_INDEX = "index"
_MOST_UNROLLED = 32


class Statements(Expressions):
    # The labels in front of the statement that is about to run.
    _labels: tuple[str, ...] = ()

    def execute(self, node: Node) -> None:
        self.spend()
        self.frame.node = node
        if node.type in self._EXECUTORS:
            self._EXECUTORS[node.type](self, node)
        elif node.type not in ("function_declaration", "empty_statement", "debugger_statement", "hash_bang_line"):
            self.unsupported(node)

    def execute_all(self, statements: Sequence[Node]) -> Value:
        for statement in statements:
            self.execute(statement)
        return VOID

    def _with_lexicals(self, statements: Sequence[Node], run: Callable[[], Value]) -> None:
        names = lexical_names(statements)
        self.in_scope(names, run) if names else run()

    def _block(self, node: Node) -> None:
        statements = children(node)
        self._with_lexicals(statements, lambda: self.execute_all(statements))

    def _expression(self, node: Node) -> None:
        value = self.evaluate(children(node)[0])
        if self.frame.completion:
            self.put(self.frame.completion, COMPLETION, value)

    def _declaration(self, node: Node) -> None:
        for declarator in children(node):
            if initial := declarator.child_by_field_name("value"):
                self.bind(part(declarator, "name"), self.evaluate(initial))

    def _if(self, node: Node) -> None:
        test = self.test(part(node, "condition"))
        alternative = node.child_by_field_name("alternative")
        self.frame.node = node
        self.branch(
            test,
            lambda: self.execute(part(node, "consequence")),
            lambda: self.execute_all(children(alternative) if alternative else ()),
            as_value=False,
        )

    def _leave(self, node: Node) -> None:
        keyword = node.type.removesuffix("_statement")
        operands = children(node)
        jump = keyword
        value: Value = VOID
        if keyword in ("break", "continue"):
            jump = " ".join([keyword, *map(source_of, operands)])
        elif operands:
            value = self.settle(self.evaluate(operands[0]), keyword)
        self.frame.node = node
        target = self.target_for(jump)
        if target is None:
            self.unsupported(node)
        else:
            self.jump(target, value)

    def _labelled(self, node: Node) -> None:
        label, body = source_of(part(node, "label")), part(node, "body")
        if body.type.startswith(("for_", "while_", "do_", "labeled_")):
            self._labels += (label,)
        self.block(Target(self.fresh(label), (f"break {label}",)), lambda: self.execute(body))

    def _switch(self, node: Node) -> None:
        """Nested blocks, one a case: a jump to the end of a case's block runs its statements and falls through."""
        subject = self.evaluate(part(node, "value"))
        cases = [(case, Target(self.fresh("case"))) for case in children(part(node, "body"))]
        end = Target(self.fresh("switch"), ("break",))

        def dispatch() -> None:
            for case, target in cases:
                if label := case.child_by_field_name("value"):
                    matches = operators.equal(self, subject, self.evaluate(label), strict=True)
                    self.frame.node = case
                    self.branch(matches, partial(self.jump, target))
            self.jump(next((target for case, target in cases if case.type == "switch_default"), end))

        def through(count: int) -> None:
            if not count:
                return dispatch()
            case, target = cases[count - 1]
            self.block(target, lambda: through(count - 1))
            self.execute_all(case.children_by_field_name("body"))
            return None

        statements = [each for case, _ in cases for each in case.children_by_field_name("body")]
        self._with_lexicals(statements, lambda: self.block(end, lambda: through(len(cases))))

    def _try(self, node: Node) -> None:
        handler, finalizer = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
        frame = self.frame

        def finalize() -> None:
            if finalizer:
                self.in_frame(frame, lambda: self.execute_all([part(finalizer, "body")]))

        def attempt() -> None:
            self.execute(part(node, "body"))
            self.jump(end)

        def guarded() -> None:
            if not handler:
                return attempt()
            error = self.block(Target(self.fresh("try"), ("throw",)), attempt)
            parameter = handler.child_by_field_name("parameter")

            def handle() -> Value:
                if parameter:
                    self.bind(parameter, error)
                return self.execute_all([part(handler, "body")])

            self.in_scope(bound_names(parameter) if parameter else (), handle)
            return None

        end = Target(self.fresh("tried"), on_passing=finalize)
        self.block(end, guarded)
        finalize()

    @contextmanager
    def _looping(self) -> Iterator[Callable[[Arm], Value]]:
        """Gives a function that runs one pass of the loop's body."""
        answers = ("continue", *(f"continue {label}" for label in self._labels))
        self._labels = ()
        self.loop_starts.append(tick())
        try:
            yield lambda body: self.block(Target(self.fresh("pass"), answers), body)
        finally:
            self.loop_starts.pop()

    def _loop(self, test: Callable[[], Expr], body: Arm, advance: Arm, *, unroll: bool = True) -> None:
        node = self.frame.node

        def one_pass(loop: Target) -> None:
            goes_on = test()
            self.frame.node = node
            self.branch(negate(goes_on), lambda: self.jump(loop))
            run_pass(body)
            advance()

        def unrolled() -> None:
            for _ in range(_MOST_UNROLLED + 1):
                take_back = self.checkpoint()
                goes_on = self.known(test())
                if goes_on is None:
                    take_back()
                    self.repeat(one_pass, ("break",))
                if not goes_on:
                    return
                if self.over_budget:
                    break
                run_pass(body)
                advance()
            raise _NotUnrolled

        with self._looping() as run_pass:
            start_again = self.checkpoint()
            try:
                if unroll:
                    self.block(Target(self.fresh("loop"), ("break",)), unrolled)
                    return
            except _NotUnrolled:
                start_again()
            self.frame.node = node
            self.repeat(one_pass, ("break",))

    def _while(self, node: Node) -> None:
        condition, body = part(node, "condition"), part(node, "body")
        unroll = "next" not in (written := source_of(condition)) and "true" not in written
        self._loop(lambda: self.test(condition), lambda: self.execute(body), lambda: None, unroll=unroll)

    def _do(self, node: Node) -> None:
        def stop_unless_repeated() -> None:
            if loop := self.target_for("break"):
                self.branch(negate(self.test(part(node, "condition"))), lambda: self.jump(loop))

        self._loop(lambda: TRUE, lambda: self.execute(part(node, "body")), stop_unless_repeated, unroll=False)

    def _for(self, node: Node) -> None:
        start, condition = part(node, "initializer"), part(node, "condition")
        increment = node.child_by_field_name("increment")
        endless = condition.type == "empty_statement"

        def run() -> Value:
            self.execute(start) if start.type.endswith(("declaration", "statement")) else self.evaluate(start)
            self.frame.node = node
            self._loop(
                lambda: TRUE if endless else self.test(condition),
                lambda: self.execute(part(node, "body")),
                lambda: self.evaluate(increment) if increment else None,
                unroll=not endless,
            )
            return VOID

        labels, self._labels = self._labels, ()
        self._with_lexicals([start], lambda: self._relabelled(labels, run))

    def _relabelled(self, labels: tuple[str, ...], run: Callable[[], Value]) -> Value:
        self._labels = labels
        return run()

    def _for_each(self, node: Node) -> None:
        labels, self._labels = self._labels, ()
        subject, variable = self.evaluate(part(node, "right")), part(node, "left")
        names = list(bound_names(variable)) if loop_keyword(node) in ("let", "const") else []
        walk = self._over_items if part(node, "operator").type == "of" else self._over_keys

        def visit(value: Value) -> Value:
            def run() -> Value:
                self.bind(variable, value)
                return self.execute_all([part(node, "body")])

            return self.in_scope(names, run) if names else run()

        self.frame.node = node
        self.each(subject, lambda leaf: self._relabelled(labels, lambda: walk(leaf, visit)))

    def _over_items(self, subject: Value, visit: Callable[[Value], Value]) -> Value:
        counter = heap.new_object(self, {_INDEX: ZERO})

        def index() -> Expr:
            return self.scalar(self.slots(counter)[_INDEX])

        self._loop(
            lambda: apply(Op.LESS, index(), self.scalar(self.get_member(subject, Const("length")))),
            lambda: visit(self.get_member(subject, index())),
            lambda: self.put(counter, _INDEX, apply(Op.ADD, index(), ONE)),
        )
        return VOID

    def _over_keys(self, subject: Value, visit: Callable[[Value], Value]) -> Value:
        if subject in (NULL, VOID):
            self._labels = ()
            return VOID
        slots = heap.enumerable(self, subject) if isinstance(subject, Object) else None
        if slots is None or len(slots) > _MOST_UNROLLED * 4:
            source = heap.summary(self, [subject])
            self._loop(
                lambda: self.unknown([source], Returns.BOOLEAN),
                lambda: visit(self.unknown([source], Returns.TEXT)),
                lambda: None,
                unroll=False,
            )
            return VOID

        def all_passes() -> None:
            for key, held in slots.items():
                one_pass = partial(run_pass, partial(visit, Const(key)))
                self.branch(heap.presence(held), one_pass, as_value=False)

        with self._looping() as run_pass:
            return self.block(Target(self.fresh("loop"), ("break",)), all_passes)

    _EXECUTORS: ClassVar[dict[str, Callable[["Statements", Node], None]]] = {
        "expression_statement": _expression,
        "variable_declaration": _declaration,
        "lexical_declaration": _declaration,
        "class_declaration": lambda self, node: self.bind(part(node, "name"), self.define_class(node)),
        "statement_block": _block,
        "if_statement": _if,
        "switch_statement": _switch,
        "try_statement": _try,
        "while_statement": _while,
        "do_statement": _do,
        "for_statement": _for,
        "for_in_statement": _for_each,
        "labeled_statement": _labelled,
        **dict.fromkeys(("return_statement", "throw_statement", "break_statement", "continue_statement"), _leave),
    }


class _NotUnrolled(Exception):
    """The loop has more passes than are worth writing out."""
