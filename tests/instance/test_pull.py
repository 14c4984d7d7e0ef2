import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from knockon import load
from knockon.cli import main
from knockon.ir.outcomes import UNKNOWN
from knockon.ir.source import GapKind
from knockon.readers.exports import read_exports
from tests.support.build import sys_id
from tests.support.export_files import SAMPLES, line_of
from tests.support.instance import Reply, failure


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def pulled(folder, table):
    return {record.get("name") for record in read_exports([folder]).records if record.table == table}


def knockon(*arguments):
    return json.loads(CliRunner().invoke(main, [*map(str, arguments), "--format", "json", "--no-cache"]).stdout)


def add_rule(instance, name, table, script, **fields):
    declared = {"active": "true", "when": "after", "order": "100", "action_update": "true", **fields}
    return instance.add("sys_script", name=name, collection=table, script=script, **declared)


def add_table(instance, name):
    instance.parents[name] = ""
    instance.add("sys_db_object", name=name)


@pytest.mark.parametrize("command", [["lint"], ["check", "--workers", "1"]])
def test_the_pulled_folder_gives_the_findings_that_the_xml_does(pull, folder, command):
    def findings(path):
        found = knockon(*command, path)["findings"]
        return sorted((each["code"], each["severity"], each["message"], each["fingerprint"]) for each in found)

    assert pull().exit_code == 0
    assert findings(folder) == findings(SAMPLES / "service-desk") != []


def test_a_script_keeps_its_lines(pull, folder):
    pull()
    script = next(rule.script for rule in load([folder], cache=False).rules if rule.name == "Open a repair")
    assert line_of(script.span_at(5)).strip() == script.span_at(5).excerpt == "repair.insert();"


def test_pulling_again_changes_only_what_changed_on_the_instance(instance, pull, folder):
    pull()
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)
    edited, deleted = instance.rows["sys_script"][0], instance.rows["sys_script"].pop()
    edited["order"] = "5"
    instance.rows["sys_dictionary"].reverse()
    pull()
    after = contents(folder)
    assert {path.stem for path in before | after if before.get(path) != after.get(path)} == {
        edited["sys_id"],
        deleted["sys_id"],
    }


@pytest.mark.parametrize("left_out", [set(), {"Link"}, {"X-Total-Count"}])
def test_short_and_empty_pages_are_not_the_end(instance, pull, folder, monkeypatch, left_out):
    monkeypatch.setattr("knockon.instance.table_api.PAGE_SIZE", 4)
    rules = sorted(instance.rows["sys_script"], key=lambda rule: rule["sys_id"])
    instance.hidden = {rule["sys_id"] for rule in rules[3:9]}
    instance.left_out_headers = left_out
    result = pull()
    assert pulled(folder, "sys_script") == {rule["name"] for rule in rules[:3] + rules[9:]}
    assert ("access controls hid 6 of 22 rows" in result.output) == ("X-Total-Count" not in left_out)


def test_a_page_that_runs_out_of_time_is_asked_for_in_smaller_ones(instance, pull, folder):
    def cut_short(request):
        if request.table == "sys_script" and int(request.parameters["sysparm_limit"]) > 250:
            return Reply(200, {"result": [""], **failure(200, "Transaction cancelled").body})
        return None

    instance.fault = cut_short
    pull()
    assert len(pulled(folder, "sys_script")) == 22
    assert read_exports([folder]).gaps == []


def test_a_table_that_cannot_be_read_is_a_gap_in_later_reports(instance, pull, folder):
    instance.fault = lambda request: failure(403, "User Not Authorized") if request.table == "sys_hub_flow" else None
    assert pull().exit_code == 0
    (gap,) = read_exports([folder]).gaps
    assert gap.kind is GapKind.MISSING_DATA
    assert "sys_hub_flow" in line_of(gap.span)
    reasons = [each["reason"] for each in knockon("lint", folder)["coverage"]["gaps"]]
    assert "table sys_hub_flow was not pulled in full: the user may not read it (403)" in reasons


