"""Makes lowered code readable: drops unused variables, and puts back in place the values that are used once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from knockon.frontend.scripts.queries import map_values
from knockon.frontend.scripts.scalars import VOID, negate
from knockon.ir.expressions import (
    CURRENT,
    PREVIOUS,
    Apply,
    Const,
    Expr,
    Matches,
    Pure,
    Read,
    Unknown,
    Var,
    subexpressions,
)
from knockon.ir.source import Gap, Span
from knockon.ir.statements import (
    Abort,
    Assign,
    Block,
    Body,
    Call,
    Filter,
    Follow,
    Get,
    If,
    Loop,
    Opaque,
    Open,
    OrFilter,
    QueueEvent,
    Save,
    SetOption,
    Statement,
    Step,
    Write,
    expressions_of,
    flatten,
)

# Keeps expressions shallow enough for every consumer to recurse over.
_MOST_INLINED = 40


class Tidied:
    """`body` and `result` mean what the given ones do. `gaps` lists their gaps in order."""

    def __init__(self, body: Body, result: Expr) -> None:
        self.gaps: dict[Gap, None] = {}
        self._uses: Counter[str] = Counter()
        self._definitions: defaultdict[str, list[list[str]]] = defaultdict(list)
        # The variables and records that statements other than assignments set.
        self._results: set[str] = {CURRENT, PREVIOUS}
        self._live: set[str] = set()
        self._waiting: dict[str, tuple[Assign, int]] = {}
        self._inlined = 0
        self._count_uses((*body, Assign("", result, Span())))
        statements = list(self._statements(body))
        self.result = self._expression(result)
        self.body = (*statements, *self._flush())

    def _count_uses(self, body: Body) -> None:
        needed = [""]
        for statement in flatten(body):
            names = []
            # Even when its value is unused, a read or a gap is something to report.
            matters = False
            if isinstance(statement, Opaque) and not statement.declared:
                self.gaps[statement.gap] = None
            elif isinstance(statement, Step | Get | Save):
                self._results.add(statement.result)
            elif isinstance(statement, Open | Follow):
                self._results.add(statement.record)
            for expression in expressions_of(statement):
                for each in subexpressions(expression):
                    if isinstance(each, Var):
                        names.append(each.name)
                    elif isinstance(each, Unknown) and each.gap:
                        matters |= each.gap not in self.gaps
                        self.gaps[each.gap] = None
                    elif isinstance(each, Read):
                        matters = True
            owner = statement.variable if isinstance(statement, Assign) else ""
            self._definitions[owner].append(names)
            if matters:
                needed.append(owner)
        used: list[str] = []
        while needed:
            if (name := needed.pop()) not in self._live:
                self._live.add(name)
                for names in self._definitions.get(name, ()):
                    used += names
                    needed += names
        self._uses.update(used)

    def _flush(self) -> list[Statement]:
        waiting, self._waiting = self._waiting, {}
        return [assign for assign, _ in waiting.values()]

    def _body(self, body: Body) -> Body:
        return (*self._statements(body), *self._flush())

    def _statements(self, body: Body) -> Iterator[Statement]:
        for statement in body:
            if isinstance(statement, Assign):
                yield from self._assignment(statement)
                continue
            statement = self._rewritten(statement)
            yield from self._flush()
            if isinstance(statement, If):
                yield from self._branches(statement)
            elif isinstance(statement, Block | Loop):
                yield type(statement)(statement.label, self._body(statement.body), statement.span)
            else:
                yield statement

    def _branches(self, branching: If) -> Iterator[If]:
        test, then, otherwise = branching.test, self._body(branching.then), self._body(branching.otherwise)
        if otherwise and not then:
            yield If(negate(test), otherwise, (), branching.span)
        elif then or not isinstance(test, Var):
            yield If(test, then, otherwise, branching.span)

    def _assignment(self, assign: Assign) -> Iterator[Statement]:
        name = assign.variable
        if name not in self._live:
            return
        self._inlined = 0
        assign = Assign(name, self._expression(assign.value), assign.span)
        if len(self._definitions[name]) > 1:
            yield from self._flush()
        elif self._uses[name] == 1 and self._inlined < _MOST_INLINED:
            self._waiting[name] = assign, self._inlined + 1
            return
        yield assign

    def _rewritten(self, statement: Statement) -> Statement:
        if isinstance(statement, Step | Get | Save) and statement.result not in self._uses:
            statement = replace(statement, result="")
        match statement:
            case Write() | SetOption() | Get() | Abort():
                return replace(statement, value=self._expression(statement.value))
            case If():
                return If(self._expression(statement.test), statement.then, statement.otherwise, statement.span)
            case Opaque():
                opened = tuple(filter(self._results.__contains__, statement.records))
                return replace(statement, records=opened, arguments=tuple(map(self._expression, statement.arguments)))
            case Call():
                return replace(statement, arguments=tuple(map(self._expression, statement.arguments)))
            case Filter():
                return replace(statement, query=map_values(statement.query, self._expression))
            case OrFilter():
                return replace(statement, term=replace(statement.term, value=self._expression(statement.term.value)))
            case QueueEvent(parameters=(first, second)):
                return replace(statement, parameters=(self._expression(first), self._expression(second)))
        return statement

    def _expression(self, expression: Expr) -> Expr:
        if isinstance(expression, Var):
            if (name := expression.name) not in self._waiting:
                return Var(name) if name in self._definitions or name in self._results else VOID
            assign, size = self._waiting.pop(name)
            self._inlined += size
            return assign.value
        match expression:
            case Const() | Read():
                return expression
            case Apply(op, operands):
                return Apply(op, tuple(map(self._expression, operands)))
            case Pure(name, operands, returns):
                return Pure(name, tuple(map(self._expression, operands)), returns)
            case Unknown(gap, inputs, returns):
                return Unknown(gap, tuple(map(self._expression, inputs)), returns)
            case Matches(record, query, span):
                return Matches(record, map_values(query, self._expression), span)
        return expression
