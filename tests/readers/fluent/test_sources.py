import json
import random
import re
import shutil
from pathlib import Path

import pytest
import quickjs

from knockon import load
from knockon.errors import InputError
from knockon.frontend import program
from knockon.frontend.automation import lowering
from knockon.ir.outcomes import UNKNOWN
from knockon.readers.exports import read_exports
from knockon.readers.fluent.project import read_fluent
from knockon.servicenow.base_tables import base_tables
from tests.support.command_line import run_json
from tests.support.export_files import SAMPLES, write

SAMPLE = SAMPLES / "fluent"
IMPORTS = (
    "import { Acl, BusinessRule, DataPolicy, Record, Role, Sla, Table, UiPolicy } from '@servicenow/sdk/core';"
    "import * as core from '@servicenow/sdk/core';"
    "import { action, Flow, Subflow, trigger, wfa } from '@servicenow/sdk/automation'\n"
)


@pytest.fixture
def read(tmp_path):
    def read(source, files=None):
        project = {"now.config.json": '{"scope": "x_a_b"}', "src/a.now.ts": IMPORTS + source, **(files or {})}
        write(tmp_path / "app", project)
        return read_fluent(tmp_path / "app/src/a.now.ts", tmp_path)

    return read


def rule(script="''", more=""):
    return f"BusinessRule({{ $id: 1, name: 'R', table: 't' as any, script: {script}, {more} }})"


def rows(result, table):
    return [record for record in result.records if record.table == table]


def place_of(script, text):
    span = script.span_at(next(row for row, line in enumerate(script.lines) if text in line))
    return Path(span.path).name, span.line


def test_the_sample_takes_its_ids_from_the_key_file():
    first, second = read_fluent(SAMPLE / "src/fluent/rules.now.ts", SAMPLE).records
    assert (first.sys_id, first.get("sys_scope")) == ("5c1d0e6a7b2f4c38a9d4e1f06b7c8d21", "x_acme_loan")
    assert place_of(first.script("script"), "setValue") == ("loans.ts", 7)
    assert place_of(second.script("script"), "item.update") == ("lend-item.server.js", 4)


@pytest.mark.parametrize(
    "spelling", ["abortAction: true, setFieldValue: 'a=1'", "abort_action: true, 'set_field_value': 'a=1'"]
)
def test_options_in_either_spelling_and_their_defaults(read, spelling):
    [record] = read(rule(more=f"{spelling}, action: ['update'], '': 1")).records
    wanted = {"collection": "t", "abort_action": "true", "template": "a=1", "when": "before", "order": "100"}
    assert wanted.items() <= record.fields.items()
    assert (record.flag("action_update"), record.flag("action_insert"), record.flag("active")) == (True, False, True)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (rule(r"'one(\'\u00e9\');\ntwo();'"), 2),
        (rule("`one('é');\ntwo();`"), 3),
        (rule("`one('é');\r\ntwo();`"), 3),
        (rule("script`one('é');\ntwo();`"), 3),
        (rule("String.raw`one('é');\ntwo();`"), 3),
        (rule("`\n  one('é');\ntwo();\n`.trim()"), 4),
        (rule("\"one('é');\\n\" +\n\n'two();'"), 4),
        (rule("[\"one('é');\",\n'two();'].join('\\n')"), 3),
        ("const E = { e: 'é' } as const\nconst S = `one('${E.e}');\ntwo();`\n" + rule("S"), 4),
    ],
)
def test_a_script_as_text_keeps_its_lines(read, source, line):
    script = read(source).records[0].script("script")
    assert script.text == "one('é');\ntwo();"
    assert place_of(script, "two") == ("a.now.ts", line)


MODULES = {
    "src/server/rule.ts": """import { gs as system, type GlideRecord } from '@servicenow/glide'
import scale, { step as stride } from './util/index.js'
import * as util from './util'
interface Options { by?: number }
enum Level { Low = 2, High }
const step: number = 100
export const unused = () => neverDefined()
export const run = <T,>(current: GlideRecord, previous?: T): void => {
    const options = { step } satisfies Options
    const sum = scale(Level.High as number) + stride! + util.step + options.step
    system.info(sum > 0 ? sum : 0)
}
""",
    "src/server/util/index.ts": "export * from './step'\nexport default (n: number) => n * 1000\n",
    "src/server/util/step.ts": "export const step = 10\n",
}


