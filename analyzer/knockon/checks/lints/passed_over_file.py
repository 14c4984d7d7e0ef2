"""A file may hold configuration, but is in a form that is not read.

Why it matters: every other result is silent about what it holds, and no invariant can be proved without it. Such files
are old Excel workbooks, archives other than zip, symbolic links, and lists whose headings are not known.

Fix: Convert the file as the message says. If it is no part of the export, add it to `exclude` in `knockon.toml`.
"""

from collections.abc import Iterator
from pathlib import PurePath

from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.program import Program
from knockon.ir.source import GapKind


def inspect(program: Program) -> Iterator[Hit]:
    for gap in program.gaps:
        if gap.kind is GapKind.PASSED_OVER:
            yield Hit(gap.span, f"The file was not read in full: {gap.reason}.", subject=PurePath(gap.span.path).name)


CHECK = Check("passed-over-file", Severity.WARNING, __doc__, inspect_program=inspect)
