"""The conversation with Z3, in SMT-LIB text."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from knockon.solver.terms import Concrete, Op, Sort, Symbol, Term, reachable

# Z3's own count of work, so that an answer does not depend on the machine.
SEARCH_EFFORT, PROOF_EFFORT = 750_000, 10_000_000
_BRIEF_EFFORT = 60_000
# A few of its procedures do not count their work, so a time limit backs it up: many times what the effort takes.
_EFFORT_A_MILLISECOND, _SPARE_MILLISECONDS = 250, 5_000

_PRELUDE = """
(set-option :produce-unsat-cores true)
(set-option :pp.decimal false)
(declare-sort Text 0)
(declare-fun is_new (Text) Bool)
"""
IS_NEW = Symbol("is new", Sort.BOOL)
_TOKEN = re.compile(r"[()]|[^\s()]+")


class Z3:
    """One context. Definitions are kept from one question to the next; assertions are not."""

    def __init__(self, effort: int) -> None:
        self._effort = effort
        self._names: dict[Term, str] = {}
        self._defined: set[Term] = set()
        self._functions: dict[tuple[Symbol, tuple[str, ...]], str] = {(IS_NEW, (Sort.TEXT,)): "is_new"}
        self._wishes: dict[Term, str] = {}
        timeout = effort // _EFFORT_A_MILLISECOND + _SPARE_MILLISECONDS
        self._pending = [_PRELUDE, f"(set-option :timeout {timeout})", "(push)"]

    @cached_property
    def _context(self) -> Any:
        import z3

        return z3.Context()

    def _send(self, command: str) -> str:
        import z3

        script, self._pending = "\n".join([*self._pending, command]), []
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), script))

    def pose(self, constraints: Sequence[Term], wishes: Sequence[Term], cone: Sequence[Term]) -> None:
        """Replaces the last question. `cone` holds every term under the constraints and the wishes."""
        self._pending.append("(pop)")
        self._define(cone)
        for wish in wishes:
            if wish not in self._wishes:
                self._wishes[wish] = f"w{len(self._wishes)}"
                self._pending.append(f"(declare-const {self._wishes[wish]} Bool)")
        names = self._names
        self._pending.append("(push)")
        self._pending += [f"(assert {names[term]})" for term in constraints]
        self._pending += [f"(assert (=> {self._wishes[wish]} {names[wish]}))" for wish in wishes]
        texts = [term for term in cone if term.sort is Sort.TEXT]
        atoms = [names[term] for term in texts if term.op in (Op.CONST, Op.NEW_ID)]
        if len(atoms) > 1:
            self._pending.append(f"(assert (distinct {' '.join(atoms)}))")
        if any(term.op is Op.NEW_ID for term in texts):
            for term in texts:
                if term.op is Op.NEW_ID:
                    self._pending.append(f"(assert (is_new {names[term]}))")
                elif term.op is Op.CONST or (term.op is Op.APPLY and term.data.is_input):
                    self._pending.append(f"(assert (not (is_new {names[term]})))")

    def check(self, wishes: Sequence[Term] = (), *, briefly: bool = False) -> bool | None:
        """Whether the question and these wishes can hold together. None when Z3 gave up."""
        self._pending.append(f"(set-option :rlimit {_BRIEF_EFFORT if briefly else self._effort})")
        answer = self._send(f"(check-sat-assuming ({' '.join(self._wishes[wish] for wish in wishes)}))").strip()
        return {"sat": True, "unsat": False}.get(answer)

    def clashing(self, wishes: Sequence[Term]) -> list[Term]:
        """After a failed check, those of its wishes that took part in the failure."""
        core = set(_TOKEN.findall(self._send("(get-unsat-core)")))
        return [wish for wish in wishes if self._wishes[wish] in core]

    def values(self, wanted: Sequence[Term]) -> dict[Term, Concrete]:
        """After a successful check. A text's value is the name of an atom."""
        if not wanted:
            return {}
        stack: list[list[Any]] = [[]]
        for token in _TOKEN.findall(self._send(f"(get-value ({' '.join(self._names[term] for term in wanted)}))")):
            if token == "(":
                stack.append([])
            else:
                item = stack.pop() if token == ")" else token
                stack[-1].append(item)
        return {term: _value(pair[-1], term.sort) for term, pair in zip(wanted, stack[0][0], strict=True)}

    def _define(self, cone: Sequence[Term]) -> None:
        names = self._names
        for term in reachable(cone, self._defined):
            if term.op is Op.CONST and term.sort is not Sort.TEXT:
                names[term] = _literal(term)
                continue
            name = names[term] = f"t{len(names)}"
            if not term.args:
                self._pending.append(f"(declare-const {name} {term.sort})")
                continue
            head = self._function(term) if term.op is Op.APPLY else term.op
            operands = " ".join([names[arg] for arg in term.args])
            self._pending.append(f"(define-fun {name} () {term.sort} ({head} {operands}))")

    def _function(self, call: Term) -> str:
        signature = (call.data, tuple(arg.sort for arg in call.args))
        if signature not in self._functions:
            name = self._functions[signature] = f"f{len(self._functions)}"
            self._pending.append(f"(declare-fun {name} ({' '.join(signature[1])}) {call.sort})")
        return self._functions[signature]


def _literal(term: Term) -> str:
    if term.sort is Sort.BOOL:
        return "true" if term.data else "false"
    size = abs(term.data)
    digits = str(size) if term.sort is Sort.INT else f"(/ {size.numerator}.0 {size.denominator}.0)"
    return f"(- {digits})" if term.data < 0 else digits


def _value(expression: Any, sort: str) -> Concrete:
    if sort is Sort.TEXT:
        return str(expression)
    if sort is Sort.BOOL:
        return bool(expression == "true")
    number = _number(expression)
    return int(number) if sort is Sort.INT else number


def _number(expression: Any) -> Fraction:
    match expression:
        case str():
            return Fraction(expression)
        case ["-", size]:
            return -_number(size)
        case ["/", numerator, denominator]:
            return _number(numerator) / _number(denominator)
    # An irrational root, which no field can hold. The witness will fail its replay.
    return Fraction(0)
