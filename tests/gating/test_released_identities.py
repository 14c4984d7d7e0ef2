"""Baselines, suppressions and saved states from version 1 name rules and findings by these values."""

from knockon import lint
from knockon.ir.actions import Session
from tests.support.automation import ORDER, ORDERS, World, activity, flow, step, update, workflow
from tests.support.build import program, rule

SLOW = "gs.sleep(1000);"
FULFIL = workflow(
    "Fulfil",
    "u_order",
    {
        "Wait": activity("Wait for condition", "Set", condition="u_rush=true"),
        "Set": activity("Set Values", "End", values="u_staus=done"),
    },
)


def waiting_flow(name):
    wait = step("Wait For Condition", record="{{Updated_1.current}}", table_name="u_order", conditions="u_rush=true")
    return flow(name, wait, update(f"u_note={name}"), condition="u_totalVALCHANGES")


def test_the_fingerprints_of_records_that_give_several_rules():
    built = program(ORDERS, FULFIL, rule("Slow", "u_order", SLOW, on="update query"))
    found = {(each.rules[0].sys_id, each.fingerprint) for each in lint(built).findings}
    assert found == {
        ("d115bd46c6e25ee4f88952f41df8be80", "1cfd73e0a1711ab3"),
        ("4b2bebbf33aeb7aea11cbab9d95019a6", "0c9385659bb70a23"),
        ("4b2bebbf33aeb7aea11cbab9d95019a6:query", "77c6473abb280871"),
    }


def test_a_saved_order_names_the_later_steps_of_flows():
    ids = [
        "8b12507783d5becacbf2ebe5b01a6002:resume:b619eca4088eaeaf388a4a91c747b313",
        "94a72c074cfe574742c9e99e863322f7:resume:9eb97f1d6ebf6645dd9c830c6a761f00",
    ]
    for order, last in ((ids, "Two"), (ids[::-1], "One")):
        flows = waiting_flow("One"), waiting_flow("Two")
        world = World(*flows, session=Session(order=tuple(order)), u_order=[{"sys_id": ORDER, "u_name": "A"}])
        world.do("update u_order A set u_total=1").do("update u_order A set u_rush=true")
        assert world.column("u_order.u_note") == [last]
