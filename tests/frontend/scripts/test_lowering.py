import random
import re

import pytest

from knockon.frontend.compilation import compiled
from knockon.frontend.scripts import records
from knockon.ir.expressions import Var, subexpressions
from knockon.ir.program import Program
from knockon.ir.rules import Phase, Rule, Trigger
from knockon.ir.settings import Platform, Settings
from knockon.ir.source import GapKind, Script
from knockon.ir.statements import THROWN, Assign, Block, Leave, Loop, expressions_of, flatten
from knockon.servicenow.values import DYNAMIC_ME
from tests.support.build import program, rule, table
from tests.support.lowered import gaps, listing, lowered


def test_roles_filter_and_condition_all_gate_the_rule():
    assert listing(role_conditions="itil", filter="u_a=1", condition="1; current.u_b.changesTo(2);") == [
        'when ($has_role("itil") && current matches [u_a = "1"]) && (changed(current.u_b) && (current.u_b == 2))'
    ]


def test_filter_values_become_expressions():
    written = f"u_ownerDYNAMIC{DYNAMIC_ME}^u_dueBETWEEN2026-01-01@javascript:gs.nowDateTime()"
    assert listing(filter=written) == [
        'when current matches [u_owner = $user_id and u_due >= "2026-01-01" and u_due <= $now]'
    ]


@pytest.mark.parametrize(
    ("written", "kind"),
    [("u_aDYNAMIC" + "0" * 32, "unsupported"), ("u_missing=1", "missing-field"), ("u_a=javascript:(", "syntax-error")],
)
def test_a_filter_term_that_is_not_understood_is_a_gap(written, kind):
    assert gaps("", table("u_order", u_a="string"), filter=written) == [(kind, "")]


def test_p20_set_field_values_runs_before_the_script_unless_switched():
    fields = {"set": "u_a=1^u_bSAMEASu_c^u_d=javascript:gs.getUserID();"}
    values = ['current.u_a := "1"', "current.u_b := current.u_c", "current.u_d := $user_id"]
    assert listing("current.u_a = 2;", **fields) == [*values, "current.u_a := 2"]
    switched = Settings(platform=Platform(set_values_before_script=False))
    assert listing("current.u_a = 2; throw 1;", settings=switched, **fields) == ["current.u_a := 2", *values]


def test_p22_abort_action_runs_nothing_else():
    assert listing("current.u_a = 2;", set="u_b=1", abort=True) == ["abort current"]


def test_p14_previous_is_null_in_an_async_script_but_not_in_its_condition():
    assert listing("current.u_a = previous.u_a;", when="async", condition="previous.u_b") == [
        "when previous.u_b",
        "throw",
    ]


def lowered_alone(script, **declared):
    alone = Rule("id", "rule", Trigger("u_order", Phase.BEFORE), script=Script(script), **declared)
    return compiled(Program(rules=(alone,))).rules[0].code


def test_an_entry_point_is_called_with_current():
    code = lowered_alone("function onBefore(record) { record.u_a = 1; }", entry_point="onBefore")
    assert [(each.record, each.field) for each in code.body] == [("current", "u_a")]


def test_an_event_s_rule_takes_its_table_from_what_queues_it():
    queues = Rule("a", "a", Trigger("u_order", Phase.AFTER), script=Script("gs.eventQueue('paid', current);"))
    handles = Rule("b", "b", Trigger("", Phase.EVENT, event="paid"), script=Script("current.u_a = event.parm1;"))
    assert compiled(Program(rules=(queues, handles))).rules[1].trigger.table == "u_order"


@pytest.mark.parametrize(
    ("script", "kind", "subject"),
    [
        ("gs.log(leaked);", "undefined-name", "leaked"),
        ("total = 1;", "implicit-global", "total"),
        ("var kept = 1;", "top-level-variable", "kept"),
        ("if (current.u_a = 1) gs.log(1);", "assignment-as-test", "current.u_a"),
        ("GlideRecord('u_a');", "missing-new", "GlideRecord"),
        ("eval('1');", "eval", "eval"),
        ("Packages.java.io.File.delete();", "java-package", "Packages.java.io.File.delete"),
        ("gs.log(`a`);", "modern-syntax", "template literal"),
        ("throw 1; gs.log(1);", "unreachable-code", "throw"),
        ("new GlideAggregate('u_a').getAggregate('SUM', 'u_n');", "aggregate-not-asked-for", "SUM u_n"),
        (
            "(function (all, gr) { while (gr.next()) all.push({id: gr.sys_id}); })([], new GlideRecord('u_a'));",
            "element-kept-in-loop",
            "sys_id",
        ),
    ],
)
def test_remarks(script, kind, subject):
    assert [(each.kind, each.subject) for each in lowered_alone(script).remarks] == [(kind, subject)]


