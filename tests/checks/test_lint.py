"""How hits become findings."""

from dataclasses import replace

from knockon.checks.lint import run_lint
from knockon.ir.program import Program
from knockon.ir.rules import RuleKind
from knockon.ir.settings import Settings
from knockon.ir.source import Gap, GapKind, Span
from tests.support import build
from tests.support.automation import ORDERS, activity, workflow

PURGE = build.include(
    "purge", "function purge() {\n    var log = new GlideRecord('u_log');\n    log.deleteMultiple();\n}"
)


def codes(program):
    return [finding.code for finding in run_lint(program).findings]


def test_a_defect_in_an_include_is_one_finding_for_all_its_callers():
    callers = [build.rule(name, f"u_{name}", "purge();", when="after") for name in ("a", "b", "c")]
    (finding,) = run_lint(build.program(PURGE, callers)).findings
    assert [rule.name for rule in finding.rules] == ["a", "b", "c"]
    (place,) = finding.places
    assert (place.rule.name, place.span.line, place.span.excerpt) == ("purge", 3, "log.deleteMultiple();")


def test_an_include_is_judged_in_its_own_scope():
    trace = build.include("trace", "function trace(text) { gs.log(text); }")
    assert codes(build.program(trace, build.rule("A", "x_shop_a", "global.trace('a');", sys_scope="x_shop"))) == []


def test_repeats_in_one_rule_are_places_of_one_finding():
    script = "if (current.u_a > 1) current.u_b = 1;\nelse current.u_b = 2;"
    (finding,) = run_lint(build.program(build.rule("A", "u_order", script, when="after"))).findings
    assert [place.span.line for place in finding.places] == [2, 3]
    assert finding.fix.startswith("Set fields of current in a before rule")


def test_settings_select_and_ignore_checks():
    rule = build.rule("A", "u_order", "total = 1; current.u_b = total;", when="after")
    assert codes(build.program(rule)) == ["lost-write"]
    chosen = Settings(select=("leaked-variable",), ignore=("lost-write",))
    assert codes(build.program(rule, settings=chosen)) == ["leaked-variable"]


def test_generated_code_is_judged_only_on_what_its_author_chose():
    program = build.program(
        build.table("u_order", u_status="string"), build.rule("A", "u_order", "current.u_stat = 1;", when="after")
    )
    assert codes(program) == ["lost-write", "unknown-field"]
    flows = tuple(replace(rule, kind=RuleKind.FLOW) for rule in program.rules)
    assert codes(replace(program, rules=flows)) == ["unknown-field"]


def test_an_unreadable_file_is_an_error_at_its_line():
    gap = Gap(GapKind.UNREADABLE_FILE, "the XML is malformed", Span("update/a.xml", 7))
    (finding,) = run_lint(Program(gaps=(gap,))).findings
    assert (finding.code, finding.severity, finding.places[0].span) == ("unreadable-file", "error", gap.span)


def test_a_password_is_not_repeated_in_its_finding():
    script = "var request = new sn_ws.RESTMessageV2();\nrequest.setBasicAuth('shop', 'opensesame');"
    findings = run_lint(build.program(build.rule("A", "u_order", script, when="async"))).findings
    assert [finding.code for finding in findings] == ["inline-credentials"]
    assert "opensesame" not in repr(findings)


def test_a_step_that_several_waits_lead_to_is_one_finding():
    activities = {
        "Rush": activity("If", exits={"yes": "Set", "no": "Pause"}, condition="u_rush=true"),
        "Pause": activity("Timer", "Set"),
        "Set": activity("Set Values", "End", values="u_stat=done"),
    }
    (finding,) = run_lint(build.program(ORDERS, workflow("Fulfil", "u_order", activities))).findings
    assert (finding.code, len(finding.rules), len(finding.places)) == ("unknown-field", 1, 1)


def test_a_defect_in_a_calculated_field_is_one_finding():
    columns = {
        "u_stage": {"choices": {"open": "Open"}},
        "u_late": {"virtual": True, "calculation": "current.u_stage == 'Open'"},
    }
    assert codes(build.program(build.table("u_order", **columns))) == ["unknown-choice"]


def test_the_states_that_end_a_task_are_judged_only_where_an_author_named_them():
    jobs = build.table("u_job", "task", state={"choices": {"1": "Open", "3": "Done", "4": "Dropped"}})
    task = activity("Create Task", "End", task_type="u_job", short_description="Pack")
    assert codes(build.program(ORDERS, jobs, workflow("Fulfil", "u_order", {"Task": task}))) == []
    wait = activity("Wait for condition", "End", condition="stateIN3,4,7")
    assert "unknown-choice" in codes(build.program(jobs, workflow("Watch", "u_job", {"Wait": wait})))