def test_references_of_other_automation_keep_their_display_values(instance, pull, folder):
    instance.labels[sys_id("definition")] = "Set Values"
    instance.add("wf_activity", name="Step", activity_definition=sys_id("definition"))
    pull()
    (activity,) = (record for record in read_exports([folder]).records if record.table == "wf_activity")
    assert activity.get("activity_definition") == sys_id("definition")
    assert activity.hints["activity_definition.display_value"] == "Set Values"
    assert "sys_id.display_value" not in activity.hints


def test_catalog_items_come_for_the_workflows_that_they_start_and_lookups_with_their_values(instance, pull, folder):
    instance.add("sc_cat_item", name="Laptop", workflow=sys_id("workflow"))
    instance.add("sc_cat_item", name="Pen")
    instance.add("dl_definition", name="Priority", source_table="incident", matcher_table="dl_u_priority")
    instance.add("dl_u_priority", impact="1", urgency="1", priority="1")
    pull()
    data = load([folder], cache=False).data
    assert pulled(folder, "sc_cat_item") == {"Laptop"}
    assert ("sc_cat_item" in data, len(data["dl_u_priority"])) == (False, 1)


def test_passwords_are_left_out(instance, pull, folder):
    instance.add("sys_dictionary", name="task", element="u_pin", internal_type="password2", default_value="hunter2")
    variable = instance.add("sys_dictionary", name="var__m_step", element="key", internal_type="password2")
    instance.add("sys_variable_value", document="wf_activity", variable=variable, value="hunter2")
    instance.add("sys_properties", name="desk.key", type="password2", value="hunter2")
    instance.add("sys_properties", name="desk.limit", type="integer", value="3")
    add_rule(instance, "Limit", "incident", "gs.getProperty('desk.key'); gs.getProperty('desk.limit');")
    instance.add("incident", number="INC1", u_pin="hunter2")
    instance.add("sys_user", name="Caller", user_password="hunter2")
    instance.add("sys_audit", tablename="incident", fieldname="u_pin", newvalue="hunter2", sys_created_on="2025-05-01")
    assert pull("--action", "update incident INC1 set state=2", "--audit-since", "2025-01-01").exit_code == 0
    written = b"".join(contents(folder).values())
    assert b"hunter2" not in written
    assert all(kept in written for kept in (b"desk.limit", b"INC1", b"Caller"))


def test_what_the_instance_says_stays_text_and_inside_the_folder(instance, pull, folder):
    add_rule(instance, "Odd ]]> <&> \x07", "incident", "", sys_id="../../escape", **{"no tag": "x"})
    assert pull().exit_code == 0
    assert "Odd ]]> <&> \ufffd" in pulled(folder, "sys_script")
    assert list(folder.parent.iterdir()) == [folder]


def test_table_takes_only_what_a_save_can_reach(instance, pull, folder):
    for name, table in (("Reached", "alm_asset"), ("Elsewhere", "sys_user")):
        instance.add("sysrule_assignment", name=name, table=table, active="true", group=sys_id("group"))
    assert pull("--table", "u_loan").exit_code == 0
    assert pulled(folder, "sys_script") == {
        "Lend only assets in stock",
        "Hand out the asset",
        "Take the asset back",
        "Release retired assets",
        "Open a repair",
        "Shelve assets awaiting repair",
    }
    assert pulled(folder, "sys_script_include") == {"DeskLoans"}
    assert pulled(folder, "sysrule_assignment") == {"Reached"}
    # A stock rule of assets reads the user.
    assert pulled(folder, "sys_db_object") == {"u_loan", "alm_asset", "u_repair", "sys_user"}


def test_table_follows_parents_events_and_cascading_deletes(instance, pull, folder):
    add_table(instance, "u_note")
    add_table(instance, "u_log")
    reference = {"internal_type": "reference", "reference": "task", "reference_cascade_rule": "delete"}
    instance.add("sys_dictionary", name="u_note", element="u_task", **reference)
    add_rule(instance, "On deleted note", "u_note", "", action_update="false", action_delete="true")
    add_rule(instance, "On task", "task", "gs.eventQueue('desk.saved', current);")
    logging = "var log = new GlideRecord('u_log'); log.insert();"
    instance.add("sysevent_script_action", name="Log", active="true", event_name="desk.saved", script=logging)
    add_rule(instance, "On log", "u_log", "", action_insert="true")
    pull("--table", "incident")
    assert {"On deleted note", "On task", "On log"} <= pulled(folder, "sys_script")
    assert "Recall loans of leavers" not in pulled(folder, "sys_script")


