"""A business rule is on the table `global`.

Why it matters: its script is loaded for every transaction, whether or not anything calls it.

Example:

    rule "Helpers": before none on global
        script: function isRush(order) { return order.u_kind == 'rush'; }

Fix: Move the functions to a script include, which is loaded only when it is used.
"""

from collections.abc import Iterator

from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.program import Program


def inspect(program: Program) -> Iterator[Hit]:
    for include in program.includes:
        if include.is_global_rule:
            message = f"The global rule {include.name} is loaded for every transaction."
            yield Hit(include.script.span_at(0), message, "global", subject=include.sys_id)


CHECK = Check("global-table-rule", Severity.NOTE, __doc__, inspect_program=inspect, opt_in=True)
