"""The pure functions that the solver knows more of than that equal operands give equal results."""

import re
from collections.abc import Callable

from knockon.ir.expressions import Const, Expr, Pure
from knockon.solver.logic import patterns, text
from knockon.solver.logic.terms import Op, Symbol, Term, apply, const, less
from knockon.solver.logic.values import UNDEFINED, Value, boolean, choose, number, string


def known_value(call: Pure, text_of: Callable[[Expr], Term]) -> Value | None:
    def cut(symbol: Symbol, subject: Expr, where: int) -> Value:
        return string(text.cut(symbol, text_of(subject), const(where)))

    match call.name, call.operands:
        case "test", (literal, subject):
            matches = patterns.test(text_of(literal), text_of(subject))
            return None if matches is None else boolean(matches)
        case "substring" | "substr" | "slice", (subject, Const(0), Const(int(size))) if size > 0:
            return cut(text.PREFIX, subject, size)
        case "charAt", (subject, Const(0)):
            return cut(text.PREFIX, subject, 1)
        case "substr" | "slice", (subject, Const(int(start))) if start < 0:
            return cut(text.SUFFIX, subject, -start)
        case "length", (Pure("split", (subject, Const(str(separator)))),) if len(separator) == 1:
            return number(text.count_pieces(text_of(subject), const(separator)))
        case "at", (Pure("split", (subject, Const(str(separator)))), index) if len(separator) == 1:
            if text_of(index) is const("0"):
                return string(text.first_piece(text_of(subject), const(separator)))
            if (place := text_of(index)).op is Op.CONST and re.fullmatch(r"[1-9]\d?", place.data):
                whole, at = text_of(subject), const(int(place.data))
                piece = text.at_leaves(
                    (separator, at), whole, lambda leaf: apply(text.PIECE, leaf, const(separator), at)
                )
                return choose(less(at, text.count_pieces(whole, const(separator))), string(piece), UNDEFINED)
    return None
