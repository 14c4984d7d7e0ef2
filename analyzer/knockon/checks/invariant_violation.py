"""An invariant no longer holds once an action and all that it sets off have run.

Why it matters: the invariants say what must never happen. From a state in which they all hold, one save leads to
a state in which this one does not. Where the rules turn a harmless action into a harmful one, that is the witness
shown, since nobody sees it happen.

Example:

    table u_claim: u_payout integer, u_channel string
    rule "Limit payout": before insert update on u_claim, order 100
        filter: u_payout>1000
        abort
    rule "Portal bonus": before insert update on u_claim, order 200
        filter: u_channel=portal
        script: current.u_payout = current.u_payout + 50;
    invariant "payouts stay within 1000":
        for c in u_claim: not (c.u_payout > 1000)

Fix: Refuse the save in a before rule that runs after every rule that changes the fields concerned.

    rule "Limit payout": before insert update on u_claim, order 300
        filter: u_payout>1000
        abort
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("invariant-violation", Severity.ERROR, __doc__)
