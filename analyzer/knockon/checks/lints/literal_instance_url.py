"""A script holds the address of one ServiceNow instance.

Why it matters: after a clone or a move, links and requests still go to that instance.

Example:

    rule "Link": before insert on u_order
        script: current.u_link = 'https://example.service-now.com/u_order.do?sys_id=' + current.sys_id;

Fix: Build the address from `gs.getProperty('glide.servlet.uri')`.

    rule "Link": before insert on u_order
        script: current.u_link = gs.getProperty('glide.servlet.uri') + 'u_order.do?sys_id=' + current.sys_id;
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity

_INSTANCE = re.compile(r"https?://([\w-]+\.service-now\.com)", re.IGNORECASE)


def inspect(survey: Survey) -> Iterator[Hit]:
    for text, span in survey.texts:
        if found := _INSTANCE.search(text):
            yield Hit(span, f"The script names the instance {found[1]}.", subject=found[1])


CHECK = Check("literal-instance-url", Severity.NOTE, __doc__, inspect)
