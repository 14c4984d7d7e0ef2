"""Regression tests of a program's rules."""

from knockon.api.loading import Paths, path_list, require_automation
from knockon.ir.program import Program
from knockon.workbench.cases.case import TestRun
from knockon.workbench.cases.reading import read_cases
from knockon.workbench.cases.running import run_cases


def test(program: Program, cases: Paths) -> TestRun:
    """Runs the cases in these files or folders, and says which rules none of them fires."""
    require_automation(program)
    return run_cases(program, read_cases(path_list(cases), program))


# Otherwise pytest would take it for a test, in any module that imports it.
test.__test__ = False  # type: ignore[attr-defined]
