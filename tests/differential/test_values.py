"""What an expression comes to in the simulator, which the solver must not rule out."""

import pytest

from knockon.frontend.invariants.parsing import parse_goal
from knockon.planning.reach import reach
from knockon.simulator.rollout import predict
from tests.differential.boxes import EDIT, FIRST_PART, PARTS, SCHEMA, STATE
from tests.support.build import program, rule, sys_id, table
from tests.support.library import parsed

SMALL, LARGE = sys_id("small"), sys_id("large")
TOTALS = "var a = new GlideAggregate('u_part');"
BY_BOX = f"{TOTALS} a.addAggregate('COUNT'); a.groupBy('u_box');"
OF_NONE = f"{TOTALS} a.addQuery('u_size', 7);"
THREW = "threw"

# The statements, the expression that follows them, and its text.
VALUES = [
    (FIRST_PART, "p.operation() == null", "true"),
    (f"{BY_BOX} a.query();", "a.getRowCount()", "1"),
    (f"{BY_BOX} a.addHaving('COUNT', '>', 5); a.query();", "a.next()", "false"),
    (f"{BY_BOX} a.addAggregate('COUNT', 'u_size'); a.query();", "a.getRowCount()", "1"),
    (f"{TOTALS} a.addAggregate('COUNT', 'u_size'); a.query();", "a.getRowCount()", "2"),
    (f"{TOTALS} a.addAggregate('COUNT'); a.orderBy('u_size'); a.query();", "a.getRowCount()", "2"),
    (f"{OF_NONE} a.addAggregate('COUNT'); a.orderBy('u_size'); a.query();", "a.next()", "false"),
    (f"{OF_NONE} a.addAggregate('SUM', 'u_size'); a.query(); a.next();", "a.getAggregate('SUM', 'u_size')", ""),
    (f"{TOTALS} a.addAggregate('COUNT'); a.query();", "a.getAggregate('COUNT')", "null"),
    (f"{TOTALS} a.addAggregate('MAX', 'u_spare'); a.query(); a.next();", "a.getAggregate('MAX', 'u_spare')", "0"),
    (f"{PARTS} p.addQuery('u_box', current); p.query();", "p.getRowCount()", "2"),
    (f"{PARTS} p.u_box = current;", "p.u_box == current.sys_id", "true"),
    (f"{PARTS} p.query('u_size=1');", "p.getRowCount()", "1"),
    (f"{PARTS} p.addQuery(' u_size ', 1); p.query();", "p.getRowCount()", "1"),
    (f"{PARTS} p.addQuery('u_size', 1).addOrCondition('u_size=9'); p.query();", "p.getRowCount()", "2"),
    (f"{PARTS} p.addQuery('u_size=1^u_spare=true').addOrCondition('u_size', 9); p.query();", "p.getRowCount()", "0"),
    (f"{PARTS} p.addEncodedQuery('ORDERBYDESCu_size'); p.orderBy('u_size'); p.query(); p.next();", "p.u_size", "9"),
    (f"{PARTS} p.setLimit(0.5); p.query();", "p.getRowCount()", "2"),
    (f"{FIRST_PART} p.deleteRecord();", f"p.insert() == '{SMALL}'", "true"),
    (f"{PARTS} p.initialize();", "p.sys_class_name", "u_part"),
    (f"{PARTS} p.newRecord();", "p.sys_created_on.nil() && p.changes()", "true"),
    (f"{PARTS} p.sys_id = '{SMALL}'; p.u_size = 3; p.update(); {PARTS} p.get('{SMALL}');", "p.u_size", "3"),
    (
        f"{PARTS} p.u_name = 'bolt'; p.setForceUpdate(true); p.updateMultiple(); {PARTS} p.get('{LARGE}');",
        "p.sys_mod_count",
        "1",
    ),
    (
        f"""{PARTS} p.u_name = 'z'; p.updateMultiple();
        var q = new GlideRecord('u_part'); q.get('{SMALL}'); q.u_name = 'y'; q.update();
        p.updateMultiple(); q.get('{SMALL}');""",
        "q.u_name",
        "z",
    ),
    (
        """var b = new GlideRecord('u_box'); b.u_log = 'x'; b.insert();
        b = new GlideRecord('u_box'); b.addQuery('u_log', 'x'); b.query();""",
        "b.next()",
        "true",
    ),
    (f"{FIRST_PART} p.u_box = '';", "p.u_box.u_name.changes()", "false"),
    (f"{FIRST_PART} p.u_spare = true;", "p.u_spare.changesTo('1') && p.u_spare.changesFrom('')", "true"),
    (f"{FIRST_PART} p.u_box = '{LARGE}';", "p.u_box.u_name", ""),
    ("", "current.u_size.changesFrom(0)", "false"),
    (PARTS, "p.next ? 'a method' : 'a missing field'", "a method"),
    ("", "current.u_nothing == ''", "false"),
    ("", "current.u_nothing.u_name", THREW),
    (FIRST_PART, "p.u_box.u_nothing", "undefined"),
    (FIRST_PART, "p.u_box.u_nothing.nil()", THREW),
    (FIRST_PART, "p.isValidField('u_box.u_size')", "true"),
    (f"{PARTS} p.get('{LARGE}');", "p.u_name.getDisplayValue(2)", "bo"),
    ("", "current.u_hit == current.u_note", "false"),
    ("", "new GlideDateTime(current.u_note).compareTo(new GlideDateTime())", "0"),
    ("", "parseInt(current.u_from)", "2025"),
    *(
        (f"current.u_note = '{written}';", f"{function}(current.u_note)", number)
        for function, written, number in [
            ("parseInt", "1e3", "1"),
            ("parseInt", ".5", "NaN"),
            ("parseInt", "0x10", "16"),
            ("parseFloat", ".5x", "0.5"),
            ("parseFloat", "1e3x", "1000"),
            ("Number", " ", "0"),
            ("Number", "0x10", "16"),
            ("isNaN", "Infinity", "false"),
        ]
    ),
]


@pytest.mark.parametrize(("first", "expression", "expected"), VALUES)
def test_both_engines_allow_the_value(first, expression, expected):
    script = f"current.u_name = '<{THREW}>'; {first}\ncurrent.u_name = '<' + ({expression}) + '>';"
    built = program(SCHEMA, rule("Show", "u_box", script))
    actions = parsed(built, [EDIT])
    assert predict(built, STATE, actions).state.tables["u_box"][0]["u_name"] == f"<{expected}>"
    goal = parse_goal(f'exists(b in u_box where b.u_name == "<{expected}>")', built.schema)
    assert reach(built, goal, actions, STATE, 1).verdict != "unreachable"


@pytest.mark.parametrize("then", ["", "made.insert();"])
@pytest.mark.parametrize(("start", "expected"), [("newRecord", "<ab>"), ("initialize", "<>")])
def test_a_new_record_has_its_scripted_defaults_at_once(start, expected, then):
    tags = table("u_tag", u_code={"internal_type": "string", "default_value": "javascript:'a' + 'b'"})
    script = f"var made = new GlideRecord('u_tag'); made.{start}(); current.u_name = '<' + made.u_code + '>'; {then}"
    built = program(SCHEMA, tags, rule("Show", "u_box", script))
    actions = parsed(built, [EDIT])
    assert predict(built, STATE, actions).state.tables["u_box"][0]["u_name"] == expected
    goal = parse_goal(f'exists(b in u_box where b.u_name == "{expected}")', built.schema)
    assert reach(built, goal, actions, STATE, 1).verdict == "reachable"