def test_a_module_function_becomes_a_script_that_runs(read):
    script = read("import { run } from './server/rule'\n" + rule("run"), MODULES).records[0].script("script")
    platform = "var current, previous, said, gs = {info: function (text) { said = text; }};"
    assert quickjs.Context().eval(f"{platform}\n{script.text}\nsaid") == 3120
    assert "neverDefined" not in script.text
    assert place_of(script, ".info(") == ("rule.ts", 11)
    assert place_of(script, "= 10;") == ("step.ts", 1)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("build()", "`build()` cannot be worked out"),
        ("Now.include('./missing.js')", "has no file ./missing.js"),
        ("Now.include('../../outside.js')", "has no file ../../outside.js"),
        ("Now.include('./link.js')", "has no file ./link.js"),
        ("outside", "has no file ../../outside.js"),
        ("loop", "defined in terms of itself"),
    ],
)
def test_a_script_that_cannot_be_read_is_a_gap_in_its_rule(read, tmp_path, script, reason):
    (tmp_path / "outside.js").write_text("export function outside() {}")
    (tmp_path / "app/src").mkdir(parents=True)
    (tmp_path / "app/src/link.js").symlink_to(tmp_path / "outside.js")
    [record] = read(f"import {{ outside }} from '../../outside.js'; const loop = loop + ''; {rule(script)}").records
    assert record.get("script").startswith("__knockon.gap(")
    assert reason in record.get("script")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (f"for (const t of tables) {rule()}", "this BusinessRule is declared by code that would have to be run"),
        ("BusinessRule(make())", "the settings of this BusinessRule could not be read"),
        ("BusinessRule({ name: 'R', table: pick() })", "the collection of R (sys_script) could not be read"),
        (rule(more="...shared()"), "some settings of the BusinessRule R"),
        ("Table({ name: 'x_a_b_t', schema: { ...more() } })", "the schema of the Table x_a_b_t"),
        ("core.FutureKind({ name: 'F' })", "a Fluent FutureKind is not modelled"),
        (rule(more="runTwice: true"), "the option runTwice of the BusinessRule R is not known"),
        ("Sla({ name: 'S', conditions: { halt: 'a=1' } })", "the option halt of the Sla S is not known"),
        ("Sla({ name: 'S', conditions: shared() })", "the conditions of the Sla S could not be read"),
        ("core.DataLookup({ name: 'L', setRules: [more()] })", "the set_rules of the DataLookup L could not be read"),
        ("Table({ name: 'x_a_b_t', schema: { a: core.DateColumn({ zone: 1 }) } })", "the option zone of the Table"),
        ("Record({ $id: 1, table: 'metric_definition', data: { field: pick() } })", "the field of a record"),
        ("Now.del('sys_script', pick())", "the record that this Now.del deletes could not be read"),
        (
            "core.AiAgent({ triggerConfig: [{ triggerFlowDefinitionType: 'record_update', targetTable: 't' }] })",
            "a save of t starts this AI agent",
        ),
        (
            "Flow({ $id: 1 }, wfa.trigger(trigger.record.created, { $id: 2 }, { table: 't', condition: pick() }))",
            "the condition of this flow's trigger could not be read",
        ),
        ("UiPolicy({ table: 't' }); core.FutureKind({ table: 't' })", "a Fluent FutureKind on t is not modelled"),
    ],
)
def test_what_is_not_understood_is_a_located_gap(read, source, reason):
    [gap] = read(source).gaps
    assert reason in gap.reason
    assert gap.span.line == 2


def test_constants_that_keep_doubling_are_cut_off(read):
    doubling = "".join(f"const s{n + 1} = s{n} + s{n};" for n in range(60))
    assert "over the limit" in read(f"const s0 = 'x'; {doubling} {rule('s60')}").records[0].get("script")


def test_broken_syntax_is_refused_with_its_line(read):
    with pytest.raises(InputError, match=r"a\.now\.ts:3: this is not valid TypeScript"):
        read("\nBusinessRule({ name: 'R' table: 1 })")


def test_a_table_gives_its_dictionary_and_another_applications_table_only_columns(read):
    result = read("""
        Table({ name: 'x_a_b_t', extends: 'task', display: 'size', auto_number: { prefix: 'T' }, schema: {
            size: core.IntegerColumn({ default: 2, choices: { 2: 'Small', 3: { label: 'Large' } } }),
            due: core.DateTimeColumn(),
        } })
        Table({ name: 'incident', schema: { x_a_b_t: core.ReferenceColumn({ referenceTable: 'x_a_b_t' }) } })
    """)
    assert [each.hints["super_class.name"] for each in rows(result, "sys_db_object")] == ["task"]
    wanted = ("element", "internal_type", "reference", "default_value", "display")
    assert [tuple(map(entry.get, wanted)) for entry in rows(result, "sys_dictionary")] == [
        ("", "collection", "", "", ""),
        ("size", "integer", "", "2", "true"),
        ("due", "glide_date_time", "", "", "false"),
        ("x_a_b_t", "reference", "x_a_b_t", "", "false"),
    ]
    assert {each.get("value"): each.get("label") for each in rows(result, "sys_choice")} == {"2": "Small", "3": "Large"}
    assert rows(result, "sys_number")[0].get("prefix") == "T"


