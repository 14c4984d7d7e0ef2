"""A guard is proved only if nothing before it can stop the script or change what it tests. The simulator tells."""

import pytest

from knockon.frontend.actions import parse_action
from knockon.ir.actions import State
from knockon.ir.printer import format_rule
from knockon.ir.settings import Settings
from knockon.simulator.engine import Simulator
from tests.support.build import include, program, record, rule, sys_id
from tests.support.lowered import listing
from tests.support.proving import TABLES, counterexample, is_proved, on_trip, over_legs

CLAIM = "for t in u_trip: not (t.u_miles > 40)"
GUARD = "if (current.u_miles > 40) current.setAbortAction(true);"
LEGS = "var legs = [];" + over_legs("legs.push({name: leg.getValue('u_name')});")
NAMES = "var names = [];" + over_legs("names.push(leg.u_name.toString());")


def guard_is_passed(*parts):
    built, key = program(TABLES, *parts), sys_id("trip")
    state = State({"u_trip": [{"sys_id": key, "u_name": "50% [", "u_miles": "1"}], "u_leg": []})
    action = parse_action(f"update u_trip {key} set u_miles=50", built.schema)
    return not Simulator(built).step(state, action)[0].aborted


def bare(name, script, table="u_trip", **fields):
    made = rule(name, table, **fields)
    return record("sys_script", name, **made.fields | {"script": script})


@pytest.mark.parametrize(
    "first",
    [
        "JSON.parse(current.getValue('u_name'));",
        "JSON.parse(current.getValue('u_note')).mode;",
        "var o; try { o = JSON.parse(current.u_name); } catch (e) {} gs.info(o.mode);",
        "current.getValue('u_note').trim();",
        "current.getValue('u_note')[current.u_miles];",
        "current.getValue('u_name').split(',')[1].trim();",
        "current.getValue('u_name').split(',')[-current.u_miles].trim();",
        "current.getValue('u_name').match(/x/)[0];",
        "var note = (function () { return current.u_late ? 'a' : current.u_note; })(); note.trim();",
        f"{LEGS} gs.info(legs[0].name);",
        f"{LEGS} gs.info(legs[legs.length - 1].name);",
        f"{LEGS} for (var i = 0; i <= legs.length; i++) gs.info(legs[i].name);",
        f"{LEGS} gs.info(legs.pop().name);",
        f"{LEGS} legs[legs.length + 1] = {{}}; for (var i = 0; i < legs.length; i++) gs.info(legs[i].name);",
        f"{LEGS} legs.push(null); for (var i = 0; i < legs.length; i++) gs.info(legs[i].name);",
        f"{NAMES} names.reduce(function (a, b) {{ return a + b; }});",
        "var last;" + over_legs("last = {name: 'a'};") + "gs.info(last.name);",
        "var seen = {}; seen[current.u_name] = {}; seen[current.u_note].count = 1;",
        "decodeURIComponent(current.u_name);",
        "new RegExp(current.u_name);",
        "'a'.match(current.u_name + '');",
        "(1).toFixed(-current.u_miles);",
        "new Array(-current.u_miles);",
        "Object.keys(current.getValue('u_note'));",
        "'a' in current.getValue('u_name');",
        "new Date().addDays(1);",
        "new Date(current.getValue('u_name')).toISOString();",
        "var a = {}; a.a = a; JSON.stringify(a);",
        "JSON.stringify(undefined).length;",
        "({}) instanceof 5;",
        "var a = []; a.length = -current.u_miles;",
        "new RegExp('[');",
        "'a'.replaceAll(/a/, 'b');",
        "'a'.startsWith(/a/);",
        "'a'.normalize('x');",
        "(5).toString(current.u_miles);",
        "String.fromCodePoint(-1);",
        "new (() => 1)();",
        "class A {} A();",
        "Object.create(5);",
        "Object.assign(null, {});",
        "Object.freeze([]).push(1);",
        "new ArrayUtil().unique(current.getValue('u_note'));",
        "const limit = 1; limit = 2;",
        "for (const each of [1]) each++;",
        "gs.info(late); let late = 1;",
        "late = 1; let late;",
        "if (new String(current.u_note)) return;",
        "if (new String('a') !== 'a') return;",
    ],
)
def test_no_proof_passes_over_what_stops_the_script(first):
    subject = on_trip(f"{first}\n{GUARD}")
    assert guard_is_passed(subject)
    assert not program(TABLES, subject).rules[0].gaps
    assert not is_proved(CLAIM, subject)


