from knockon.gating.coverage import coverage_of
from tests.support.automation import ANN, ORDERS, activity, workflow
from tests.support.build import program


def test_a_gap_that_follows_several_waits_of_a_workflow_is_listed_once():
    steps = {
        "Ask": activity("Approval - User", exits={"approved": "Confirm", "rejected": "Post"}, users=ANN),
        "Confirm": activity("Approval - User", exits={"approved": "Post"}, users=ANN),
        "Post": activity("Run Script", "End", script="new Ledger().post();"),
    }
    built = program(ORDERS, workflow("Fulfil", "u_order", steps))
    assert sum(bool(rule.gaps) for rule in built.rules) > 1
    assert len(coverage_of(built).gaps) == 1
