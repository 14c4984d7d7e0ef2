import itertools
import random
from dataclasses import replace

import pytest

from knockon.errors import InputError
from knockon.ir.source import Gap, GapKind
from knockon.planning import plan_search
from knockon.planning.plan import plan
from knockon.planning.plan_steps import Judge
from tests.support.assets import FREEZE, LIMIT, RETIRE, REWARD, TABLES, TWO_EACH, planned, question, world
from tests.support.build import program, rule


def problems(result):
    return [(each.order, p.kind, [r.name for r in p.rules]) for each in result.attempts for p in each.problems]


def test_a_safe_order_is_kept_as_given():
    result = planned([FREEZE], world("- -"), ["update u_asset a1 set notes=hi", "update u_asset a0 set holder=bo"])
    assert (result.verdict, result.order, result.attempts) == ("safe", (0, 1), ())


def test_a_save_that_a_rule_silently_undoes():
    result = planned(
        [FREEZE], world("ada"), ["update u_person ada set active=false", 'update u_asset a0 set holder=""']
    )
    assert (result.order, problems(result)) == ((1, 0), [((0, 1), "undone", ["Freeze"])])
    assert result.attempts[0].problems[0].message.endswith('leaves holder of u_asset a0 "ada", not empty')


def test_an_action_that_every_order_refuses():
    result = planned(
        [LIMIT], world("ada ada -"), ["update u_asset a2 set holder=ada", "update u_person bo set points=1"]
    )
    assert (result.verdict, result.order, problems(result)) == ("unsafe", None, [((0,), "refused", ["Limit"])])


def test_an_invariant_is_blamed_on_the_chain_of_rules_that_broke_it():
    actions = ["update u_asset a0 set holder=ada", "update u_asset a1 set holder=ada"]
    result = planned([REWARD, RETIRE], world("- -"), actions, "for p in u_person: p.active")
    assert (result.verdict, problems(result)[0]) == ("unsafe", ((0, 1), "invariant", ["Reward", "Retire"]))


def test_actions_that_are_safe_apart_can_break_an_invariant_together():
    actions = ["update u_asset a1 set holder=ada", "update u_asset a2 set holder=ada"]
    assert planned([FREEZE], world("ada - -"), actions, TWO_EACH).verdict == "unsafe"
    assert planned([FREEZE], world("ada - -"), [*actions, "delete u_asset a0"], TWO_EACH).order == (0, 2, 1)


def test_an_invariant_on_the_past_tells_apart_orders_that_end_alike():
    actions = [
        "update u_asset a0 set holder=ada",
        "update u_person ada set points=1",
        "update u_person ada set points=0",
    ]
    vetted = "for a in u_asset where changed(a.holder): exists(p in u_person where earlier(p.points == 1))"
    assert planned([FREEZE], world("-"), actions, f"{vetted} and a.holder.points == 0").order == (1, 2, 0)


def test_a_record_is_made_before_it_is_used_and_a_name_that_nothing_makes_is_a_mistake():
    actions = ["update u_asset a0 set holder=cy", "insert u_person set name=cy"]
    assert planned([FREEZE], world("-"), actions).order == (1, 0)
    with pytest.raises(InputError, match="no record of u_person is called 'cy'"):
        planned([FREEZE], world("-"), actions[:1])


def test_a_gap_gives_unknown_with_the_likely_order():
    opaque = rule("Sync", "u_person", "new Directory().push(current);", when="after")
    actions = ["update u_person ada set active=false", 'update u_asset a0 set holder=""']
    result = planned([FREEZE, opaque], world("ada"), actions)
    assert (result.verdict, result.order, result.likely_order) == ("unknown", None, (1, 0))
    assert problems(result)[0] == ((0,), "gap", ["Sync"])


def test_an_order_that_avoids_a_gap_is_safe():
    opaque = rule("Sync", "u_asset", "new Directory().push(current);", filter="holder.active=false")
    actions = ["update u_person ada set active=false", "update u_asset a0 set notes=hi"]
    assert planned([opaque], world("ada"), actions).order == (1, 0)


@pytest.mark.parametrize(("second", "verdict"), [(2, "unknown"), (1, "safe")])
def test_a_tie_gives_unknown_only_when_its_order_matters(second, verdict):
    tied = [rule("A", "u_person", "current.points = 1;"), rule("B", "u_person", f"current.points = {second};")]
    assert planned(tied, world(""), ["update u_person ada set active=false"]).verdict == verdict


def test_an_unread_file_forbids_safe_and_an_old_violation_is_only_a_note():
    built = program(TABLES, FREEZE)
    moves, invariants = question(built, ["update u_person bo set points=1"], TWO_EACH)
    result = plan(built, moves, world("ada ada ada"), invariants)
    assert (result.verdict, len(result.notes)) == ("safe", 1)
    unread = replace(built, gaps=(Gap(GapKind.UNREADABLE_FILE, "it is cut short"),))
    assert plan(unread, moves, world("")).likely_order == (0,)


@pytest.mark.parametrize(("rules", "invariant"), [([LIMIT, REWARD], ""), ([REWARD], TWO_EACH)])
def test_saves_on_different_rows_of_one_table_are_not_permuted(monkeypatch, rules, invariant):
    monkeypatch.setattr(plan_search, "MOST_STEPS", 40)
    people = [f"p{n}" for n in range(12)]
    start = world("- " * 12 + "p11 p11", " ".join(people))
    actions = [f"update u_asset a{n} set holder=p{n}" for n in range(12)]
    assert planned(rules, start, actions, invariant).verdict == "unsafe"


def test_a_search_that_is_cut_off_is_unknown(monkeypatch):
    monkeypatch.setattr(plan_search, "MOST_STEPS", 5)
    result = planned([LIMIT], world("- - - -"), [f"update u_asset a{n} set holder=ada" for n in range(4)])
    assert (result.verdict, "stopped" in result.reason) == ("unknown", True)


MOVES = [
    *(f"update u_asset a{n} set holder={who}" for n in range(4) for who in ("ada", "bo", '""')),
    *(f"update u_person {who} set {change}" for who in ("ada", "bo") for change in ("active=true", "active=false")),
    *("update u_person ada set points=0", "insert u_asset set holder=ada", "insert u_asset set holder=bo"),
]
POLICIES = [
    "",
    TWO_EACH,
    "for a in u_asset where a.holder: a.holder.active",
    "count(a in u_asset where a.holder) >= 2",
    "for a in u_asset where changed(a.holder) and a.holder: old(a.holder.points) == 0 or a.holder.points > 1",
    "for p in u_person where not p.active: earlier(not exists(a in u_asset where a.holder == p))",
]


def is_safe(judge, start, moves):
    history = [start]
    for move in moves:
        step = judge.take(history, move)
        if step.problems:
            return False
        history.append(step.state)
    return True


@pytest.mark.parametrize("seed", range(30))
def test_the_search_agrees_with_trying_every_order(seed):
    chance = random.Random(seed)
    built = program(TABLES, chance.sample([FREEZE, LIMIT, REWARD, RETIRE], chance.randint(1, 4)))
    start = world(" ".join(chance.choices(["ada", "bo", "-"], k=4)))
    moves, invariants = question(built, chance.sample(MOVES, 4), chance.choice(POLICIES))
    result, judge = plan(built, moves, start, invariants), Judge(built, invariants)
    if result.verdict == "safe":
        assert sorted(result.order) == [0, 1, 2, 3]
        assert is_safe(judge, start, [moves[index] for index in result.order])
    else:
        assert result.verdict == "unsafe"
        assert not any(is_safe(judge, start, order) for order in itertools.permutations(moves))
