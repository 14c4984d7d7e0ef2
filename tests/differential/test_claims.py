"""Invariants that can be broken, and so must not be proved, and look-alikes that must be."""

import pytest

from knockon.checks.asking import ask
from knockon.frontend.invariants.parsing import parse_invariants
from tests.differential.boxes import BOX, PARTS, SCHEMA, hit_if, setting
from tests.support.build import program, rule, sys_id, table
from tests.support.library import parsed

NODES = table("u_node", u_mark="string", u_up="-> u_node", u_top="-> u_node", u_part="-> u_part")
NEAR = " or ".join(f"n.u_top == n{'.u_up' * steps}" for steps in range(5))
ALL_PARTS = f"{PARTS} p.query();"
MANY_PARTS = "p.getRowCount() > 6"


def hits(script, test):
    return "for b in u_box: not b.u_hit", "update u_box set u_size=?", hit_if(test, script)


def after_a_loop(script, test):
    return hits(f"{ALL_PARTS} {script}", test)


def with_no_part_named(claim, script):
    clear = rule("Clear", "u_box", f"{PARTS} p.setValue('u_name', ''); p.updateMultiple();", order=1)
    name = rule("Name", "u_box", f"{PARTS} p.addQuery('u_box', current.sys_id); p.query(); {script}")
    return claim, "update u_box set u_size=?", clear, name


IF_SEVEN_NAMED = (
    f"var q = new GlideRecord('u_part'); q.addQuery('u_name', 'x'); q.query(); {'q.next();' * 6} if (q.next())"
)
FIRST_MARK = "var m = new GlideRecord('u_mark'); m.query(); if (m.next())"
OTHER = sys_id("other box")
NEW_PART = "var n = new GlideRecord('u_part'); n.u_name = 'a'; n.insert();"
NEW_B = NEW_PART.replace("'a'", "'b'")
NAMED_B = f"{PARTS} p.addQuery('u_name', 'b'); p.query();"
FALSE_CLAIMS = {
    "a query can find the row that was just inserted": hits(
        f"{NEW_PART} {ALL_PARTS}", "p.next() && p.getUniqueValue() == n.getUniqueValue()"
    ),
    "an inserted row can be changed to match": hits(
        f"{NEW_PART} n.u_name = 'b'; n.update(); {NAMED_B}", "p.next() && p.getUniqueValue() == n.getUniqueValue()"
    ),
    "one query, asked before and after an insert, can find two rows": hits(
        f"{NAMED_B} var had = p.hasNext(); {NEW_B} p.query();", "!had && p.next()"
    ),
    "queries for two values can find one row that was changed between them": hits(
        f"""{PARTS} p.addQuery('u_box', '{BOX}'); p.query(); if (!p.next()) return; p.u_box = '{OTHER}'; p.update();
        var q = new GlideRecord('u_part'); q.addQuery('u_box', '{OTHER}'); q.query();""",
        "q.next() && q.getUniqueValue() == p.getUniqueValue()",
    ),
    "a widened condition does not fix its field": hits(
        f"{PARTS} p.addQuery('u_box', current.sys_id).addOrCondition('u_size', 1); p.query();",
        "p.next() && p.getValue('u_box') != current.getUniqueValue()",
    ),
    "a condition on one path does not fix its field": hits(
        f"{PARTS} if (current.u_size == 1) p.addQuery('u_box', current.sys_id); p.query();",
        "p.next() && p.getValue('u_box') != current.getUniqueValue()",
    ),
    "a record that was inserted can be stored again": (
        "for p in u_part: not (p.u_size == 3)",
        "update u_box set u_size=?",
        rule("Twice", "u_box", f"{NEW_PART} n.u_size = 3; n.update();"),
    ),
    "a pass finds the rows that earlier passes changed": with_no_part_named(
        "for p in u_part: not p.u_spare",
        f"while (p.next()) {{ {IF_SEVEN_NAMED} p.u_spare = true; p.u_name = 'x'; p.update(); }}",
    ),
    "a later query finds the rows that a loop changed": with_no_part_named(
        "for b in u_box: not b.u_hit",
        f"while (p.next()) {{ p.u_name = current.u_name; p.update(); }} {IF_SEVEN_NAMED} current.u_hit = true;",
    ),
    "tied rules meet only in a stamp": (
        "for b in u_box: not b.u_hit",
        "update u_box set u_size=?",
        rule("Note", "u_box", f"{FIRST_MARK} current.u_note = m.getValue('sys_mod_count');", order=1),
        hit_if("current.u_note != m.getValue('sys_mod_count')", name="A", first=f"{FIRST_MARK} {{}} else return;"),
        rule("B", "u_box", f"{FIRST_MARK} {{ m.u_name += 'x'; m.update(); }}"),
    ),
    "a long loop ends at the end of its rows": after_a_loop("while (p.next()) {}", f"{MANY_PARTS} && !p.hasNext()"),
    "a break can come at the last row": after_a_loop(
        "while (p.next()) if (p.u_size == 7) break;", f"{MANY_PARTS} && !p.next()"
    ),
    "a long loop leaves its last row in hand": after_a_loop(
        "var seen = ''; " + "p.next(); seen += p.sys_id;" * 4 + "p.query(); while (p.next()) {}",
        f"{MANY_PARTS} && seen.indexOf(p.getUniqueValue()) < 0",
    ),
    "a loop steps another query": after_a_loop(
        "for (var i = 0; i < current.u_size + 6; i++) p.next();", f"{MANY_PARTS} && !p.hasNext()"
    ),
    "a loop adds to a record that it resets only once": after_a_loop(
        """var q = new GlideRecord('u_part'), n = 0;
        while (p.next()) { if (n++ == 0) q.initialize(); q.u_size = q.u_size + 1; }""",
        "q.u_size == 7",
    ),
    "a late pass turns the rules off": (
        'for p in u_part: not (p.u_name == "x")',
        "update u_box set u_size=?",
        rule("Refuse", "u_part", abort=True),
        rule(
            "Name",
            "u_box",
            f"""{ALL_PARTS} var n = 0;
            while (p.next()) {{ p.u_name = 'x'; p.update(); if (++n > 5) p.setWorkflow(false); }}""",
        ),
    ),
    "a cascading delete clears references too": (
        "for n in u_node: not empty(n.u_part)",
        "update u_other",
        rule("Drop", "u_other", "var b = new GlideRecord('u_box'); b.query(); if (b.next()) b.deleteRecord();"),
    ),
    "a walk up a tree can go any distance": (
        f"for n in u_node: old(n.u_mark) == n.u_mark or {NEAR}",
        "update u_node set u_mark=?",
        rule(
            "Top",
            "u_node",
            """var n = new GlideRecord('u_node'); n.get(current.sys_id);
            while (!n.u_up.nil()) n.get(n.getValue('u_up'));
            current.u_top = n.sys_id;""",
        ),
    ),
    "a reference of unknown target can point anywhere": (
        "for p in u_part: not (p.u_size == 5)",
        "update u_other",
        rule("Size", "u_other", "var r = current.u_thing.getRefRecord(); r.u_size = 5; r.update();"),
    ),
    "an async rule's filter can be tested again": (
        "for b in u_box: b.u_size == 1 implies b.u_hit",
        "update u_box set u_size=?",
        setting("glide.businessrule.async_condition_check", "true"),
        hit_if("true", when="async", filter="u_sizeVALCHANGES", first="current.u_hit = true; current.update();"),
    ),
}