def test_a_misspelt_table_is_named(pull):
    result = pull("--table", "incidnet")
    assert result.exit_code == 2
    assert "Did you mean incident?" in result.output


@pytest.mark.parametrize(("most_rows", "assets"), [("100", 6), ("3", 1)])
def test_action_fetches_the_records_that_predict_needs(instance, pull, folder, most_rows, assets):
    asset, *_ = (instance.add("alm_asset", asset_tag=f"A{n}", install_status="6") for n in range(6))
    borrower = instance.add("sys_user", name="Borrower")
    instance.add("u_loan", u_number="LOAN1", u_state="requested", u_asset=asset, u_borrower=borrower)
    action = "update u_loan LOAN1 set u_state=out"
    result = pull("--action", action, "--max-rows", most_rows)
    assert len(json.loads((folder / "state.json").read_text())["alm_asset"]) == assets
    assert ("alm_asset: it has over 3 rows" in result.output) == (assets == 1)
    (step,) = knockon("predict", folder, "--state", folder / "state.json", "--action", action)["steps"]
    changes = {(change["documentkey"], change["fieldname"]): change["newvalue"] for change in step["changes"]}
    assert changes[asset, "assigned_to"] == borrower


def test_a_name_is_never_sent_as_a_script(instance, pull):
    for number in range(3):
        instance.add("u_loan", u_number=f"LOAN{number}")
    result = pull("--action", 'update u_loan "javascript:gs.now()" set u_state=out', "--max-rows", "1")
    assert (result.exit_code, "gs.now" in str(instance.requests)) == (0, False)


def test_a_child_row_comes_with_its_own_columns(instance, pull, folder):
    instance.add("incident", number="INC1", sys_class_name="incident", u_major="true")
    pull("--action", "update task INC1 set state=2")
    assert [row["u_major"] for row in json.loads((folder / "state.json").read_text())["incident"]] == ["true"]


def test_audit_rows_are_those_of_the_tables_reached_since_the_date(instance, pull, folder):
    for table, day in (("u_loan", "03"), ("u_loan", "01"), ("incident", "03"), ("alm_asset", "02")):
        instance.add(
            "sys_audit", tablename=table, fieldname="f", newvalue="v", sys_created_on=f"2025-05-{day} 10:00:00"
        )
    pull("--table", "u_loan", "--audit-since", "2025-05-02")
    assert [row["tablename"] for row in json.loads((folder / "audit.json").read_text())["result"]] == [
        "alm_asset",
        "u_loan",
    ]


@pytest.mark.parametrize("reply", [Reply(200, "<html></html>"), failure(403, "User Not Authorized")])
def test_a_pull_that_fails_leaves_the_earlier_folder_whole(instance, pull, folder, reply):
    pull()
    before = contents(folder)
    instance.fault = lambda request: reply if request.table == "sys_script" else None
    assert pull().exit_code == 2
    assert contents(folder) == before


@pytest.mark.parametrize("interrupted", range(4))
def test_ctrl_c_during_the_swap_leaves_the_earlier_folder_whole(instance, pull, folder, monkeypatch, interrupted):
    pull()
    before, rename, renames = contents(folder), Path.rename, []
    instance.rows["sys_script"].pop()

    def rename_then_interrupt(source, target):
        renames.append(rename(source, target))
        if len(renames) == interrupted + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", rename_then_interrupt)
    assert pull().exit_code == 130
    assert contents(folder) == before


ACTION = ("--action", "update incident INC1 set state=2")


@pytest.mark.parametrize("name", ["state.json", "configuration/mine.xml"])
@pytest.mark.parametrize("is_first", [True, False])
def test_files_that_no_pull_wrote_are_never_replaced(instance, pull, folder, name, is_first):
    if not is_first:
        pull(*ACTION)
        instance.requests.clear()
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("{}")
    before = contents(folder)
    assert (pull(*ACTION).exit_code, instance.requests, contents(folder)) == (2, [], before)


def test_a_pull_removes_its_own_state_and_no_other(pull, folder):
    assert [pull(*ACTION).exit_code, pull(*ACTION).exit_code, pull().exit_code] == [0, 0, 0]
    assert not (folder / "state.json").exists()
    (folder / "state.json").write_text("{}\n")
    assert (pull().exit_code, (folder / "state.json").read_text()) == (0, "{}\n")


