"""The built-in functions that are modelled in library.js."""

from functools import cache
from importlib.resources import files

from knockon.frontend.scripts.machine.state import Machine
from knockon.frontend.scripts.machine.values import Closure, Value
from knockon.frontend.scripts.syntax import Source
from knockon.ir.source import Script


@cache
def library_source() -> Source:
    return Source(Script(files(__package__).joinpath("library.js").read_text(encoding="utf-8")), "global")


def library_function(m: Machine, name: str) -> Value | None:
    source = library_source()
    node = source.hoisted(source.root).functions.get(name)
    return node and Closure(node, source, m.globals)