TRUE_CLAIMS = {
    "a query does not find an inserted row that fails it": hits(
        f"{NEW_PART} {NAMED_B}", "p.next() && p.getUniqueValue() == n.getUniqueValue()"
    ),
    "a child that is found by its parent leads back to it": hits(
        f"{PARTS} p.addQuery('u_box', current.sys_id); p.query();", "p.next() && p.u_box.u_name != previous.u_name"
    ),
    "a query by sys_id has no second row": hits(
        f"{PARTS} p.addQuery('sys_id', current.u_note); p.query();", "p.next() && p.next()"
    ),
    "no field holds the word that clears it": hits("", "current.getValue('u_note') == 'NULL'"),
    "no row has that word for its sys_id": hits(PARTS, "p.get('sys_id', 'NULL')"),
}


def verdict_on(claim, action, *rules):
    built = program(SCHEMA, NODES, *rules)
    invariants = parse_invariants(f'invariant "claim": {claim}', built.schema)
    return ask(built, actions=parsed(built, [action]), invariants=invariants, workers=1).invariants[0].verdict


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_what_can_be_broken_is_not_proved(name):
    assert verdict_on(*FALSE_CLAIMS[name]) != "holds"


@pytest.mark.parametrize("name", TRUE_CLAIMS)
def test_what_cannot_be_broken_is_proved(name):
    assert verdict_on(*TRUE_CLAIMS[name]) == "holds"
