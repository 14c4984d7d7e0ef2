"""Of two tied rules, one uses a value that the other sets, so the result depends on which runs first.

Why it matters: rules with the same order may run either way round, and the way can change with a clone or an
upgrade. The save then works on one instance and not on the next.

Example:

    table u_claim: u_handler string, u_stage string
    rule "Default handler": before insert on u_claim, order 100
        filter: u_handlerISEMPTY
        set: u_handler=intake
    rule "Start work": before insert on u_claim, order 100
        filter: u_handlerISNOTEMPTY
        set: u_stage=started

Fix: Give the rules different orders, with the one that writes before the one that reads.

    rule "Start work": before insert on u_claim, order 200
        filter: u_handlerISNOTEMPTY
        set: u_stage=started
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("order-dependence", Severity.ERROR, __doc__)
