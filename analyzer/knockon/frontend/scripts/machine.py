"""What the models of the language and of the platform have to work with while one script is lowered."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NoReturn, TypeAlias

from tree_sitter import Node

from knockon.frontend.scripts.flow import Target
from knockon.frontend.scripts.loops import Loops
from knockon.frontend.scripts.scalars import FALSE, NULL, NULLISH, TRUE, UNTRACKED, VOID, apply, kinds_of, text
from knockon.frontend.scripts.syntax import Source
from knockon.frontend.scripts.values import (
    ABSENT,
    Arguments,
    Choice,
    Element,
    Foreign,
    Named,
    Record,
    Scope,
    Thing,
    Value,
    leaves,
)
from knockon.ir.expressions import Const, Expr, Form, Op, Read, Returns, Unknown
from knockon.ir.program import Program
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import Remark, Rule
from knockon.ir.source import Gap, GapKind, Span
from knockon.ir.statements import THROWN, Call


@dataclass(slots=True)
class Frame:
    """One running function, or the top level of a script."""

    source: Source
    scope: Scope
    node: Node
    this: Value = VOID
    # Stands for every place in code that the user did not write.
    borrowed_span: Span | None = None
    # For a condition: where the value of its latest expression statement is kept.
    completion: Scope | None = None


class Machine(Loops):
    def __init__(self, program: Program, rule: Rule, frame: Frame) -> None:
        super().__init__()
        self.program = program
        self.rule = rule
        self.frame = frame
        self.uncaught = Target(THROWN, ("throw",))
        self.targets.append(self.uncaught)
        self.in_async_script = False
        # The functions that are being inlined, outermost first.
        self.running: tuple[Node, ...] = ()
        self.tables: dict[str, str] = {}
        self.remarks: dict[Remark, None] = {}
        # Records that untracked values may be aliases of.
        self.escaped: dict[str, None] = {}
        # When each loop that is running began, and when each record last stepped to another row.
        self.loop_starts: list[int] = []
        self.last_steps: dict[Record, int] = {}

    @abstractmethod
    def call(self, function: Value, this: Value, arguments: Arguments) -> Value: ...

    @abstractmethod
    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value: ...

    @abstractmethod
    def run_text(self, code: str) -> Value:
        """The value of a `javascript:` expression."""

    @abstractmethod
    def library_function(self, name: str) -> Value | None:
        """A built-in function that is modelled in JavaScript."""

    @abstractmethod
    def primitive(self, thing: Thing) -> Expr:
        """What an object or an unresolved name is when a scalar is needed."""

    @property
    def span(self) -> Span:
        return self.frame.borrowed_span or self.frame.source.span(self.frame.node)

    def gap(self, kind: GapKind, reason: str, call: str = "") -> Gap:
        return Gap(kind, reason, self.span, self.rule.ref, call)

    def remark(self, kind: RemarkKind, subject: str) -> None:
        self.remarks[Remark(kind, subject, self.span)] = None

    def unknown(self, inputs: Iterable[Value] = (), returns: Returns = Returns.ANY, gap: Gap | None = None) -> Expr:
        return self.capture(Unknown(gap, self.inputs(inputs), returns))

    def inputs(self, values: Iterable[Value]) -> tuple[Expr, ...]:
        """Those of the values that can be had as scalars without running any code, but for constants."""
        reached = (leaf for value in values for leaf in leaves(value))
        plain = (leaf for leaf in reached if isinstance(leaf, (Element, Foreign)) or not isinstance(leaf, Thing))
        return tuple(self.scalar(leaf) for leaf in plain if not isinstance(leaf, Const))

    def read(self, element: Element, form: Form) -> Expr:
        return self.capture(Read(element.record.name, element.path, form, element.span), element.path[-1])

    def scalar(self, value: Value) -> Expr:
        """The value as it is now."""
        if not isinstance(value, Thing):
            return value
        if isinstance(value, Element):
            return self.read(value, Form.ELEMENT)
        if isinstance(value, Choice):
            return self.scalar(self.each(value, self.scalar))
        if isinstance(value, Foreign):
            return value.value
        return VOID if value is ABSENT else self.primitive(value)

    def text(self, value: Value) -> Expr:
        return text(self.scalar(value))

    def truth(self, value: Value) -> Expr:
        """An expression that is truthy exactly when the value is."""
        if isinstance(value, Choice):
            return self.scalar(self.each(value, self.truth))
        if isinstance(value, Const):
            return TRUE if self.known(value) else FALSE
        return TRUE if is_object(value) else self.scalar(value)

    def announce(self, name: str, arguments: Arguments) -> None:
        """A call that changes no record."""
        scalars = tuple(self.unknown() if is_object(value) else self.scalar(value) for value in arguments)
        self.out.append(Call(name, scalars, self.span))

    def throw(self, error: Value | None = None) -> NoReturn:
        target = self.target_for("throw") or self.uncaught
        self.jump(target, error or (VOID if target is self.uncaught else Foreign("Error", self.unknown())))

    def throw_if(self, test: Expr) -> None:
        self.branch(test, self.throw)

    def may_throw(self) -> None:
        """Lets a call that can fail reach the handler that the script has for it."""
        if self.target_for("throw") is not self.uncaught:
            self.throw_if(self.unknown(returns=Returns.BOOLEAN))

    def throw_if_nullish(self, value: Expr) -> None:
        if kinds_of(value) & (NULLISH | UNTRACKED) == NULLISH and (isinstance(value, Const) or not self.known(value)):
            self.throw_if(apply(Op.EQUAL, value, NULL))

    def catching(self, run: Callable[[], Value | None]) -> None:
        self.block(Target(self.fresh("try"), ("throw",)), run)

    def in_frame(self, frame: Frame, run: Callable[[], Value]) -> Value:
        outer, self.frame = self.frame, frame
        try:
            return run()
        finally:
            self.frame = outer

    def in_scope(self, names: Iterable[str], run: Callable[[], Value]) -> Value:
        scope = Scope(self.frame.scope)
        self.fill(scope, dict.fromkeys(names, VOID))
        return self.in_frame(replace(self.frame, scope=scope), run)


def is_object(value: Value) -> bool:
    """Whether it is certain to be an object with JavaScript's ordinary identity and truth."""
    return isinstance(value, Thing) and not isinstance(value, (Element, Foreign, Named, Choice)) and value is not ABSENT


Model: TypeAlias = Callable[[Machine, Arguments], Value | None]
