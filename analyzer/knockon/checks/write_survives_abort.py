"""A before rule writes another record, and that write stays when the save is then refused.

Why it matters: the platform rolls nothing back. The user is told that the save failed, yet a task has been
opened or a balance changed for it. A row that the next try finds and uses, instead of adding another, is a note.

Example:

    table u_claim: u_amount integer
    table u_payment: u_amount integer
    rule "Book payment": before insert on u_claim, order 100
        script:
            var payment = new GlideRecord('u_payment');
            payment.initialize();
            payment.u_amount = current.getValue('u_amount');
            payment.insert();
    rule "Limit amount": before insert on u_claim, order 200
        filter: u_amount>1000
        abort

Fix: Move the write to an after rule, which runs only when the save has gone through.

    rule "Book payment": after insert on u_claim, order 100
        script:
            var payment = new GlideRecord('u_payment');
            payment.initialize();
            payment.u_amount = current.getValue('u_amount');
            payment.insert();
"""

from knockon.checks.check import Check
from knockon.ir.findings import Severity

CHECK = Check("write-survives-abort", Severity.WARNING, __doc__)
