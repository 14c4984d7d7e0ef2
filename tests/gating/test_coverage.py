from knockon.gating.coverage import coverage_of
from tests.support.automation import ORDERS, activity, workflow
from tests.support.build import program


def test_a_gap_that_is_reached_before_and_after_a_wait_is_listed_once():
    steps = {
        "Paid": activity("Wait for condition", "Post", condition="u_status=paid^EQ"),
        "Post": activity("Run Script", "End", script="new Ledger().post();"),
    }
    built = program(ORDERS, workflow("Fulfil", "u_order", steps))
    assert sum(bool(rule.gaps) for rule in built.rules) > 1
    assert len(coverage_of(built).gaps) == 1