def test_a_folder_whose_manifest_has_no_digests_is_pulled_again(pull, folder):
    pull(*ACTION)
    manifest = json.loads((folder / "knockon-pull.json").read_text())
    del manifest["written"]
    (folder / "knockon-pull.json").write_text(json.dumps(manifest))
    assert pull(*ACTION).exit_code == 0


@pytest.mark.parametrize(("further", "unread"), [("", None), ("gs.getProperty(current.category);", UNKNOWN)])
def test_only_harmless_properties_that_a_rule_reads_keep_their_values(instance, pull, folder, further, unread):
    instance.add("sys_properties", name="desk.limit", value="30")
    instance.add("sys_properties", name="desk.partner", value="hunter2", is_private="true")
    instance.add("sys_properties", name="desk.api_token", value="hunter2")
    instance.add("sys_properties", name="glide.sys.default.tz", value="Asia/Tokyo")
    instance.add("sys_properties", name="other.setting", value="hunter2")
    instance.add(
        "sys_audit", tablename="sys_properties", fieldname="value", newvalue="hunter2", sys_created_on="2025-05"
    )
    script = "gs.getProperty('desk.limit'); gs.getProperty('desk.api_token');"
    script += f"current.description = gs.getProperty('desk.partner'); {further}"
    add_rule(instance, "Read", "incident", script, when="before", action_insert="true")
    assert pull("--audit-since", "2025-01-01").exit_code == 0
    assert b"hunter2" not in b"".join(contents(folder).values())
    properties = load([folder], cache=False).properties
    assert (properties["desk.limit"], properties.get("other.setting")) == ("30", unread)
    assert properties["glide.sys.default.tz"] == "Asia/Tokyo"
    (step,) = knockon("predict", folder, "--action", "insert incident")["steps"]
    assert [change["exact"] for change in step["changes"] if change["fieldname"] == "description"] == [False]


def test_a_script_that_holds_a_credential_is_named(instance, pull):
    add_rule(instance, "Call the shop", "incident", "request.setBasicAuth('svc', 'hunter2');")
    assert pull().output.endswith("Look before you commit:\n  Call the shop\n")


def test_server_scripts_are_pulled_and_only_the_changed_ones_are_linted(instance, pull, folder):
    instance.add("sys_package", sys_id=sys_id("plugin"), source="com.snc.orders")
    for name in ("Untouched", "Changed"):
        purge = "new GlideRecord('u_order').deleteMultiple();"
        instance.add("sys_script_fix", sys_id=sys_id(name), name=name, script=purge, sys_package=sys_id("plugin"))
    instance.add("sys_update_xml", name=f"sys_script_fix_{sys_id('Changed')}")
    assert pull().exit_code == 0
    assert pulled(folder, "sys_script_fix") == {"Untouched", "Changed"}
    found = [each for each in knockon("lint", folder)["findings"] if each["code"] == "unfiltered-bulk-write"]
    assert [each["rules"][0]["name"] for each in found] == ["Changed"]


@pytest.mark.parametrize("arguments", [(), ("--table", "incident")])
@pytest.mark.parametrize(
    ("source", "is_hidden", "stays"),
    [("com.snc.incident", False, False), ("com.snc.incident", True, True), ("x_own", False, True)],
)
def test_the_stock_rules_of_a_table_give_way_to_those_of_the_instance(
    instance, pull, folder, arguments, source, is_hidden, stays
):
    instance.add("sys_package", sys_id=sys_id("package"), source=source)
    add_rule(instance, "Count reopenings", "incident", "gs.info(1);", sys_package=sys_id("package"))
    add_rule(instance, "Private", "incident", "gs.info(2);", sys_id=sys_id("private"))
    instance.hidden = {sys_id("private")} if is_hidden else set()
    pull(*arguments)
    program = load([folder], cache=False)
    names = {rule.name for rule in program.rules}
    assert ("Reopen Count" in names) is stays
    assert {"Count reopenings", "Set Closure Fields", "Priority Lookup"} <= names
    assert "knockon_pull" not in {*program.unread, *program.data}
