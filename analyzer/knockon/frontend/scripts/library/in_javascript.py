"""The built-in functions that are modelled in JavaScript itself."""

from functools import cache
from importlib.resources import files

from knockon.frontend.scripts.machine.state import Machine
from knockon.frontend.scripts.machine.values import Closure
from knockon.frontend.scripts.syntax import Source
from knockon.ir.source import Script

_FILES = ("library.js", "records.js", "glide_query.js")


@cache
def library_source() -> Source:
    texts = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in _FILES)
    return Source(Script("\n".join(texts)), "global")


def library_function(m: Machine, name: str) -> Closure | None:
    source = library_source()
    node = source.hoisted(source.root).functions.get(name)
    return Closure(node, source, m.globals) if node else None
