import json

import pytest

from knockon.readers.exports import read_exports
from tests.support.instance import failure


def gaps(folder):
    return [gap.reason for gap in read_exports([folder]).gaps]


def rules(folder):
    return {record.get("name") for record in read_exports([folder]).records if record.table == "sys_script"}


def invalid(table):
    return lambda request: failure(400, f"Invalid table {table}") if request.table == table else None


def test_a_rule_of_another_domain_is_pulled(instance, pull, folder):
    instance.elsewhere.add(instance.add("sys_script", name="Theirs", collection="incident", script=""))
    pull()
    assert "Theirs" in rules(folder)
    assert gaps(folder) == []


@pytest.mark.parametrize("has_domains", [True, False])
def test_a_user_who_may_not_search_all_domains_gets_their_own_and_a_gap(instance, pull, folder, has_domains):
    instance.fault = lambda request: failure(403, "No") if "sysparm_query_no_domain" in request.parameters else None
    if has_domains:
        instance.add("sys_db_object", name="domain")
    assert pull().exit_code == 0
    assert "Open a repair" in rules(folder)
    assert ["query_no_domain_table_api" in reason for reason in gaps(folder)] == [True] * has_domains


def test_a_table_that_the_instance_lacks_is_recorded_and_is_no_gap(pull, folder):
    assert "wf_workflow" in pull().output.partition("Not on the instance")[2]
    assert "wf_workflow" in json.loads((folder / "knockon-pull.json").read_text())["absent"]
    assert gaps(folder) == []


def test_a_table_that_the_instance_lists_and_calls_invalid_is_a_gap(instance, pull, folder):
    instance.add("sys_db_object", name="sys_hub_flow")
    pull()
    assert gaps(folder) == [
        "table sys_hub_flow was not pulled in full: the instance calls it invalid, though it may have rows (400)"
    ]


def test_without_the_list_of_tables_no_invalid_one_is_taken_as_empty(instance, pull, folder):
    instance.fault = invalid("sys_db_object")
    pull()
    assert any("table wf_workflow was not pulled" in reason for reason in gaps(folder))


def test_an_instance_that_calls_its_rules_invalid_ends_the_pull(instance, pull, folder):
    instance.fault = invalid("sys_script")
    assert (pull().exit_code, folder.exists()) == (2, False)


def test_an_invalid_table_is_left_out_of_the_state_and_is_not_empty(instance, pull, folder):
    instance.add("alm_asset", asset_tag="A1")
    instance.fault = invalid("u_repair")
    pull("--action", "update alm_asset where asset_tag=A1 set install_status=3")
    state = json.loads((folder / "state.json").read_text())
    assert ("alm_asset" in state, "u_repair" in state) == (True, False)


def test_a_script_that_access_controls_hide_is_a_gap(instance, pull, folder):
    instance.add("sys_script_include", name="Hidden")
    pull()
    assert gaps(folder) == ["table sys_script_include was not pulled in full: access controls hid 1 of its scripts"]


def test_a_folder_that_the_first_release_pulled_opens_and_is_replaced(pull, folder):
    pull()
    manifest = {"knockon_pull": 1, "tables": [], "incomplete": {"wf_workflow": "the user may not read it (403)"}}
    (folder / "knockon-pull.json").write_text(json.dumps(manifest))
    assert gaps(folder) == ["table wf_workflow was not pulled in full: the user may not read it (403)"]
    assert "Open a repair" in rules(folder)
    assert (pull().exit_code, gaps(folder)) == (0, [])
