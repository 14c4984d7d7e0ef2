"""A suppression or a baseline entry matches no finding.

Why it matters: what it excused has been mended or has moved. Left in place, it would hide the same defect if that came
back.

Fix: Remove the comment, the entry in `knockon.toml`, or the baseline's entry.
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("stale-suppression", Severity.NOTE, __doc__)
