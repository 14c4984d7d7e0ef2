import pytest

from knockon.ir.statements import Assign, Call, If, Loop, Write, flatten
from knockon.solver.execution.pruning import pruned_body
from tests.support.library import before, library

DAYS = "var days = current.u_days + 1; current.u_days = 0;"
COUNT = "var count = 0; for (var i = 0; i < current.u_days; i++) { count += i; }"


def kinds(script):
    (rule,) = (rule for rule in library([before("Rule", script)]).rules if rule.name == "Rule")
    return {type(statement) for statement in flatten(pruned_body(rule))}


@pytest.mark.parametrize(
    "script",
    [
        f"{DAYS} gs.info(days);",
        f"{DAYS} if (days > 3) {{ gs.addInfoMessage('Long: ' + days); }}",
        f"{COUNT} gs.info(count); current.u_days = 0;",
    ],
)
def test_what_only_feeds_a_message_is_left_out(script):
    assert kinds(script) == {Write}


@pytest.mark.parametrize(
    ("script", "kept"),
    [
        (f"{DAYS} gs.info(days); current.u_desk = days;", Assign),
        (f"{DAYS} if (days > 3) {{ return; }} current.u_desk = 'front';", Assign),
        (f"{DAYS} if (days > 3) {{ new Ledger().post(); }}", If),
        (f"{COUNT} current.u_desk = count;", Loop),
        ("for (var i = 0; i < current.u_days; i++) { if (i > 20) { return; } } current.u_desk = 'front';", Loop),
    ],
)
def test_what_feeds_or_steers_an_effect_is_kept(script, kept):
    assert kept in kinds(script)
    assert Call not in kinds(script)
