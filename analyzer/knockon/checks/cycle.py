"""Rules set each other off in a loop: one is reached again on a record, or new rows never stop.

Why it matters: the platform ends such a chain by skipping the rule and writing a line to the log, which leaves
the records half updated. Through an event, an async rule or new rows there is no such guard. It is a warning when
the values would settle by themselves, and then only a note if it goes through an SLA or takes a record that is its
own parent. A rule that only saves its own `current` is a `recursive-update` instead.

Example:

    table u_policy: u_revision integer
    table u_claim: u_revision integer, u_policy -> u_policy
    rule "Revise policy": after update on u_claim
        filter: u_revisionVALCHANGES
        script:
            var policy = new GlideRecord('u_policy');
            if (policy.get(current.getValue('u_policy'))) {
                policy.u_revision = policy.u_revision + 1;
                policy.update();
            }
    rule "Revise claims": after update on u_policy
        filter: u_revisionVALCHANGES
        script:
            var claim = new GlideRecord('u_claim');
            claim.addQuery('u_policy', current.getUniqueValue());
            claim.query();
            while (claim.next()) {
                claim.u_revision = claim.u_revision + 1;
                claim.update();
            }

Fix: Add a condition that is false the second time round, or turn rules off for one of the saves.

    rule "Revise policy": after update on u_claim
        filter: u_revisionVALCHANGES
        script:
            var policy = new GlideRecord('u_policy');
            if (policy.get(current.getValue('u_policy'))) {
                policy.setWorkflow(false);
                policy.u_revision = policy.u_revision + 1;
                policy.update();
            }
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("cycle", Severity.ERROR, __doc__)
