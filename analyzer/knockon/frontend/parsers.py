"""Builds the parser of each grammar once. lark is slow to import, so that waits for the first use."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lark import Lark


@cache
def parser_for(grammar: str, *starts: str, keeps_positions: bool = False) -> "Lark":
    from lark import Lark

    text = files("knockon.grammars").joinpath(f"{grammar}.lark").read_text("utf-8")
    return Lark(text, parser="lalr", start=list(starts or ["start"]), propagate_positions=keeps_positions)
