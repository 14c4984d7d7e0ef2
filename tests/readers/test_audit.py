import csv
import json

import pytest

from knockon.errors import InputError
from knockon.ir.actions import State
from knockon.readers.audit.logs import read_logs
from knockon.readers.audit.snapshots import log_between
from tests.support.build import sys_id
from tests.support.logs import call, log, rows, step, write

ROWS = [
    *rows("incident", "a", at="09:00:00", by="agent", state=("1", "2")),
    *rows("incident", "b", at="09:00:01", by="caller", urgency=("3", "1")),
    *rows("task_sla", "c", at="09:00:01", by="agent", stage=("in_progress", "paused")),
    *rows("sys_user", "d", at="09:00:05", by="guest", last_login_time="2025-03-04 09:00:05"),
    *rows("metric_instance", "e", at="09:00:09", by="system", id=sys_id("a"), value="2"),
    *rows("incident", "a", at="09:05:00", by="agent", state=("2", "6")),
]
GROUPED = [["state", "stage", "id", "value"], ["urgency"], ["last_login_time"], ["state"]]


def as_csv(path, names=None, delimiter=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([names or ROWS[0], *(row.values() for row in ROWS)])


def as_xml(path):
    records = ("".join(f"<{name}>{value}</{name}>" for name, value in row.items()) for row in ROWS)
    path.write_text(f"<unload>{''.join(f'<sys_audit>{each}</sys_audit>' for each in records)}</unload>")


LABELS = ["Table Name", "Field Name", "Old value", "New value", "Document Key", "Created", "User"]
WRITERS = {
    "list.json": lambda path: write(path, ROWS),
    "records.json": lambda path: write(path, {"records": ROWS}),
    "api.json": lambda path: write(path, {"result": [{n: {"value": v} for n, v in row.items()} for row in ROWS]}),
    "lines.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, ROWS))),
    "names.csv": as_csv,
    "labels.csv": lambda path: as_csv(path, LABELS, ";"),
    "unload.xml": as_xml,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_transactions_by_user_with_their_jobs(tmp_path, name):
    WRITERS[name](tmp_path / name)
    (found,) = read_logs(tmp_path / name)
    assert [[row.field for row in each.rows] for each in found.steps] == GROUPED
    assert (found.steps[0].rows[0].old, found.steps[0].rows[0].key) == ("1", sys_id("a"))


def test_rows_newest_first_are_put_in_time_order(tmp_path):
    assert [each.rows[0].new for each in log(tmp_path, [ROWS[-1], ROWS[0]]).steps] == ["2", "6"]


def test_a_trajectory_keeps_its_calls_and_knows_which_failed(tmp_path):
    keyless = {"action": call("b"), "ground_truth_state": {"sysauditrecord": rows("incident", "", state="1")}}
    first, second = log(tmp_path, [step(call("a"), success=False), keyless]).steps
    assert (first.call["tool_name"], first.failed, first.rows) == ("a", True, ())
    assert (second.failed, second.rows[0].new) == (False, "1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "holds no audit rows"),
        ('[{"tablename": "a"}]', "row 1: .* no fieldname"),
        ("[1]", "row 1: an audit row must be an object"),
        ('[{"action": {}}]', "step 0: has no list of rows"),
        ('[{"tablename": "a", "fieldname": "b", "sys_created_on": "04/03/2025"}]', "row 1: .*'04/03/2025'"),
        ('[{"tablename"', "not valid JSON"),
        ("<unload><incident><sys_id>1</sys_id></incident></unload>", "no sys_audit rows"),
    ],
)
def test_what_is_no_log_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "log").write_text(text)
    with pytest.raises(InputError, match=message):
        read_logs(tmp_path / "log")


def test_snapshots_give_updates_inserts_and_deletes():
    before = State({"t": [{"sys_id": "1", "a": "x", "b": "y", "sys_mod_count": "1"}, {"sys_id": "2"}]})
    after = State({"t": [{"sys_id": "1", "a": "z", "b": "y", "sys_mod_count": "2"}, {"sys_id": "3", "a": "n"}]})
    found = [(row.key, row.field, row.old, row.new) for row in log_between(before, after, "").steps[0].rows]
    assert found == [("1", "a", "x", "z"), ("3", "a", "", "n"), ("2", "DELETED", "DELETED", "DELETED")]
    with pytest.raises(InputError, match="later snapshot lacks t"):
        log_between(before, State(), "")
