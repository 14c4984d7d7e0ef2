"""A rule calls another system, and neither logs nor shows anything.

Why it matters: when the call fails, nothing records that it did.

Example:

    rule "Tell the warehouse": async insert on u_order
        script: new sn_ws.RESTMessageV2('Warehouse', 'post').execute();

Fix: Test the response's status, and log a failure with `gs.error()`.

    rule "Tell the warehouse": async insert on u_order
        script:
            var response = new sn_ws.RESTMessageV2('Warehouse', 'post').execute();
            if (response.haveError()) gs.error(response.getErrorMessage());
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity

_REQUEST = re.compile(r"(.*\.)?(REST|SOAP)MessageV2\.execute")
_TRACE = re.compile(r"gs\.(error|warn|info|log\w*|addErrorMessage)|GSLog\.\w+")


def inspect(survey: Survey) -> Iterator[Hit]:
    if not any(_TRACE.fullmatch(call.name) for call in survey.calls):
        for call in survey.calls:
            if _REQUEST.fullmatch(call.name):
                yield Hit(call.span, "A failure of this call leaves no trace.")


CHECK = Check("unlogged-call-failure", Severity.NOTE, __doc__, inspect, opt_in=True)
