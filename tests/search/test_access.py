"""An ACL binds a form, and no script, so it hides no finding unless the user's roles are given."""

from knockon.checks.asking import ask
from knockon.ir.actions import Session, State
from tests.support.build import program, record, rule, table

TIE = (
    table("u_order", u_status="string"),
    rule("Open", "u_order", "current.u_status = 'open';"),
    rule("Close", "u_order", "current.u_status = 'closed';"),
)
LOCK = record(
    "sys_security_acl", "acl", name="u_order", operation="write", admin_overrides=False, script="answer = false;"
)


def test_a_witness_that_an_acl_refuses_is_a_script_s():
    for parts, is_by_script in ((TIE, False), ((*TIE, LOCK), True)):
        (finding,) = ask(program(*parts), workers=1).findings
        assert (finding.verdict, finding.witness.state.session.by_script) == ("confirmed", is_by_script)


def test_a_given_user_is_bound():
    report = ask(program(*TIE, LOCK), state=State(session=Session(roles=("admin",))), workers=1)
    assert [each.code for each in report.findings] == ["always-aborts"]
