import knockon
from knockon.ir.outcomes import UNKNOWN
from tests.support.export_files import write


def test_a_spreadsheet_s_labels_names_and_dates_become_stored_values_or_unknown(tmp_path):
    rows = ["Number,State,Active,Company,opened_at", "A,New,TRUE,Acme,14/03/2025", "B,New,No,Other,04/03/2025"]
    write(tmp_path, {"incident.csv": "\n".join(rows), "core_company.csv": f"sys_id,name\n{'a' * 32},Acme"})
    assert [list(row.values()) for row in knockon.load(tmp_path, cache=False).data["incident"]] == [
        ["A", "1", "1", "a" * 32, "2025-03-14 00:00:00"],
        ["B", "1", "0", UNKNOWN, "2025-03-04 00:00:00"],
    ]