def test_declarations_refer_to_each_other_across_files(read):
    result = read(
        "import { agent } from './roles.now'\n"
        "Acl({ $id: 1, table: 't', field: 'f', operation: 'write', roles: [agent] })\n"
        "Record({ $id: 2, table: 'u_grant', data: { role: agent, level: -1.5 } })\n"
        "Sla({ $id: 3, table: 't', duration: Duration({ days: 1, hours: 2 }), conditions: { stop: 'a=1' } })",
        {"src/roles.now.ts": IMPORTS + "export const agent = Role({ name: 'x_a_b.agent' })"},
    )
    acl, link, grant, sla = result.records
    assert (acl.get("name"), link.hints["sys_user_role.name"]) == ("t.f", "x_a_b.agent")
    assert (grant.get("role"), grant.get("level")) == (link.get("sys_user_role"), "-1.5")
    assert (sla.get("duration"), sla.get("stop_condition")) == ("1970-01-02 02:00:00", "a=1")


def test_a_flow_gives_its_steps_in_order_with_their_nesting_and_pills(read):
    result = read("""
        Flow({ $id: 1, name: 'F' }, wfa.trigger(trigger.record.created, { $id: 2 }, { table: 't' }), ({ trigger }) => {
            const found = wfa.action(action.core.lookUpRecords, { $id: 3 }, { table: 'u' })
            wfa.flowLogic.forEach(wfa.dataPill(found.Records, 'records'), { $id: 4 }, (item) => {
                wfa.flowLogic.if({ $id: 5, condition: `${wfa.dataPill(item.n, 'integer')}>1` }, () =>
                    wfa.action(action.core.updateRecord, { $id: 6 }, {
                        values: TemplateValue({ a: wfa.dataPill(trigger.current.a, 'string'), b: guess() }),
                    }))
            })
            if (debug) wfa.flowLogic.endFlow({ $id: 7 })
        })
    """)
    flow, trigger, found, loop, test, update, unread = (each for each in result.records if each.sys_id)
    steps = found, loop, test, update, unread

    def inputs(step):
        return {entry["name"]: entry["value"] for entry in json.loads(step.get("values"))}

    assert (trigger.get("flow"), trigger.get("trigger_type")) == (flow.sys_id, "record_create")
    assert [step.get("parent_ui_id") for step in steps] == ["", "", loop.sys_id, test.sys_id, ""]
    assert inputs(loop) == {"items": f"{{{{{found.sys_id}.Records}}}}"}
    assert inputs(test) == {"condition": f"{{{{{loop.sys_id}.item.n}}}}>1"}
    assert inputs(update) == {"values": "a={{trigger.current.a}}^b={{unknown}}"}
    assert (unread.get("action_type"), unread.line) == ("code that could not be read", 11)


def test_the_samples_rules_and_flow_run_in_a_prediction(tmp_path):
    state = {"x_acme_loan_item": [{"sys_id": "1" * 32, "name": "Drill", "on_loan": "0"}], "x_acme_loan_loan": []}
    (tmp_path / "state.json").write_text(json.dumps(state))
    lend, give_back = "insert x_acme_loan_loan set item=Drill, days=90", "update x_acme_loan_loan where item=Drill"
    actions = ["--action", lend, "--action", f"{give_back} set status=Returned"]
    _, result = run_json("predict", SAMPLE, "--state", tmp_path / "state.json", *actions)
    lent, returned = ({each["fieldname"]: each["newvalue"] for each in step["changes"]} for step in result["steps"])
    assert (lent["days"], lent["status"], lent["on_loan"]) == ("30", "out", "1")
    assert returned == {"status": "back", "on_loan": "0"}


def test_a_data_policy_refuses_a_save(read, tmp_path):
    read("DataPolicy({ $id: 1, table: 't', conditions: 'a=1', rules: { b: { $id: 2, mandatory: true } } })")
    actions = [part for values in ("a=1", "a=2", "a=1, b=1") for part in ("--action", f"insert t set {values}")]
    _, result = run_json("predict", tmp_path / "app", *actions)
    assert [step["aborted"] for step in result["steps"]] == [True, False, False]


