"""What the verdict on an invariant says of itself."""

import pytest

from knockon.checks.asking import ask
from knockon.frontend.invariants.parsing import parse_invariants
from tests.differential.boxes import MARK, SCHEMA
from tests.support.build import program, rule
from tests.support.library import parsed


def proof_of(claims, *parts):
    built = program(SCHEMA, *parts)
    invariants = parse_invariants(claims, built.schema)
    return ask(built, actions=parsed(built, ["update u_box"]), invariants=invariants, workers=1).invariants


SMALL = 'invariant "small": for p in u_part: not (p.u_size > 5)\n'


def test_a_proof_names_the_other_invariants_that_it_assumes():
    small, _ = proof_of(
        SMALL + 'invariant "few": count(p in u_part) < 9', rule("Note", "u_box", "current.u_note = 'x';")
    )
    assert small.assumptions == ('The invariant "few" holds before the action.',)


@pytest.mark.parametrize(("size", "verdict"), [("1", "holds"), ("previous.u_size", "unknown")])
def test_no_proof_leans_on_an_invariant_that_can_be_broken(size, verdict):
    add = f"var p = new GlideRecord('u_part'); p.initialize(); p.u_size = {size}; p.insert();"
    small, narrow = proof_of(
        SMALL + 'invariant "narrow": for b in u_box: not (b.u_size > 5)', rule("Add", "u_box", add)
    )
    assert (small.verdict, narrow.verdict) == (verdict, "violated")
    assert not any("narrow" in each for each in small.assumptions)


def test_a_guard_after_a_call_that_can_throw_is_no_guard():
    guard = rule("Guard", "u_box", "current.u_name = JSON.parse(current.u_note); current.u_hit = true;")
    assert proof_of('invariant "hit": for b in u_box: b.u_hit', guard)[0].verdict == "violated"


def test_a_violation_is_found_among_the_rules_that_only_a_proof_runs():
    claim = 'invariant "quiet": for b in u_box: changed(b.sys_mod_count) implies changed(b.u_size)'
    built = program(SCHEMA, rule("Note", "u_box", "current.u_note = 'z';"))
    actions, invariants = parsed(built, ["update u_box set u_size=?"]), parse_invariants(claim, built.schema)
    assert ask(built, actions=actions, invariants=invariants, workers=1).invariants[0].verdict == "violated"


@pytest.mark.parametrize(
    ("claim", "script"),
    [
        ("count(m in u_mark) <= 1", MARK),
        ("count(m in u_mark) <= 1", "var m = new GlideRecord('u_mark'); m.u_name = 'x'; m.insert();"),
        ("exists(p in u_part)", "current.deleteRecord();"),
    ],
)
def test_a_violation_names_the_rule_that_added_or_removed_a_row(claim, script):
    built = program(SCHEMA, rule("Culprit", "u_box", script, when="after"))
    invariants = parse_invariants(f'invariant "claim": {claim}', built.schema)
    report = ask(built, actions=parsed(built, ["update u_box"]), invariants=invariants, workers=1)
    (finding,) = (each for each in report.findings if each.subject == "claim")
    assert [each.name for each in finding.rules] == ["Culprit"]
