"""A script calls Java directly, or uses the first REST or SOAP message API.

Why it matters: the platform removes these from release to release, and scoped applications cannot use them.

Example:

    rule "Encode": before insert on u_order
        script: current.u_code = Packages.com.glide.util.StringUtil.base64Encode(current.u_ref);

Fix: Use the Glide class that replaces it, such as `GlideStringUtil` or `sn_ws.RESTMessageV2`.

    rule "Encode": before insert on u_order
        script: current.u_code = GlideStringUtil.base64Encode(current.u_ref);
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind

_RETIRED = ("RESTMessage", "SOAPMessage")


def inspect(survey: Survey) -> Iterator[Hit]:
    for remark in survey.remarks(RemarkKind.JAVA_PACKAGE):
        yield Hit(remark.span, f"{remark.subject} is a direct call into Java.", subject=remark.subject)
    for call in survey.calls:
        if (name := call.name.partition(".")[0]) in _RETIRED:
            yield Hit(call.span, f"{name} has been replaced by sn_ws.{name}V2.", subject=name)


CHECK = Check("retired-api", Severity.NOTE, __doc__, inspect)
