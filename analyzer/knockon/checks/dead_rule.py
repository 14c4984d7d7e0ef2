"""An active rule can never fire.

Why it matters: whoever reads the list of rules believes that it is in force. Its conditions contradict each
other or its operations, an earlier rule always makes them false, or no operation is ticked. Only rules that a save runs
are judged. A scheduled job can run the script of a rule with no operation, so that case gets a note.

Example:

    table u_claim: u_channel string, u_stage string
    rule "Pay online claims": before update on u_claim
        filter: u_channel=portal^u_channel=app
        set: u_stage=pay

Fix: Correct its conditions or its operations, or deactivate it.

    rule "Pay online claims": before update on u_claim
        filter: u_channel=portal^ORu_channel=app
        set: u_stage=pay
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("dead-rule", Severity.WARNING, __doc__)