@pytest.mark.parametrize("name", ["rules.now.ts", "data-model.now.ts", "flows.now.ts"])
def test_a_mangled_source_gives_records_or_gaps_and_never_raises(tmp_path, name, fuzz_seed):
    path = shutil.copytree(SAMPLE, tmp_path / "app") / "src" / "fluent" / name
    tokens, chance, read = re.split(r"(\w+|'[^']*')", path.read_text()), random.Random(fuzz_seed), 0
    for _ in range(40):
        mangled = list(tokens)
        mangled[chance.randrange(1, len(tokens), 2)] = chance.choice([*tokens[1::2], "[]", "{}", "null", "7"])
        path.write_text("".join(mangled))
        export = read_exports([path])
        assert all(gap.span.path and "fault in knockon" not in gap.reason for gap in export.gaps)
        read += bool(export.records)
    assert read


def test_a_configuration_that_is_nested_without_end_is_refused(read):
    with pytest.raises(InputError, match="not a JSON object"):
        read(rule(), {"now.config.json": "[" * 100_000})


def test_a_declaration_given_as_a_script_is_a_gap(read):
    [record] = read(rule("core.Snippet({ $id: 2, script: 'one();' })")).records
    assert record.get("script").startswith('__knockon.gap("the script could not be read')


@pytest.mark.parametrize("line", ["import './all'", "export * from './all'", "import { make } from './all'; make()"])
def test_a_declaration_in_a_function_of_a_plain_module_is_a_gap(read, line):
    files = {"src/all.ts": "export * from './rules'", "src/rules.ts": f"{IMPORTS}export const make = () => {rule()}"}
    [gap] = read(line, files).gaps
    assert (Path(gap.span.path).name, gap.span.line) == ("rules.ts", 2)
    assert "BusinessRule is declared by code that would have to be run" in gap.reason


def test_a_declaration_in_a_plain_module_is_read_once_with_a_warning_that_it_may_not_be_built(read, tmp_path):
    files = {"src/b.now.ts": "import './rules'", "src/rules.ts": f"{IMPORTS}{rule()}\nTable({{ name: 'x_a_b_t' }})"}
    read("import './rules'", files)
    export = read_exports([tmp_path / "app"])
    assert [each.get("name") for each in export.records if each.table != "sys_dictionary"] == ["R", "x_a_b_t"]
    [gap] = export.gaps
    assert (gap.span.line, "BusinessRule was read, but the SDK may not install it" in gap.reason) == (2, True)


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(("settings", "built"), [({}, "dist/app"), ({"appOutputDir": "./out"}, "out")])
def test_what_the_sdk_built_is_left_out_beside_its_source(read, tmp_path, settings, built, is_zipped):
    stale = "<record_update><sys_script><sys_id>1</sys_id><name>{}</name></sys_script></record_update>"
    files = {f"{built}/a.xml": stale.format("Stale"), "metadata/a.xml": stale.format("Kept").replace(">1<", ">2<")}
    read(rule(), {"now.config.json": json.dumps(settings), **files})
    app = Path(shutil.make_archive(tmp_path / "app", "zip", tmp_path / "app")) if is_zipped else tmp_path / "app"
    assert sorted(each.get("name") for each in read_exports([app]).records) == ["Kept", "R"]
    assert [each.get("name") for each in read_exports([tmp_path / "app" / built]).records] == ["Stale"]


def test_a_field_of_a_row_that_cannot_be_read_is_unknown_and_not_empty(read):
    [row] = read("Record({ $id: 1, table: 'u_rate', data: { u_name: 'a', u_amount: rate() } })").records
    assert (row.get("u_name"), row.get("u_amount")) == ("a", UNKNOWN)


@pytest.mark.parametrize("table", sorted({*program.TABLES, *lowering.TABLES}.intersection(base_tables())))
def test_a_field_of_configuration_that_cannot_be_read_is_a_gap(read, table):
    assert len(read(f"Record({{ $id: 1, table: '{table}', data: {{ name: pick() }} }})").gaps) == 1


def test_the_groups_that_a_project_brings_do_not_stand_for_all_groups(read, tmp_path):
    read(rule() + "; Record({ $id: 2, table: 'sys_user_group', data: { name: 'Ours' } })")
    assert not any(
        row.get("name") == "Ours" for row in load([tmp_path / "app"], cache=False).data.get("sys_user_group", ())
    )


