import csv
import io
from datetime import datetime

import pytest
from openpyxl import Workbook

from knockon.frontend.program import declare_program
from knockon.ir.settings import Settings
from knockon.runtime.limits import Limit
from tests.support.export_files import line_of, read, zipped

NAMES = ["name", "collection", "when", "order", "active", "action_update", "filter_condition", "script"]
LABELS = ["Name", "Table", "When", "Order", "Active", "Update", "Filter Conditions", "Script"]
SCRIPT = "f(1, 2, 3); g(); h();\ncurrent.category = 'é';"
ROWS = [
    ["Première", "incident", "before", "1000", "true", "true", "stateIN1,2^EQ", SCRIPT],
    ["Second", "task", "after", "-5", "true", "true", "", ""],
    ["Off", "task", "after", "100", "false", "true", "", ""],
]
AS_SHOWN = [
    ["Première ", "Incident [incident]", "Before", "1,000", "TRUE", "Yes", "stateIN1,2^EQ", SCRIPT],
    ["Second", "Task", "after", "'-5", "1", "True", "", ""],
    ["Off", "task", "after", "100.0", "FALSE", "true"],
]
TYPED = [[*row[:3], float(row[3]), row[4] == "true", True, *row[6:]] for row in ROWS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets):
    book, data = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def program(folder, files):
    export = read(folder, files)
    assert export.gaps == []
    return declare_program(export.records, Settings())


def rules(folder, files):
    return [
        (rule.name, rule.trigger, rule.filter, rule.script and rule.script.text, rule.missing_columns)
        for rule in program(folder, files).rules
    ]


SAVED = {
    "labels.csv": as_csv([LABELS, *AS_SHOWN]),
    "semicolons.csv": "\ufeffsep=;\n" + as_csv([LABELS, *ROWS], delimiter=";"),
    "unicode.tsv": as_csv([NAMES, *ROWS], delimiter="\t").encode("utf-16"),
    "default.csv": as_csv([NAMES, *ROWS]).encode("cp1252"),
    "windows.csv": as_csv([NAMES, *ROWS], lineterminator="\n").replace("\n", "\r\n"),
    "title.csv": as_csv(
        [["Business rules", "", "March"], [], LABELS, [""] * 8, *ROWS, LABELS, ["Total", "", "", "1095"]]
    ),
    "upper.csv": as_csv([["", *map(str.upper, NAMES)], *(["", *row] for row in ROWS)]),
    "typed.xlsx": as_xlsx(Notes=[["For review"]], Page=[["Business rules"], [], LABELS, *TYPED]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_list_as_people_save_it_gives_what_a_clean_one_does(tmp_path, name):
    clean = rules(tmp_path / "clean", {"sys_script.csv": as_csv([NAMES, *ROWS])})
    assert [(name, trigger.order) for name, trigger, *_ in clean] == [("Première", 1000), ("Second", -5)]
    assert rules(tmp_path / "saved", {name: SAVED[name]}) == clean


def test_a_script_keeps_its_lines_in_a_csv(tmp_path):
    rule = program(tmp_path, {"rules.csv": as_csv([NAMES, ["A\nB", *ROWS[0][1:]]])}).rules[0]
    assert "current.category" in line_of(rule.script.span_at(1))


def test_data_is_named_by_the_labels_of_base_tables_and_of_the_exports_own(tmp_path):
    loan = '<database><element name="u_loan"><element name="u_to" label="Borrower"/></element></database>'
    files = {
        "alm_asset.csv": "Asset tag,State,Class\nA1,In use,Hardware\n",
        "book.xlsx": as_xlsx(u_loan=[["Borrower", "Created"], ["Desk", datetime(2025, 1, 2, 3, 4)]]),
        "loan.xml": loan,
        "log.csv": "Table Name,Field Name,Old value,New value\ntask,state,1,2\ntask,state,1,2\n",
    }
    data = program(tmp_path, files).data
    assert data["alm_hardware"] == [{"asset_tag": "A1", "install_status": "In use", "sys_class_name": "Hardware"}]
    assert data["u_loan"] == [{"u_to": "Desk", "sys_created_on": "2025-01-02 03:04:00"}]
    assert data["sys_audit"] == [{"tablename": "task", "fieldname": "state", "oldvalue": "1", "newvalue": "2"}] * 2


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("Name,Active,Table,Order\nRule,true,task,100\n", 1, "lack the columns When; Insert"),
        (as_csv([NAMES, ROWS[1]]) + 'Open,"task,after\n', 3, "quotation mark"),
        (as_csv([NAMES, [*ROWS[1], "more"]]), 2, "more cells than the header"),
        (as_csv([[*NAMES, "Table"], [*ROWS[1], "incident"]]), 2, "different values for collection"),
        (as_csv([NAMES, ROWS[1]]).replace("true", "WAHR"), 2, "active is 'WAHR'"),
        (as_csv([NAMES, *ROWS]).encode("utf-16-le"), 1, "save it as UTF-8"),
        (as_xlsx(Page=[NAMES, [*ROWS[1][:-1], "x" * 32_767]]), 2, "cut a cell"),
        (as_xlsx(Page=[NAMES])[:300], 1, "not a sound xlsx"),
        (zipped({"xl/workbook.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), 1, "DOCTYPE"),
        (b"\xd0\xcf\x11\xe0", 1, "save it as .xlsx"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_for_certain_is_named(tmp_path, content, line, cause):
    export = read(tmp_path, {"rules.csv": content})
    assert (export.records, [gap.span.line for gap in export.gaps]) == ([], [line])
    assert cause in export.gaps[0].reason


def test_a_workbook_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "knockon.readers.sheets.xlsx_export.WORKBOOK_SIZE", Limit("the unpacked workbook", 100, "bytes")
    )
    assert "over the limit of 100 bytes" in read(tmp_path, {"a.xlsx": as_xlsx(Page=[NAMES])}).gaps[0].reason


@pytest.mark.parametrize(
    ("second", "numbers", "gaps"),
    [
        ([["Urgency", "Number"], ["2", "INC2"]], ["INC1", "INC2"], 0),
        ([["Number"], ["INC2"]], ["INC1"], 1),
        ([["Urgency"], ["1 - High"]], ["INC1"], 0),
    ],
)
def test_a_further_sheet_of_records_is_read_or_named(tmp_path, second, numbers, gaps):
    export = read(tmp_path, {"incident.xlsx": as_xlsx(One=[["Number", "Urgency"], ["INC1", "1"]], Two=second)})
    assert ([record.get("number") for record in export.records], len(export.gaps)) == (numbers, gaps)
