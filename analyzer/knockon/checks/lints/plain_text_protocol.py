"""A script sends a request over plain HTTP.

Why it matters: anyone on the way can read or change the request, with any credentials in it.

Example:

    rule "Tell the warehouse": async insert on u_order
        script:
            var request = new sn_ws.RESTMessageV2();
            request.setEndpoint('http://warehouse.example.com/orders');
            request.execute();

Fix: Use an `https` address.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.expressions import Const
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for call in survey.calls:
        if call.name.endswith(".setEndpoint"):
            parts = (part for argument in call.arguments for part in survey.values.ingredients(argument))
            if any(isinstance(part, Const) and str(part.value).lower().startswith("http://") for part in parts):
                yield Hit(call.span, "The request goes over plain HTTP.")


CHECK = Check("plain-text-protocol", Severity.NOTE, __doc__, inspect)
