"""A script holds the password of an outbound request.

Why it matters: anyone who can read the rule, an update set or the repository has it.

Example:

    rule "Tell the warehouse": async insert on u_order
        script:
            var request = new sn_ws.RESTMessageV2('Warehouse', 'post');
            request.setBasicAuth('shop', 'example-password');
            request.execute();

Fix: Change the password, and keep the new one in an authentication profile or a credential record.

    rule "Tell the warehouse": async insert on u_order
        script: new sn_ws.RESTMessageV2('Warehouse', 'post').execute();
"""

from collections.abc import Iterator
from dataclasses import replace

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for call in survey.calls:
        if call.name.endswith(".setBasicAuth") and len(call.arguments) > 1 and survey.values.text(call.arguments[-1]):
            # The line itself is left out, so that reports do not spread the password.
            yield Hit(replace(call.span, excerpt=""), "The script holds the password of an outbound request.")


CHECK = Check("inline-credentials", Severity.WARNING, __doc__, inspect)
