from knockon.checks.asking import ask
from knockon.ir.actions import Action, State, Witness
from knockon.ir.rules import Operation
from knockon.search.concrete.shrinking import without_idle_rows
from tests.support.library import before, library


def test_only_empty_rows_that_nothing_names_are_idle():
    members = [{"sys_id": name} for name in ("borrower", "entered", "given", "idle")]
    loans = [{"sys_id": "acted on"}, {"sys_id": "filled", "u_borrower": "borrower"}]
    action = Action(Operation.UPDATE, "u_loan", "acted on", {"u_guarantor": "entered"})
    given = State({"u_member": [members[2]]})
    smaller = without_idle_rows(Witness(State({"u_member": members, "u_loan": loans}), (action,)), given)
    assert smaller.state.tables == {"u_member": members[:3], "u_loan": loans}
    assert without_idle_rows(smaller, given) is None


def test_a_witness_keeps_the_empty_rows_that_a_rule_counts():
    count = "var row = new GlideRecord('u_notice'); row.query(); if (row.getRowCount() > 2) current.u_desk = 'post';"
    (finding,) = ask(library(before("Front", set="u_desk=front"), before("Post", count)), workers=1).findings
    assert str(finding.verdict) == "confirmed"
    assert len(finding.witness.state.tables["u_notice"]) == 3
