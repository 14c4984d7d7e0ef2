"""Calls whose right answer is written down here. The simulator gives it, and the solver can give no other."""

import pytest

from knockon.frontend.invariants.parsing import parse_goal
from knockon.ir.actions import Session, State
from knockon.planning.reach import reach
from knockon.simulator.rollout import predict
from tests.differential.boxes import BOX, EDIT, PARTS, SCHEMA, STATE
from tests.support.build import include, program, record, rule, sys_id, table
from tests.support.library import parsed

QUERY = "new global.GlideQuery('u_part')"
SMALL = sys_id("small")
FILES = {"sys_attachment": [{"sys_id": sys_id("file"), "table_name": "u_box", "table_sys_id": BOX, "file_name": "a"}]}
START = State({**STATE.tables, **FILES}, Session(roles=("admin",)))
REFUSE = rule("Refuse", "u_mark", on="insert", filter="u_name=no", abort=True)
RENAME = rule("Rename", "u_part", "current.u_name = 'by rule';")
PRICING = include("Pricing", "var Pricing = Class.create(); Pricing.prototype = {initialize: function () {}};")


def thrown(statement):
    return f"(function () {{ try {{ {statement}; return 'went on'; }} catch (error) {{ return 'threw'; }} }})()"


def after(statements, expression):
    return f"(function () {{ {statements}; return {expression}; }})()"


def small(field):
    return f"{QUERY}.get('{SMALL}', ['{field}']).get().{field}"


EXACT = [
    ("GlideFilter.checkRecord(current, 'u_size=1^u_name=other', false)", "true"),
    ("GlideFilter.checkRecord(current, 'u_size=1^u_name=other')", "false"),
    ("GlideFilter.checkRecord(current, 'u_sizeBETWEEN5@9^u_name=other', false)", "false"),
    ("GlideFilter.checkRecord(current, 'sys_created_on<2000-01-01 00:00:00^u_size=1')", "true"),
    ("GlideFilter.checkRecord(current, 'sys_created_on>2000-01-01 00:00:00^u_size=1')", "false"),
    ("GlideFilter.checkRecord(current, 'u_from<=2000-01-01 00:00:00')", "false"),
    ("[new GlideRecord('no such table').isValid(), new GlideRecord('u_part').isValid()]", "false,true"),
    ("[gs.hasRole('nobody'), gs.hasRole('nobody,itil')]", "false,true"),
    (f"{QUERY}.where('u_size', '>', 5).selectOne('u_size').get().u_size + 1", "10"),
    (f"{QUERY}.where('u_size', 5).selectOne().isPresent()", "false"),
    (f"{QUERY}.where('u_size', 5).orWhere('u_size', 9).count()", "1"),
    (f"{QUERY}.where(new GlideQuery().where('u_size', 1).orWhere('u_size', 9)).whereNull('u_name').count()", "1"),
    (f"{QUERY}.sum('u_size').orElse(0) + {QUERY}.where('u_size', 5).max('u_size').orElse(100)", "110"),
    (f"{QUERY}.orderByDesc('u_size').select('u_size').reduce((all, each) => all + each.u_size, '')", "91"),
    (f"{QUERY}.orderBy('u_size').select('u_size').map((each) => each.u_size).find((size) => size > 1).get()", "9"),
    (f"{QUERY}.getBy({{u_name: 'bolt'}}, ['u_spare']).get().u_spare === false", "true"),
    (f"{QUERY}.get('{SMALL}', ['u_box.u_name']).get().u_box.u_name", "b"),
    (f"{small('u_name')} === null", "true"),
    (f"{QUERY}.where('sys_id', '{SMALL}').update({{u_size: 2}}, ['u_name']).get().u_name", "by rule"),
    (
        after(f"{QUERY}.disableWorkflow().updateMultiple({{u_size: 4}})", f"[{small('u_size')}, {small('u_name')}]"),
        "4,",
    ),
    (after(f"{QUERY}.where('u_size', 1).deleteMultiple()", f"{QUERY}.count()"), "1"),
    ("new GlideQuery('u_mark').insertOrUpdate({u_name: 'yes'}).get().u_name", "yes"),
    (thrown("new GlideQuery('u_mark').insert({u_name: 'no'})"), "threw"),
    (thrown(f"{QUERY}.where('u_size', 'one').count()"), "threw"),
    (thrown(f"{QUERY}.where('u_sise', 1).count()"), "threw"),
    (thrown(f"{QUERY}.where('u_name', 'IN', 'bolt,nut')"), "threw"),
    (thrown(f"{QUERY}.where('u_name', 'in', ['bolt'])"), "threw"),
    (thrown(f"{QUERY}.where('u_name', '==', 'bolt')"), "threw"),
    (thrown(f"{QUERY}.where('u_name', ['bolt'])"), "threw"),
    (thrown(f"{QUERY}.where('u_size', 1).orWhere('u_name', 'CONTAINS', 1)"), "threw"),
    (thrown(f"{QUERY}.where('u_size', 'BETWEEN', [1])"), "threw"),
    (f"{QUERY}.where('u_size', 'BETWEEN', [1, 9]).where('u_name', 'IN', ['bolt']).count()", "1"),
    (f"{QUERY}.where('u_name', 'STARTSWITH', current.u_name + '').count()", "1"),
    (thrown(f"{QUERY}.where('u_size', 1).update({{u_size: 2}})"), "threw"),
    (thrown(f"{QUERY}.where('u_size', 1).whereNull('u_name').orWhere('u_size', 9)"), "threw"),
    (thrown(f"{QUERY}.where('u_size', 5).selectOne().get()"), "threw"),
    (
        after(
            "var bulk = new GlideMultipleUpdate('u_part'); bulk.addQuery('u_size', 1); bulk.setValue('u_size', 3);"
            "bulk.execute()",
            f"[{small('u_size')}, {small('u_name')}]",
        ),
        "3,",
    ),
    (
        after(
            f"GlideSysAttachment.copy('u_box', current.sys_id, 'u_part', '{SMALL}');"
            f"var files = new GlideSysAttachment().getAttachments('u_part', '{SMALL}'); files.next()",
            "files.file_name",
        ),
        "a",
    ),
]
# The solver does not track these, so it has only to allow the right answer.
UNTRACKED = [
    (after("var b = new GlideRecord('u_box'); b.addJoinQuery('u_part').addCondition('u_size', 9); b.query()",
           "b.getRowCount()"), "1"),
    (after("var b = new GlideRecord('u_box'); b.addJoinQuery('u_part').addCondition('u_size', 5); b.query()",
           "b.getRowCount()"), "0"),
    (after(f"{PARTS} p.addEncodedQuery('u_' + current.u_name.replace('b', 'size') + '>5'); p.query()",
           "p.getRowCount()"), "1"),
    ("current[current.u_name.replace('b', 'u_size')]", "1"),
    (f"{QUERY}.aggregate('sum', 'u_size').groupBy('u_spare').select().toArray(5)[0].sum.u_size", "10"),
    (f"{QUERY}.where('u_name', 'bolt', undefined).count()", "1"),
    ("GlideStringUtil.isEligibleSysID('62826BF03710200044E0BFC8BCBE5DF1')", "true"),
    ("new ArrayUtil().unique(['a', 'b', 'c', 'c', 'b'])", "a,c,b"),
    ("GlideStringUtil.urlEncode('a b~')", "a+b%7E"),
    (thrown("current.u_size = totl"), "threw"),
    (thrown("new Pricing().qoute()"), "threw"),
]  # fmt: skip