@pytest.mark.parametrize("target", ["'" + "a" * 32 + "'", "{ name: 'Old' }"])
def test_now_del_deletes_a_record_of_an_earlier_path(read, tmp_path, target):
    old = {"sys_class_name": "sys_script", "sys_id": "a" * 32, "name": "Old"}
    write(tmp_path, {"old.json": json.dumps({"result": [old]})})
    read(f"Now.del('sys_script', {target})")
    assert len(read_exports([tmp_path / "old.json"]).records) == 1
    assert read_exports([tmp_path / "old.json", tmp_path / "app"]).records == []


def test_a_loop_takes_its_condition_from_the_until_inside_it(read):
    result = read("""
        Flow({ $id: 1, name: 'F' }, wfa.trigger(trigger.record.created, { $id: 2 }, { table: 't' }), (params) => {
            wfa.flowLogic.doTheFollowing({ $id: 3 }, () => {
                wfa.flowLogic.until(`${wfa.dataPill(params.trigger.current.n, 'integer')}>1`)
            })
        })
    """)
    [loop] = (each for each in rows(result, "sys_hub_flow_logic_instance_v2") if each.sys_id)
    assert json.loads(loop.get("values"))[0]["value"] == "{{trigger.current.n}}>1"


def test_a_column_says_that_its_choices_are_suggestions(read):
    column = "core.ChoiceColumn({ dropdown: 'suggestion', choices: { jam: 'Jam' } })"
    [_, entry] = rows(read(f"Table({{ name: 'x_a_b_case', schema: {{ topic: {column} }} }})"), "sys_dictionary")
    assert entry.get("choice") == "2"


@pytest.mark.parametrize(
    "declaration",
    [
        "core.UiAction({ $id: 1, name: 'S', table: 'u_a', script: CODE })",
        "core.UiAction({ $id: 1, name: 'S', table: 'u_a', script: () => { new GlideRecord('u_a').deleteMultiple() } })",
        "core.ScheduledScript({ $id: 1, name: 'S', script: CODE })",
        "core.InboundEmailAction({ $id: 1, active: true, name: 'S', table: 'u_a', script: CODE })",
        "core.CatalogItemRecordProducer({ $id: 1, name: 'S', table: 'u_a', postInsertScript: CODE })",
        "core.RestApi({ $id: 1, name: 'S', routes: [{ $id: 2, method: 'POST', script: CODE }] })",
        "core.ImportSet({ $id: 1, active: true, scripts: [{ $id: 2, when: 'onStart', script: CODE }] })",
        "core.ImportSet({ $id: 1, active: true, fields: { u_c: { useSourceScript: true, sourceScript: CODE } } })",
        "Record({ $id: 1, table: 'sys_script_fix', data: { name: 'S', script: CODE } })",
    ],
)
def test_every_kind_of_server_script_is_linted(read, tmp_path, declaration):
    read(declaration.replace("CODE", "`new GlideRecord('u_a').deleteMultiple();`"))
    _, report = run_json("lint", tmp_path / "app")
    assert [each["code"] for each in report["findings"]] == ["unfiltered-bulk-write"]


def test_a_change_model_refuses_a_move_that_it_has_no_transition_for_or_whose_conditions_fail(read, tmp_path):
    result = read(
        """
        core.StateModel({ $id: '%s', name: 'M', table: 'change_request',
            states: { new: { $id: 1, value: -5 }, assess: { $id: 2, value: -4 }, closed: { $id: 3, value: 3 } },
            transitions: [
                { $id: 4, from: 'new', to: 'assess', conditions: [
                    { $id: 5, name: 'Filled', conditionType: 'Mandatory Fields', fields: [{ $id: 6, name: 'reason' }] },
                    { $id: 7, name: 'Not held', conditionType: 'Not On hold' },
                ] },
                { $id: 8, from: 'assess', to: 'closed' },
            ] })
    """.replace("%s", "a" * 32)
    )
    change = {"number": "C1", "state": "-5", "chg_model": "a" * 32, "on_hold": "false"}
    write(tmp_path, {"state.json": json.dumps({"change_request": [change]})})
    moves = ("state=3", "state=-4", "state=-4, reason=x, on_hold=true", "state=-4, reason=x")
    actions = [part for move in moves for part in ("--action", f"update change_request C1 set {move}")]
    _, report = run_json("predict", tmp_path / "app", "--state", tmp_path / "state.json", *actions)
    assert (result.gaps, [step["aborted"] for step in report["steps"]]) == ([], [True, True, True, False])
