from tests.support.build import rule
from tests.support.command_line import run, run_json, write_folder
from tests.support.orders import PROMOTE, TABLES


def test_compile_lists_what_a_rule_reads_and_writes():
    app = write_folder("app", TABLES, PROMOTE)
    (promote,) = run_json("compile", app, "--rule", "promote")[1]["rules"]
    assert promote["trigger"] == {
        "table": "u_order",
        "phase": "after",
        "operations": ["update"],
        "order": 100,
        "event": "",
    }
    assert {"u_buyer", "u_status"} <= {read["field"] for read in promote["reads"]}
    assert [(write["table"], write["field"]) for write in promote["writes"]] == [("u_customer", "u_tier")]
    assert "saves: update u_customer" in run("compile", app).stdout


def test_compile_lists_a_gap_once():
    folder = write_folder("gappy", rule("Route", "incident", "Router.pick(current);"))
    assert run("compile", folder).stdout.count("is not in the export") == 1


def test_compile_gives_a_stock_rules_source():
    folder = write_folder("stock", rule("Route", "incident"))
    assert "modelled after: P122" in run("compile", folder, "--rule", "priority lookup").stdout
