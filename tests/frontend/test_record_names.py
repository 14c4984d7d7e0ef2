from knockon.frontend.record_names import record_names
from knockon.readers.exports import read_exports

RULE = f"""<record_update><sys_script>
<sys_id>{"a" * 32}</sys_id><name>Route</name><sys_scope display_value="Help desk">{"b" * 32}</sys_scope>
<filter_condition>u_team={"c" * 32}<item display_value="Night shift" value="{"c" * 32}"/></filter_condition>
</sys_script></record_update>"""


def test_names_come_from_records_references_and_filters(tmp_path):
    (tmp_path / "rule.xml").write_text(RULE, encoding="utf-8")
    names = record_names(read_exports([tmp_path]).records)
    assert names == {"a" * 32: "Route", "b" * 32: "Help desk", "c" * 32: "Night shift"}
