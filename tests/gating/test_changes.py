from dataclasses import replace

import pytest

from knockon.analysis.graph.dependencies import Graph
from knockon.gating.changes import edit_between
from tests.support.build import include, program, record, rule, table
from tests.support.orders import APPROVE, GREET, PROMOTE, REVIEW, TABLES

CALLER = rule("Caller", "u_order", "current.u_note = outer();")
OUTER = include("outer", "function outer() { return inner() + gs.getProperty('desk.name'); }")
INNER = include("inner", "function inner() { return 'a'; }")
PROPERTY = record("sys_properties", "desk", name="desk.name", value="north")
BASE = [*TABLES, REVIEW, PROMOTE, GREET, CALLER, OUTER, INNER, PROPERTY]


def names(*updates, without=None):
    head = {each.sys_id: each for each in [*BASE, *updates] if each is not without}
    graphs = Graph(program(BASE)), Graph(program(list(head.values())))
    found = edit_between(*graphs).changed
    return sorted({each.name for graph in graphs for each in graph.program.rules if each.sys_id in found})


@pytest.mark.parametrize(
    ("updates", "expected"),
    [
        ([replace(each, path="elsewhere.xml", line=40) for each in BASE], []),
        ([APPROVE], ["Approve"]),
        ([rule("Review", "u_order", filter="u_total>1000", set="u_status=review", order=5)], ["Review"]),
        ([include("inner", "function inner() { return 'b'; }")], ["Caller"]),
        ([include("unused", "function unused() {}")], []),
        ([record("sys_properties", "desk", name="desk.name", value="south")], ["Caller"]),
        (table("u_order", u_total="decimal"), ["Review"]),
    ],
)
def test_a_change_affects_the_rules_that_use_it(updates, expected):
    assert names(*updates) == expected


def test_removing_an_include_affects_its_users():
    assert names(without=INNER) == ["Caller"]


def test_another_time_zone_affects_the_rules_that_use_dates():
    stamp = rule("Stamp", "u_order", "current.u_note = gs.nowDateTime();")
    zone = record("sys_properties", "zone", name="glide.sys.default.tz", value="Asia/Tokyo")
    changed = edit_between(Graph(program(BASE, stamp)), Graph(program(BASE, stamp, zone))).changed
    assert changed == {stamp.sys_id}