@pytest.mark.parametrize(
    "first",
    [
        "gs.info(totl);",
        "new sn_ws.RESTMessageV2('Maps', 'get').execute();",
        "gs.getSession().getClientData('route').trim();",
        "var leg = new GlideRecordSecure('u_leg'); leg.query();",
    ],
)
def test_no_proof_passes_over_what_only_an_instance_can_tell(first):
    assert not is_proved(CLAIM, on_trip(f"{first}\n{GUARD}"))


@pytest.mark.parametrize(
    "first",
    [
        "try { gs.info(JSON.parse(current.u_name).mode); } catch (e) { gs.error(e.message); }",
        "gs.info(JSON.parse('{\"mode\": 1}').mode);",
        "if (current.u_miles < 10) JSON.parse(current.u_name);",
        "(current.getValue('u_note') || '').trim().split(',')[0].trim();",
        "var parts = String(current.u_name).split(','); for (var i = 0; i < parts.length; i++) parts[i].trim();",
        f"{LEGS} if (legs.length > 0) gs.info(legs[0].name);",
        f"{LEGS} for (var i = 0; i < legs.length; i++) gs.info(legs[i].name);",
        f"{LEGS} for (var i in legs) gs.info(legs[i].name);",
        f"{LEGS} legs.forEach(function (each) {{ gs.info(each.name); }});",
        f"{NAMES} gs.info(names.sort().map(function (each) {{ return each.trim(); }}).join());",
        "var last;" + over_legs("last = {name: 'a'};") + "if (last) gs.info(last.name);",
        "const limit = 1; let late; late = limit; for (const each of [1, 2]) { let twice = each; twice++; }",
        "if (new String(current.u_note).trim().length < 0 || new String('a') != 'a') return;",
        "var a = {}; gs.info(JSON.stringify([a, a]) + new RegExp('^[a-z]+$').test('a') + Object.freeze({n: 1}).n);",
        "gs.info(new Date().toISOString() + (1.5).toFixed(2));",
    ],
)
def test_a_guard_is_proved_after_code_that_cannot_stop(first):
    subject = on_trip(f"{first}\n{GUARD}")
    assert not guard_is_passed(subject)
    assert is_proved(CLAIM, subject)


def test_a_risk_after_the_guard_is_in_no_proof_s_way():
    assert is_proved(CLAIM, on_trip(f"{GUARD} current.u_note = JSON.parse(current.u_name).note;"))


def test_the_search_takes_an_exact_throw_and_no_risk():
    assert counterexample(CLAIM, on_trip(f"{LEGS} gs.info(legs[0].name); {GUARD}"))
    assert counterexample(CLAIM, on_trip(f"JSON.parse(current.u_name); {GUARD}")) is None


def test_a_risk_that_only_logs_follow_is_left_out():
    assert not any("risk" in line for line in listing("current.u_a = 1; gs.info(JSON.parse(current.u_b).name);"))
    assert any("risk" in line for line in listing(condition="JSON.parse(current.u_b).name"))


def test_a_lookup_that_may_miss_opens_no_table_called_undefined():
    lines = listing("new GlideRecord({a: 'u_a', b: 'u_b'}[current.u_kind]).insert();")
    assert [line.split()[-1] for line in lines if " = open " in line] == ["u_a", "u_b"]
    assert any("doubt" in line for line in lines)


