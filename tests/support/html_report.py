"""A program and its report, for the HTML page."""

from knockon.checks.lint import run_lint
from knockon.ir.actions import Action, State, Witness
from knockon.ir.findings import Finding, Report, Severity, Verdict
from knockon.ir.rules import Operation
from tests.support import build

MARKUP = '</script><img src=x onerror="document.title=1"> & <!--'
CLOSE_LINES = """
var line = new GlideRecord('u_line');
line.addQuery('u_order', current.sys_id);
line.query();
while (line.next()) { line.u_state = 'closed'; line.update(); }
"""
RULES = [
    build.rule("Review", "u_order", filter="u_total>1000", set="u_status=review"),
    build.rule("Approve", "u_order", filter="u_total>0", set="u_status=approved"),
    build.rule("Close lines", "u_order", CLOSE_LINES, when="after", filter="u_status=closed"),
    build.rule("Price", "u_line", "current.u_price = 0;", order=50),
    build.rule(MARKUP, "u_order", f"current.u_note = '{MARKUP}\x07';", when="after", order=200),
]
PROGRAM = build.program(RULES)
WITNESS = Witness(
    State({"u_order": [{"sys_id": "a" * 32, "u_note": MARKUP}]}),
    (Action(Operation.UPDATE, "u_order", "a" * 32, {"u_total": "1001"}),),
)
CONFLICT = Finding(
    "write-conflict",
    Severity.ERROR,
    "Two rules disagree.",
    "u_order",
    "u_status",
    tuple(PROGRAM.by_id[build.sys_id(name)].ref for name in ("Review", "Approve")),
    verdict=Verdict.CONFIRMED,
    witness=WITNESS,
    fingerprint="f00d",
)
REPORT = Report((CONFLICT, *run_lint(PROGRAM).findings))
