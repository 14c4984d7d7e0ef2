"""Looks a finding up by its fingerprint."""

from dataclasses import replace

from knockon.api.checking import check
from knockon.api.linting import lint
from knockon.api.loading import Paths
from knockon.errors import IncompleteError, InputError
from knockon.gating.fingerprints import LENGTH
from knockon.ir.findings import Finding, Report
from knockon.ir.program import Program
from knockon.runtime.deadlines import seconds_until
from knockon.search.running import Progress

_SHORTEST = 4


def finding_with(
    program: Program,
    fingerprint: str,
    invariants: Paths = (),
    deadline: float | None = None,
    progress: Progress | None = None,
) -> Finding:
    """The start of a fingerprint will do. A finding that is suppressed, or in the baseline, counts too."""
    wanted = fingerprint.strip().lower()
    if len(wanted) < _SHORTEST:
        raise InputError(f"'{fingerprint}' is too short for a fingerprint. `knockon check --verbose` shows them.")
    program = replace(program, settings=replace(program.settings, baseline=""))

    def among(report: Report) -> list[Finding]:
        return [each for each in (*report.findings, *report.suppressed) if each.fingerprint.startswith(wanted)]

    if len(wanted) == LENGTH and (linted := among(lint(program))):
        return linted[0]
    report = check(program, invariants=invariants, time_limit=seconds_until(deadline), progress=progress)
    if len(found := among(report)) == 1:
        return found[0]
    if found:
        raise InputError(f"{len(found)} fingerprints start with {wanted}. Give the whole of one.")
    if report.unfinished:
        raise IncompleteError(f"The finding {wanted} was not met, in an incomplete run: {report.unfinished[0]}")
    raise InputError(
        f"No finding has the fingerprint {wanted}. `knockon check --verbose` shows them. "
        "Give the same paths and --invariants as there."
    )