LIMITED = "if (current.u_miles > limit) current.setAbortAction(true);"
ADD_LEG = "var added = new GlideRecord('u_leg'); added.insert();"
COUNTER = include("isSecond", "var calls = 0; function isSecond() { return ++calls == 2; }")
POLICY = include(
    "Policy",
    """var Policy = Class.create();
    Policy.limit = 40;
    Policy.prototype = {exempt: [], skip: function () { this.exempt.push(1); }, own: function () { this.n = 1; }};""",
)
MODULE = include("Once", "var Once = (function () { var done; return {first: () => !done && (done = true)}; })();")
EARLY = {"order": 50}
ON_LEG = {"table": "u_leg", "on": "insert"}


@pytest.mark.parametrize(
    "parts",
    [
        [bare("Other", "limit = 60;", **EARLY), bare("Cap", f"var limit = limit || 40; {LIMITED}")],
        [bare("Other", "var skip = true;", **EARLY), bare("Cap", f"var skip; if (!skip) {GUARD}")],
        [bare("Other", "var limit = 60;", **ON_LEG), bare("Cap", f"var limit = 40; {ADD_LEG} {LIMITED}")],
        [rule("Other", "u_leg", "limit = 60;", on="insert"), on_trip(f"limit = 40; {ADD_LEG} {LIMITED}")],
        [
            bare("Other", "function check() {}", **ON_LEG),
            bare("Cap", f"function check() {{ {GUARD} }} {ADD_LEG} check();"),
        ],
        [COUNTER, rule("Other", "u_trip", "isSecond();", **EARLY), on_trip(f"if (!isSecond()) {GUARD}")],
        [POLICY, rule("Other", "u_trip", "Policy.limit = 60;", **EARLY), on_trip(f"var {{limit}} = Policy; {LIMITED}")],
        [POLICY, rule("Other", "u_trip", "Policy.off = true;", **EARLY), on_trip(f"if (!Policy.off) {GUARD}")],
        [
            POLICY,
            rule("Other", "u_trip", "new Policy().skip();", **EARLY),
            on_trip(f"if (!new Policy().exempt.length) {GUARD}"),
        ],
        [MODULE, rule("Other", "u_trip", "Once.first();", **EARLY), on_trip(f"if (Once.first()) {GUARD}")],
    ],
)
def test_no_proof_passes_over_what_another_rule_leaves_behind(parts):
    assert guard_is_passed(*parts)
    assert not any(each.gaps for each in program(TABLES, *parts).rules)
    assert not is_proved(CLAIM, *parts)


@pytest.mark.parametrize(
    "parts",
    [
        [bare("Other", "var limit = 60;", **EARLY), bare("Cap", f"var limit = 40; {ADD_LEG} {LIMITED}")],
        [bare("Other", "var limit = 60;", **ON_LEG), on_trip(f"var limit = 40; {ADD_LEG} {LIMITED}")],
        [bare("Other", "limit = 60;", sys_scope="x_other", **EARLY), bare("Cap", f"var limit = 40; {LIMITED}")],
        [POLICY, rule("Other", "u_trip", "new Policy().own();", **EARLY), on_trip(f"if (!new Policy().n) {GUARD}")],
        [POLICY, rule("Other", "u_trip", "Policy.off = true;", **EARLY), on_trip(f"var {{limit}} = Policy; {LIMITED}")],
    ],
)
def test_a_guard_is_proved_if_no_other_rule_can_set_what_it_reads(parts):
    assert not guard_is_passed(*parts)
    assert is_proved(CLAIM, *parts)


def test_the_cache_sees_that_another_rule_now_sets_a_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("KNOCKON_CACHE", str(tmp_path))

    def cap(*others):
        subject = bare("Cap", f"var limit = 40; {ADD_LEG} {LIMITED}")
        rules = program(TABLES, subject, *others, settings=Settings(use_cache=True)).rules
        return next(format_rule(each) for each in rules if each.name == "Cap")

    other = bare("Other", "var limit = 60;", **ON_LEG)
    alone, disturbed = cap(), cap(other)
    assert "risk" not in alone
    assert "risk" in disturbed
    assert (cap(), cap(other)) == (alone, disturbed)
    assert any(tmp_path.iterdir())
