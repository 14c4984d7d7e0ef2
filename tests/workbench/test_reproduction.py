import json
from pathlib import Path

import pytest
import tree_sitter_typescript
from tree_sitter import Language, Parser

import knockon
from knockon.readers.syntax_trees import unescape
from knockon.report.witness import state_json
from knockon.workbench.reproduction.atf import fluent_test
from knockon.workbench.reproduction.scenario import scenario_of
from knockon.workbench.reproduction.script import atf_step_script, background_script
from tests.support.build import record, rule
from tests.support.command_line import run, run_json, write_folder
from tests.support.folders import ROOT
from tests.support.shop import export, fingerprint

SAMPLES = ["exports/service-desk", "exports/automation", "exports/fluent", "exports/lists/sys_script.xml"]
SAMPLES += [f"examples/{name}/export" for name in ("fourth-asset", "offboarding", "resolve-incident")]
ODD = "a'b\"c\\d`${x}*/</script>\u2028"


def predicted(path, script, state=None):
    """What the script says when it is run as a fix script, twice if it asks for that, and the rows that it leaves."""
    runs = [script, script.replace("SECOND_RUN = false;", "SECOND_RUN = true;")][: 1 + ("SECOND_RUN" in script)]
    fixes = [record("sys_script_fix", f"run{n}", name=f"Run {n}", script=text) for n, text in enumerate(runs)]
    Path("state.json").write_text(json.dumps(state))
    program = knockon.load([path, write_folder("scripts", fixes)], cache=False)
    prediction = knockon.predict(
        program, [f'run "Run {n}"' for n in range(len(runs))], state=["state.json"] if state else []
    )
    said = [each.text for step in prediction.steps for each in step.effects if each.kind in ("message", "exception")]
    return said, {table: list(rows) for table, rows in prediction.state.tables.items() if rows}


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_witness_of_the_samples_prints_its_expected_value(sample):
    program = knockon.load(ROOT / sample, workers=1)
    report = knockon.check(program, invariants=list((ROOT / sample).parent.glob("policy.inv")))
    for finding in (each for each in report.findings if each.witness):
        scenario, state = scenario_of(program, finding), state_json(finding.witness.state)
        empty = {table: rows if table == "session" else [] for table, rows in state.items()}
        said, left = predicted(ROOT / sample, background_script(scenario, program.schema), empty)
        assert said[-1] == "The instance did as predicted.", (finding.message, said)
        assert sum(line.startswith("As expected") for line in said) == 1 + len(scenario.expected)
        assert scenario.expected, finding.message
        assert sum(line.startswith("Compare yourself") for line in said) == len(scenario.journals)
        assert finding.code != "write-conflict" or next(iter(scenario.expected)).field == finding.field
        assert all(any(table in note for note in scenario.notes) for table in left), (finding.message, left)


def conflict(value="review"):
    review = rule(f"Review {value}\nx", "u_order", f"current.u_status = {json.dumps(value)};", filter=f"u_note={value}")
    folder = export(review, rule("Approve", "u_order", order=50, filter="u_kind=sample", set="u_status=approved"))
    return "reproduce", folder, "--finding", fingerprint("write-conflict", folder)


def test_the_script_begins_with_its_warning_needs_no_state_and_leaves_nothing():
    script = run(*conflict()).stdout
    assert "NON-PRODUCTION" in script.split("\n")[0]
    said, left = predicted("export", script)
    assert 'As expected: u_status of u_order#1: expected "review", actual "review"' in said
    assert left == {}


def test_the_script_tells_when_the_instance_differs():
    script = run(*conflict()).stdout
    said, left = predicted(export(rule("Other", "u_order", set="u_status=other")), script)
    assert 'DIFFERENT: u_status of u_order#1: expected "review", actual "other"' in said
    assert (said[-1], left) == ("The instance differs from the prediction.", {})


def test_a_record_that_is_there_already_is_neither_changed_nor_removed():
    report = run_json(*conflict())[1]
    rows = [{"sys_id": report["finding"]["witness"]["actions"][0]["sys_id"], "u_note": "real"}]
    said, left = predicted("export", report["script"], {"u_order": rows})
    assert said[0].startswith("Stopped") and left == {"u_order": rows}


def test_background_jobs_get_a_second_run_and_rows_that_rules_insert_are_removed():
    job = """current.u_status = 'late'; current.setWorkflow(false); current.update();
    var task = new GlideRecord('u_task'); task.u_order = current.getUniqueValue(); task.u_title = 'T'; task.insert();"""
    folder = export(rule("Early", "u_order", set="u_status=early"), rule("Late", "u_order", job, when="async"))
    script = run("reproduce", folder, "--finding", fingerprint("write-conflict", folder)).stdout
    said, left = predicted(folder, script, {"u_order": [], "u_task": []})
    assert 'As expected: u_title of u_task whose u_order is u_order#1: expected "T", actual "T"' in said
    assert (said[-1], left) == ("The instance did as predicted.", {})


def test_names_and_values_stay_text_in_the_script():
    said, _ = predicted("export", run(*conflict(f"{ODD}.")).stdout)
    assert said[-1] == "The instance did as predicted."
    assert any(ODD.replace("<", "&lt;") in line for line in said)


def test_the_atf_test_holds_its_script_unchanged_as_text():
    _, folder, _, mark = conflict(f"{ODD}.")
    program = knockon.load(folder, cache=False, workers=1)
    scenario = scenario_of(program, next(each for each in knockon.check(program).findings if each.fingerprint == mark))
    source = fluent_test(scenario, program.schema)
    nodes = [Parser(Language(tree_sitter_typescript.language_typescript())).parse(source.encode()).root_node]
    for node in nodes:
        nodes += node.children
    assert not nodes[0].has_error and "template_substitution" not in {node.type for node in nodes}
    (template,) = (unescape(node.text.decode()[1:-1]) for node in nodes if node.type == "template_string")
    assert template.split() == atf_step_script(scenario, program.schema).split()
    harness = (
        "var outputs, steps, params, stepResult = { setOutputMessage: function (text) { gs.addInfoMessage(text); } };"
    )
    said, left = predicted(folder, f"{harness}\ngs.addInfoMessage('passed: ' + {template.strip().removesuffix(';')});")
    assert (said[-1], left) == ("passed: true", {})


def test_a_finding_with_no_witness_is_an_error():
    folder = export(rule("Late", "u_order", "current.u_note = 'x';", when="after"))
    result = run("reproduce", folder, "--finding", fingerprint("lost-write", folder))
    assert result.exit_code == 2 and "no witness" in result.stderr
