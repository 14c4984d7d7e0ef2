"""States, from JSON and from list exports."""

import json

import pytest

from knockon.errors import InputError
from knockon.ir.actions import Session, State
from knockon.readers.state import read_state
from knockon.report.witness import state_json
from tests.support.export_files import element, unload
from tests.support.simulation import shop

SCHEMA = shop().schema


def read(tmp_path, **files):
    paths = [tmp_path / name.replace("_dot_", ".") for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return read_state(paths, SCHEMA)


def test_a_state_is_read_back_as_it_was_written(tmp_path):
    session = Session("p", (), False, "2030-01-01 00:00:00", ("r2", "r1"))
    tables = {"u_order": [{"sys_id": "o", "u_paid": "0", "u_note": " NULL "}], "u_item": [], "?u_order.x": []}
    state = State(tables, session, frozenset({"u_item"}))
    assert read(tmp_path, state=state_json(state)) == state


def test_a_saved_state_keeps_what_a_script_stored(tmp_path):
    rows = [{"sys_id": "o", "u_total": "NaN"}]
    assert read(tmp_path, state={"format_version": 1, "u_order": rows}).tables == {"u_order": rows}


@pytest.mark.parametrize(
    ("field", "spellings", "value"),
    [
        ("u_paid", [True, "TRUE", "Yes", 1], "1"),
        ("u_total", [1200, "1,200", "1\xa0200", " 1200.0 ", {"value": "1200"}], "1200"),
        ("u_rate", [1200.5, "$1,200.50", "USD;1200.50"], "1200.5"),
        ("u_due", ["2025-03-04T05:06:00Z", "2025/3/4 5:06", "2025-03-04T07:06:00+02:00"], "2025-03-04 05:06:00"),
        ("u_due", ["04.03.2025", "4 Mar 2025", "2025-03-04"], "2025-03-04 00:00:00"),
        ("u_due", ["3/14/2025 2:30 PM", "14/03/2025 14:30:00"], "2025-03-14 14:30:00"),
        ("u_state", [3, "On Hold", "on hold"], "3"),
        ("u_buyer", ["p", "Ann", "ann"], "p"),
    ],
)
def test_usual_spellings_give_the_stored_value(tmp_path, field, spellings, value):
    given = {"u_order": [{field: each} for each in spellings], "u_person": [{"sys_id": "p", "u_name": "Ann"}]}
    assert [row[field] for row in read(tmp_path, state=given).tables["u_order"]] == [value] * len(spellings)


def test_list_exports_add_up_and_names_are_linked_across_them(tmp_path):
    people = unload(
        element("u_person", "b" * 32, u_name="Bo"), element("u_person", "a" * 32, u_name="Ann", u_vip="true")
    )
    state = read(
        tmp_path,
        u_order_dot_csv="Name;State;Buyer\nA1;On Hold;Ann\nTotal;;\n",
        people_dot_xml=people,
        u_item_dot_csv="Name;Price\n",
    )
    (order,) = state.tables["u_order"]
    assert (order["u_name"], order["u_state"], order["u_buyer"]) == ("A1", "3", "a" * 32)
    assert ([row.get("u_vip") for row in state.tables["u_person"]], state.tables["u_item"]) == ([None, "1"], [])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"u_order": {}}, "must be a list of records"),
        ({"u_order": [{"sys_id": "o"}, {"sys_id": "o"}]}, "record 2: another record has the sys_id"),
        ({"u_order": [{"u_due": "01/02/2025"}]}, "record 1, u_due: '01/02/2025' could have the day or the month first"),
        ({"u_order": [{"u_total": "1.000"}]}, "is not a whole number"),
        ('{"u_order": [{"u_total": NaN}]}', "'NaN' is not a whole number"),
        ({"u_order": [{"u_rate": "1,234"}]}, "the comma could begin a fraction"),
        ({"u_order": [{"u_buyer": "Ann"}], "u_person": [{"u_name": "Ann"}] * 2}, "names 2 records"),
        ({"session": {"role": []}}, "Did you mean roles"),
        ({"format_version": 1, "findings": [], "coverage": {}}, "is a report"),
        ({"format_version": 2}, "cannot read"),
        ('{"u_order": [], "u_order": [{}]}', "twice"),
        ("", "state"),
    ],
)
def test_a_bad_state_says_what_is_wrong(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, state=given)