def test_sound_code_has_no_remarks():
    script = """var all = [], gr = new GlideRecord('u_a'); gr.query();
        while (gr.next()) { all.push(gr.getValue('u_n')); all.push(current.u_n); }
        global.helper();"""
    assert lowered(script).code.remarks == ()


def test_a_fault_in_one_rule_is_a_gap_and_the_run_goes_on(monkeypatch):
    monkeypatch.setattr(records, "new_record", None)
    faulty, sound = program(rule("a", "u_t", "new GlideRecord('u_a');"), rule("b", "u_t", "current.u_a = 1;")).rules
    assert ([gap.kind for gap in faulty.gaps], sound.gaps) == ([GapKind.INTERNAL], ())


@pytest.mark.parametrize(
    "script",
    ["x = " + "(" * 2000 + "[" * 2000 + "]" * 2000 + ")" * 2000, "while (current.u_a) { n++; " * 20 + "}" * 20],
    ids=["deep", "nested loops"],
)
def test_a_script_past_the_budgets_is_a_gap(script):
    assert [gap.kind for gap in lowered_alone(script).gaps] == [GapKind.LIMIT]


SAMPLE = """var gr = new GlideRecord('u_item'), seen = {}, ids = [],
q = 'u_a=' + current.u_a, due = new GlideDateTime();
function check(r, n) { try { return r.u_n.changesTo(n) || Other.call(r, ids) ? r : null; } catch (e) { gs.log(e); } }
if (previous.u_b.nil()) q += '^u_b=1'; gr.addEncodedQuery(q); gr.addQuery('u_c', '>', due).addOrCondition('u_d', ids);
gr.query(); rows: while (gr.next()) { seen[gr.u_k] = check(gr, 1); ids.push(gr.u_ref.getRefRecord()); due.addDays(1);
for (var k in seen) { switch (k.split(',')[0]) { case 'a': continue rows; default: gr.setValue(k, ids.length); } } }
ids.filter(x => x.isValid()).forEach(function (x) { x.update(); gs.eventQueue('e', x, JSON.stringify(seen)); });"""


def test_mangled_scripts_lower_to_well_formed_code(fuzz_seed):
    tokens = re.findall(r"'[^']*'|\w+|[-+=|>]+|\S", SAMPLE)
    words = [index for index, token in enumerate(tokens) if token[0].isalnum() or token[0] == "'"]
    chance, parsed = random.Random(fuzz_seed), 0
    for _ in range(250):
        mangled = list(tokens)
        for index in chance.sample(words, 3):
            mangled[index] = tokens[chance.choice(words)]
        code = lowered_alone(script := " ".join(mangled))
        assert GapKind.INTERNAL not in {gap.kind for gap in code.gaps}, (code.gaps, script)
        parsed += GapKind.SYNTAX_ERROR not in {gap.kind for gap in code.gaps}
        assert_well_formed(code)
    assert parsed > 50


def assert_well_formed(code):
    statements = list(flatten(code.body))
    assigned = {each.variable if isinstance(each, Assign) else getattr(each, "result", "") for each in statements}
    labels = {THROWN, *(each.label for each in statements if isinstance(each, Block | Loop))}
    for statement in statements:
        assert getattr(statement, "record", "") in {"", "current", "previous", *code.tables}
        assert set(getattr(statement, "records", ())) <= {"current", "previous", *code.tables}
        assert not isinstance(statement, Leave) or statement.label in labels
        used = (each for value in expressions_of(statement) for each in subexpressions(value) if isinstance(each, Var))
        assert all(type(each) is Var and each.name in assigned for each in used)
