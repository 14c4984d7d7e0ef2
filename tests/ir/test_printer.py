import pytest

from knockon.frontend.encoded_query import parse_query
from knockon.ir.printer import format_query, format_rule
from tests.support.lowered import lowered


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("", "any row"),
        ("a=1^b.cISEMPTY^ORd!=x", 'a = "1" and (b.c ISEMPTY or d != "x")'),
        ("a=1^NQb=2^ORDERBYDESCc", '(a = "1") or (b = "2") by c descending'),
    ],
)
def test_a_query_shows_its_precedence(written, shown):
    assert format_query(parse_query(written)) == shown


def test_a_rule_shows_its_trigger_its_code_and_its_gaps():
    rule = lowered("if (current.u_a) current.u_b = 'x'; else Other.run(current);", on="insert update")
    assert format_rule(rule).split("\n") == [
        'business rule "subject": before insert/update on u_order, order 100',
        "  if current.u_a:",
        '    current.u_b := "x"',
        "  else:",
        "    opaque Other.run(current) may write anything",
        "  gap at subject.xml:2: calls Other.run, whose script include is not in the export",
    ]
