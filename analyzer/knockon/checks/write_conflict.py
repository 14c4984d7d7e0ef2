"""Two rules disagree, within a single save, on the value of a record's field.

Why it matters: only the last write is stored, and no screen shows that the other was lost. When the two rules
have the same order, or run as engines or background jobs, the platform does not say which is last, so the result
can differ between instances: that is an error. When the order is fixed it is a warning that names the winner. A
rule on another record that replaces the value which the action asked for counts too.

Journal entries do not count, nor does a write that is computed from the value it replaces or that belongs to a
refused save. A later rule that first checks for the earlier one's value is moving the record on, and is no conflict
unless the two are tied. Where the order is fixed, it is only a note if the later rule is a roll-up, if both copy the
field from other records, if it follows an SLA, or if it takes a record that is its own parent.

Example:

    table u_claim: u_amount integer, u_channel string, u_stage string
    rule "Audit large claims": before update on u_claim, order 100
        filter: u_amount>5000
        set: u_stage=audit
    rule "Pay portal claims": before update on u_claim, order 100
        filter: u_channel=portal
        set: u_stage=pay

Fix: Make the conditions exclude each other, or let only one rule set the field. Different orders settle who wins,
but leave one write lost.

    rule "Pay portal claims": before update on u_claim, order 100
        filter: u_channel=portal^u_amount<=5000
        set: u_stage=pay
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("write-conflict", Severity.ERROR, __doc__)
