"""Invariants that can be broken, and so must not be proved."""

import pytest

from knockon.checks.questions import ask
from knockon.frontend.invariants import parse_invariants
from tests.differential.boxes import PARTS, SCHEMA, hit_if, setting
from tests.support.build import program, rule, table
from tests.support.library import parsed

NODES = table("u_node", u_mark="string", u_up="-> u_node", u_top="-> u_node", u_part="-> u_part")
NEAR = " or ".join(f"n.u_top == n{'.u_up' * steps}" for steps in range(5))
ALL_PARTS = f"{PARTS} p.query();"
MANY_PARTS = "p.getRowCount() > 6"


def after_a_loop(script, test):
    return "for b in u_box: not b.u_hit", "update u_box set u_size=?", hit_if(test, f"{ALL_PARTS} {script}")


def with_no_part_named(claim, script):
    clear = rule("Clear", "u_box", f"{PARTS} p.setValue('u_name', ''); p.updateMultiple();", order=1)
    name = rule("Name", "u_box", f"{PARTS} p.addQuery('u_box', current.sys_id); p.query(); {script}")
    return claim, "update u_box set u_size=?", clear, name


IF_SEVEN_NAMED = (
    f"var q = new GlideRecord('u_part'); q.addQuery('u_name', 'x'); q.query(); {'q.next();' * 6} if (q.next())"
)
FIRST_MARK = "var m = new GlideRecord('u_mark'); m.query(); if (m.next())"
FALSE_CLAIMS = {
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


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_what_can_be_broken_is_not_proved(name):
    claim, action, *rules = FALSE_CLAIMS[name]
    built = program(SCHEMA, NODES, rules)
    invariants = parse_invariants(f'invariant "claim": {claim}', built.schema)
    assert (
        ask(built, actions=parsed(built, [action]), invariants=invariants, workers=1).invariants[0].verdict != "holds"
    )
