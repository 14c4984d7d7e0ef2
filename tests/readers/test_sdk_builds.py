"""The XML of `now-sdk build`, where it differs from an instance's."""

import pytest

from knockon.readers.exports import read_exports
from tests.support.export_files import write


def records(tmp_path, body):
    write(tmp_path, {"a.xml": f"<record_update>{body}</record_update>"})
    return read_exports([tmp_path]).records


def test_a_list_of_choices_gives_each_choice(tmp_path):
    rows = "".join(f"<sys_choice><name>t</name><element>f</element><value>{n}</value></sys_choice>" for n in "12")
    replaced = '<sys_choice action="delete_multiple" query="name=t^element=f^value=1^NQname=t^element=f^value=2"/>'
    read = records(tmp_path, f'<sys_choice_v2 field="f" table="t"><sys_choice_set/>{replaced}{rows}</sys_choice_v2>')
    assert [(each.table, each.get("value")) for each in read] == [("sys_choice", "1"), ("sys_choice", "2")]


@pytest.mark.parametrize(("stamp", "is_active"), [("", True), ("<sys_updated_on>2025-01-01</sys_updated_on>", False)])
def test_a_built_flow_is_active_unless_an_instance_says_otherwise(tmp_path, stamp, is_active):
    fields = f"<active>false</active><generation_source>fluent</generation_source>{stamp}"
    [flow] = records(tmp_path, f"<sys_hub_flow>{fields}</sys_hub_flow>")
    assert flow.flag("active") is is_active


def test_leave_alone_is_the_choice_that_an_instance_calls_ignore(tmp_path):
    fields = "<mandatory>true</mandatory><disabled>leave alone</disabled>"
    [rule] = records(tmp_path, f"<sys_data_policy_rule>{fields}</sys_data_policy_rule>")
    assert (rule.get("mandatory"), rule.get("disabled")) == ("true", "ignore")


def test_a_security_attribute_that_is_given_by_sys_id_alone_gets_its_name(tmp_path):
    fields = "<security_attribute>8637f144b732111074f706dd1e11a981</security_attribute>"
    [acl] = records(tmp_path, f"<sys_security_acl>{fields}</sys_security_acl>")
    assert acl.get("security_attribute") == "has_admin_role"
