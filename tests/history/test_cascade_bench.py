import json

import pytest

from knockon import api
from knockon.errors import InputError
from knockon.readers.audit.logs import read_logs
from tests.support.command_line import run_json
from tests.support.logs import rows, write


def business_rule(name, order, script, when="before", filter=""):
    trigger = {"trigger_sequence": when, "trigger_type": "update", "fires_on_table": "u_loan"}
    return {"name": name, "order": order, "script": script, "filter_condition": filter, **trigger}


def written(rule, table, field, value):
    return {"u_br_name": rule, "u_table_name": table, "u_field_name": field, "u_old_value": "", "u_new_value": value}


MARK_BRANCH = "var b = current.u_branch.getRefRecord(); b.u_busy = true; b.update();"
COLUMNS = {"u_amount": "integer", "u_status": "string"}
ROW = {
    "domain": "lending",
    "topology": "linear",
    "tool_name": "update_record",
    "parameters": json.dumps({"table_name": "u_loan", "operation": "update", "fields": {"u_amount": 900}}),
    "seed_data": json.dumps({"sys_id": "l1", "u_amount": 5, "u_status": "new", "u_branch": "b1"}),
    "supporting_data": json.dumps({"u_branch": [{"sys_id": "b1", "u_busy": False}]}),
    "schema": json.dumps(
        {"u_loan": {**COLUMNS, "u_branch": {"reference": "u_branch"}}, "u_branch": {"u_busy": "boolean"}}
    ),
    "business_rules": [
        business_rule("Review", 100, "current.u_status = 'review';", filter="u_amount>500"),
        business_rule("Hold", 200, "current.u_status = 'held';"),
        business_rule("Mark branch", 100, MARK_BRANCH, when="after"),
    ],
    "audits": [
        *rows("u_loan", "", u_amount=("5", "900"), u_status=("new", "held")),
        *rows("u_branch", "", u_busy=("false", "true")),
    ],
    "ewm_logs": [
        written("Review", "u_loan", "u_status", "review"),
        written("Hold", "u_loan", "u_status", "held"),
        written("Mark branch", "u_branch", "u_busy", "true"),
    ],
}
LISTED = [{"name": name, "type": kind} for name, kind in COLUMNS.items()]
BRANCH = [{"name": "u_busy", "type": "boolean"}]
SHAPES = [
    {},
    {"schema": {"u_loan": {**COLUMNS, "u_branch": "reference -> u_branch"}, "u_branch": BRANCH}},
    {"schema": {"u_loan": [*LISTED, {"element": "u_branch", "references": "u_branch.sys_id"}], "u_branch": BRANCH}},
    {"schema": {"u_loan": {"columns": LISTED, "foreign_keys": {"u_branch": "u_branch"}}, "u_branch": BRANCH}},
    {"business_rules": json.dumps(ROW["business_rules"]), "audits": None, "raw_audits": json.dumps(ROW["audits"])},
    {"business_rules": {key: [rule[key] for rule in ROW["business_rules"]] for key in ROW["business_rules"][0]}},
]


def scores(path, *flags):
    return run_json("verify", "--log", path, *flags)[1]["cascade_bench"]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_rules_of_a_row_give_its_audits_in_every_natural_shape(tmp_path, shape):
    assert scores(write(tmp_path / "row.jsonl", ROW | shape)) == {"T1": 1, "T2": 1, "T3": 1}


def test_without_rules_only_the_first_tier_is_right(tmp_path):
    assert scores(write(tmp_path / "row.jsonl", ROW), "--without-rules") == {"T1": 1, "T2": 0, "T3": 0}


def test_each_row_of_a_parquet_file_is_its_own_world_and_tier_three_needs_the_value(tmp_path):
    from pyarrow import Table, parquet

    review, hold, mark = ROW["business_rules"]
    reordered = ROW | {"business_rules": [review | {"order": 300}, hold, mark]}
    parquet.write_table(Table.from_pylist([ROW, reordered]), tmp_path / "rows.parquet")
    assert scores(tmp_path / "rows.parquet") == {"T1": 1, "T2": 1, "T3": 0.5}


def test_a_row_is_traced_through_its_own_rules(tmp_path):
    _, document = run_json("trace", "--log", write(tmp_path / "row.jsonl", ROW), "--change", "u_branch")
    assert [link["rule"]["name"] for link in document["steps"][0]["changes"][0]["chain"]] == ["Mark branch"]


def test_a_row_loads_as_an_export(tmp_path):
    program = api.load(write(tmp_path / "row.json", ROW))
    assert {rule.name for rule in program.rules} == {"Review", "Hold", "Mark branch"}
    assert program.schema.column("u_loan", "u_branch").reference == "u_branch"


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"parameters": "{"}, "parameters must be JSON"),
        ({"parameters": {"table_name": "u_loan", "operation": "merge"}}, "parameters.operation"),
        ({"seed_data": ""}, "seed_data"),
        ({"supporting_data": {"u_branch": 3}}, "supporting_data.u_branch"),
        ({"schema": {"u_loan": 3}}, "schema.u_loan"),
        ({"business_rules": [business_rule("Odd", 1, "", when="soon")]}, r"business_rules\[0\].trigger_sequence"),
        ({"audits": None}, "audits"),
    ],
)
def test_other_shapes_are_refused_by_key(tmp_path, change, key):
    with pytest.raises(InputError, match=f"row.jsonl:1: .*{key}"):
        read_logs(write(tmp_path / "row.jsonl", ROW | change))
