"""Checks of scripts that are not written in a business rule's own record."""

import pytest

from knockon.checks.lint import run_lint
from knockon.readers.exports import read_exports
from tests.support.automation import ORDERS, activity, flow, update, workflow
from tests.support.build import program
from tests.support.export_files import write


def codes(*parts):
    return [finding.code for finding in run_lint(program(ORDERS, *parts)).findings]


def in_workflow(**activities):
    return codes(workflow("Fulfil", "u_order", activities))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("var gr = new GlideRecord('u_order');\nif (gr.next()) gs.info('x');", ["read-without-query"]),
        ("if (current.u_name = 'a') gs.info('x');", ["broken-logic"]),
        ("if (current.u_name === 'a') gs.info('x');", ["strict-field-comparison"]),
        ("current.u_note = 'a';\ncurrent.u_note = 'b';", ["overwritten-write"]),
        ("current.u_note = 'a';\nreturn;", []),
    ],
)
def test_a_workflows_script_is_linted_once(script, expected):
    run = activity("Run Script", "End", script=script)
    assert in_workflow(Fork=activity("Branch", "Run Pause"), Pause=activity("Timer", "Run"), Run=run) == expected


def test_what_a_workflow_generates_is_not():
    first, second = activity("Set Values", "Second", values="u_note=a"), activity("Set Values", "If", values="u_note=b")
    test = activity("If", exits={"yes": "End"}, advanced=1, script="answer = 'yes';\nreturn 'yes';")
    assert in_workflow(First=first, Second=second, If=test) == []


def test_a_flow_that_drops_the_wrong_pill_into_a_reference():
    assert codes(flow("Own", update("u_owner={{Updated_1.current.sys_id}}"))) == ["wrong-value-type"]
    assert codes(flow("Own", update("u_parent={{Updated_1.current.sys_id}}"))) == []


@pytest.mark.parametrize(
    ("script", "text", "expected"),
    [
        ("Now.include('./rule.js')", "function note(current) { current.u_note = 'a'; }", ["script-never-runs"]),
        ("Now.include('./rule.js')", "function onBefore(current) { current.u_note = 'a'; }", ["script-never-runs"]),
        ("note", "export function note(current) {\n  current.u_note == 'a';\n}", ["broken-logic"]),
        ("note", "export const note = (current) => { const text = `a`; current.u_note = text; }", []),
    ],
)
def test_a_fluent_script_in_a_file_of_its_own_is_linted(tmp_path, script, text, expected):
    declared = (
        "import { BusinessRule } from '@servicenow/sdk/core'\nimport { note } from './rule.js'\n"
        f"BusinessRule({{ $id: 1, name: 'R', table: 'u_order', action: ['update'], script: {script} }})"
    )
    write(tmp_path, {"now.config.json": "{}", "a.now.ts": declared, "rule.js": text})
    assert codes(read_exports([tmp_path]).records) == expected
