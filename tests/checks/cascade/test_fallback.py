import pytest

from knockon.checks.asking import ask
from tests.support.build import program, rule, table


@pytest.mark.parametrize(
    ("query", "severity"),
    [("u_teamISEMPTY", "note"), ("u_teamISEMPTY^ORu_land=FR", "warning"), ("u_landISNOTEMPTY", "warning")],
)
def test_a_default_may_be_overwritten(query, severity):
    built = program(
        table("u_order", u_team="string", u_land="string"),
        rule("Default", "u_order", set="u_team=desk", filter=query),
        rule("France", "u_order", set="u_team=paris", filter="u_land=FR", order=200),
    )
    assert [(each.code, each.severity) for each in ask(built, workers=1).findings] == [("write-conflict", severity)]
