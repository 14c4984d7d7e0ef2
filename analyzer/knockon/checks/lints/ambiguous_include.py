"""Two active script includes in one scope have the same name and different code.

Why it matters: the platform loads only one of them, and does not say which.

Example:

    include Pricing:
        function Pricing(order) { return order.u_price; }
    include Pricing:
        function Pricing(order) { return order.u_price * 2; }

Fix: Rename or deactivate one of them.
"""

from collections.abc import Iterator

from knockon.checks.check import Check, Hit
from knockon.ir.findings import Place, Severity
from knockon.ir.program import Program
from knockon.ir.rules import Include


def inspect(program: Program) -> Iterator[Hit]:
    first: dict[tuple[str, str], Include] = {}
    for include in program.includes:
        other = include if include.is_global_rule else first.setdefault((include.scope, include.name), include)
        if other.script.text != include.script.text:
            name = f"{include.scope}.{include.name}"
            related = (Place(other.script.span_at(0), "the other one"),)
            yield Hit(
                include.script.span_at(0), f"Two script includes are named {name}.", subject=name, related=related
            )


CHECK = Check("ambiguous-include", Severity.WARNING, __doc__, inspect_program=inspect)
