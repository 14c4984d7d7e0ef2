from knockon.analysis.graph.dependencies import Graph
from tests.support.build import program, record, rule, table

TABLES = [
    *table("u_order", u_status="string"),
    *table("u_rush", "u_order"),
    *table("u_item", u_order={"internal_type": "-> u_order", "reference_cascade_rule": "delete"}),
    *table("u_log", u_text="string"),
]


def saving(target, method="update", before=""):
    return f"var row = new GlideRecord('{target}'); {before} if (row.get('x')) row.{method}();"


def set_off(script, *others):
    graph = Graph(program(TABLES, rule("Start", "u_log", script), *others))
    start = next(each for each in graph.program.rules if each.name == "Start")
    return sorted(each.name for each in graph.set_off(start)), sorted(each.name for each in graph.cascade([start]))


def test_an_update_reaches_child_tables_and_an_insert_does_not():
    others = rule("Order", "u_order", on="insert,update"), rule("Rush", "u_rush", on="insert,update")
    assert set_off(saving("u_order"), *others)[0] == ["Order", "Rush"]
    assert set_off(saving("u_order", "insert"), *others)[0] == ["Order"]
    assert set_off(saving("u_order", before="row.setWorkflow(false);"), *others)[0] == []


def test_deletes_events_and_queries_run_rules():
    others = [
        rule("Item", "u_item", "gs.eventQueue('gone', current);", on="delete"),
        rule("Hide", "u_order", on="query"),
        rule("Unrelated", "u_item"),
        record("sysevent_script_action", "Handle", name="Handle", active=True, event_name="gone", script="gs.info(1);"),
    ]
    direct, cascade = set_off(saving("u_order", "deleteRecord"), others)
    assert (direct, cascade) == (["Hide", "Item"], ["Handle", "Hide", "Item", "Start"])


def test_cycles_leave_out_rules_that_only_hang_off_them():
    rules = [
        rule("There", "u_order", saving("u_item")),
        rule("Back", "u_item", saving("u_order")),
        rule("Bystander", "u_item", saving("u_log")),
        rule("Resave", "u_log", "current.update();"),
    ]
    cycles = Graph(program(TABLES, rules)).cycles()
    assert [[each.name for each in cycle] for cycle in cycles] == [["Back", "There"], ["Resave"]]
