"""What a check module declares."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from knockon.ir.findings import Finding, Severity
from knockon.ir.program import Program


@dataclass(frozen=True, slots=True)
class Check:
    """Each check module holds one, named CHECK."""

    code: str
    severity: Severity
    # The module's docstring: what, why, an example and the fix.
    manual: str | None
    # None for a finding that the solver or the loader raises.
    run: Callable[[Program], Iterable[Finding]] | None = None
    # An opt-in check runs only when selected.
    opt_in: bool = False
