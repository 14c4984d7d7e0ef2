"""A script runs text as code.

Why it matters: whoever can edit that text runs code with the rule's rights, and no analysis can tell what it does.

Example:

    rule "Apply formula": before update on u_order
        script: current.u_total = eval(current.getValue('u_formula'));

Fix: Choose among fixed functions, or run a script field that only administrators can edit with `GlideScopedEvaluator`.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.EVAL):
        if remark.subject in ("eval", "Function", "GlideEvaluator"):
            yield Hit(remark.span, f"{remark.subject} runs text as code.", subject=remark.subject)


CHECK = Check("dynamic-code", Severity.NOTE, __doc__, inspect)
