"""The checks that need no solver."""

from dataclasses import replace

from knockon.api.loading import require_automation
from knockon.checks.lint import run_lint
from knockon.gating.fingerprints import fingerprinted
from knockon.gating.review import Review
from knockon.ir.findings import Report
from knockon.ir.program import Program


def lint(program: Program) -> Report:
    """Runs the checks that need no solver."""
    if all(include.is_stock for include in program.includes):
        require_automation(program)
    review = Review(program)
    linted = run_lint(program)
    return review.finish(replace(linted, findings=fingerprinted(linted.findings)), examined=review.lint_codes)
