"""A script's regular expressions as functions of a text, and texts that they accept."""

import re
import string
import warnings
from functools import cache

from knockon.solver.logic.terms import Op, Sort, Symbol, Term, apply
from knockon.solver.logic.text import at_leaves, in_units

_LITERAL = re.compile(r"/(.+)/(i?)")
# Escapes and groups that JavaScript and Python read differently, or that depend on what is around them.
_UNSHARED = re.compile(r"\\[^dDwWsSbnt\W]|\(\?(?!:)|\[\^?\]|\{,")
_CHARACTER = r"\[(?:\\.|[^\]])+\]|\\."
_PIECE = re.compile(rf"({_CHARACTER}|\(\?:|.)([*+?]|\{{\d+,?\d*\}})?\??")
_ALPHABET = string.ascii_letters + "1234567890 " + string.punctuation
_MOST_REPEATS = 200
# A repeated group that itself repeats or branches can backtrack for ever.
_NESTED_REPEAT = re.compile(r"[*+}|][^(]*\)+[*+{]")

_EXAMPLES: dict[Symbol, tuple[str, ...]] = {}


def test(literal: Term, subject: Term) -> Term | None:
    """Whether an expression matches a text, if the expression is one that is understood."""
    if literal.op is not Op.CONST or not (symbol := _symbol_for(literal.data)):
        return None
    return at_leaves(symbol, subject, lambda leaf: apply(symbol, leaf))


@cache
def _symbol_for(literal: str) -> Symbol | None:
    """`test()` of a literal such as /^a+$/i. None if Python might read it otherwise, or be very slow over it."""
    if not (parts := _LITERAL.fullmatch(literal)) or _UNSHARED.search(parts[1]) or _NESTED_REPEAT.search(parts[1]):
        return None
    source = re.sub(rf"{_CHARACTER}|\$", lambda found: r"\Z" if found[0] == "$" else found[0], in_units(parts[1]))
    try:
        with warnings.catch_warnings(action="error"):
            pattern = re.compile(source, re.ASCII | (re.IGNORECASE if parts[2] else 0))
            examples = _examples(parts[1])
    except (re.error, Warning, OverflowError):
        return None
    symbol = Symbol(("matches", literal), Sort.BOOL, lambda text: bool(pattern.search(in_units(text))))
    _EXAMPLES[symbol] = examples
    return symbol


def examples_for(symbol: Symbol) -> tuple[str, ...]:
    """Texts that the expression is likely to accept. Empty for any other function."""
    return _EXAMPLES.get(symbol, ())


def _examples(source: str) -> tuple[str, ...]:
    """One for each outermost alternative."""
    groups = [[""]]
    for piece, repeat in _PIECE.findall(source):
        if piece.startswith("("):
            groups.append([""])
        elif piece == "|":
            groups[-1].append("")
        elif piece not in ("^", "$", r"\b"):
            once = groups.pop()[0] if piece == ")" else next(filter(re.compile(piece).match, _ALPHABET), "")
            least = int(repeat.strip("{}").partition(",")[0]) if repeat.startswith("{") else 1
            groups[-1][-1] += once * min(least, _MOST_REPEATS)
    return tuple(groups[0])
