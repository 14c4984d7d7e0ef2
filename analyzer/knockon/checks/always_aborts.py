"""The rules refuse one operation on a table, whatever the record.

Why it matters: usually the test was meant to be in the script, but a rule with Abort action ticked refuses the
save whenever its conditions hold, and does not run its script at all.

Example:

    table u_claim: u_amount integer
    rule "Refuse negative amounts": before insert on u_claim
        abort
        script: if (current.u_amount < 0) current.setAbortAction(true);

Fix: Give the rule a condition that says which saves to refuse. If none is meant to go through, an ACL says so
more plainly.

    rule "Refuse negative amounts": before insert on u_claim
        filter: u_amount<0
        abort
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("always-aborts", Severity.WARNING, __doc__)