# The reference leaves these open.
OPEN = [
    (f"{QUERY}.orderBy('u_size,u_name').selectOne()", "several fields"),
    (f"{QUERY}.sum('u_name')", "only for numbers"),
    (f"{QUERY}.where('u_size', 9).get('{SMALL}')", "may ignore"),
    ("new GlideQuery('u_crate').insert({u_log: 'hello'})", "journal u_log"),
    ("new GlideQuery('x_acme_shop_bin').disableWorkflow().insert({})", "global scope"),
    ("new GlideDateTime().getHourOfDayUTC()", "no such method"),
    ("new GlideDateTime().setValueUTC('soon', 'dd-MM-yyyy')", "'soon'"),
    ("new GlideDateTime().setDisplayValue('soon', 'dd-MM-yyyy')", "'soon'"),
]


def answering(expression, expected):
    script = f"current.u_note = '' + ({expression}); current.u_hit = current.u_note == '{expected}';"
    built = program(SCHEMA, REFUSE, RENAME, PRICING, rule("Probe", "u_box", script))
    actions = parsed(built, [EDIT])
    prediction = predict(built, START, actions)
    assert (prediction.state.tables["u_box"][0].get("u_note"), prediction.steps[0].gaps) == (expected, ())
    assert [gap.reason for each in built.rules if each.name == "Probe" for gap in each.gaps] == []
    return lambda goal: reach(built, parse_goal(goal, built.schema), actions, START, 1).verdict


@pytest.mark.parametrize(("expression", "expected"), EXACT)
def test_both_engines_give_the_answer(expression, expected):
    verdict = answering(expression, expected)
    assert verdict("exists(b in u_box where b.u_size == 1 and not b.u_hit)") == "unreachable"


@pytest.mark.parametrize(("expression", "expected"), UNTRACKED)
def test_the_solver_does_not_rule_out_the_simulator_s_answer(expression, expected):
    assert answering(expression, expected)("exists(b in u_box where b.u_hit)") != "unreachable"


@pytest.mark.parametrize(("statement", "named"), OPEN)
def test_what_is_open_is_a_gap_and_no_proof_rests_on_it(statement, named):
    probe = rule("Probe", "u_box", f"{statement}; current.u_hit = true;", on="update")
    built = program(SCHEMA, record("sys_app", "shop", scope="x_acme_shop"), table("x_acme_shop_bin"), probe)
    actions = parsed(built, [EDIT])
    assert any(named in gap.reason for gap in predict(built, START, actions).steps[0].gaps)
    goal = parse_goal("exists(b in u_box where b.u_size == 1 and not b.u_hit)", built.schema)
    assert reach(built, goal, actions, START, 1).verdict != "unreachable"
