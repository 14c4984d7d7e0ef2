"""A rule waits for another system while the user waits for the rule.

Why it matters: every save is as slow as the other system, and hangs when that is down.

Example:

    rule "Tell the warehouse": after insert on u_order
        script: new sn_ws.RESTMessageV2('Warehouse', 'post').execute();

Fix: Make the rule async, or queue an event and call from its script action.

    rule "Tell the warehouse": async insert on u_order
        script: new sn_ws.RESTMessageV2('Warehouse', 'post').execute();
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity

_WAITING = re.compile(r"(.*\.)?((REST|SOAP)Message(V2)?\.(execute|post)|\w+\.waitForResponse)")


def inspect(survey: Survey) -> Iterator[Hit]:
    if survey.keeps_user_waiting:
        for call in survey.calls:
            if _WAITING.fullmatch(call.name):
                yield Hit(call.span, f"{call.name}() keeps the user waiting for another system.", subject=call.name)


CHECK = Check("blocking-outbound-call", Severity.NOTE, __doc__, inspect)
