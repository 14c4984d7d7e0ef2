import itertools
import random

import pytest

from knockon.frontend.invariants.parsing import parse_goal, parse_invariants
from knockon.simulator.invariants.judging import broken_by_step, holds, unread_table_gaps, violations
from tests.support.policies import SCHEMA, state

WORLD = state(
    u_person={"ada": {"active": "1", "level": "3"}, "bo": {"manager": "ada"}},
    u_asset={
        "a1": {"holder": "ada", "cost": "0.1", "due": "2025-01-02 00:00:00"},
        "a2": {"holder": "ada", "cost": "0.2"},
        "a3": {"holder": "gone"},
    },
    u_task={"t1": {"state": "1"}, "t2": {"sys_class_name": "u_outage", "minutes": "5"}},
    u_outage={"t3": {"minutes": "9"}},
    cart={"c1": {"buyer": "ada", "paid": "true", "opened": "2025-01-01", "closed": "2025-01-02"}},
)


def invariants(body):
    return parse_invariants(f'invariant "x": {body}', SCHEMA)


def offenders(body, *history):
    found = violations(invariants(body)[0], SCHEMA, history)
    return [" ".join(sys_id for _, sys_id in violation.records) for violation in found]


@pytest.mark.parametrize(
    "fact",
    [
        "sum(a.cost for a in u_asset) == 0.3",
        "sum(a.cost for a in u_asset where false) == 0",
        "count(a in u_asset, p in u_person where a.holder == p) == 2",
        "count(p in u_person where p.level < 9 or p.level >= 9) == 1",
        "count(p in u_person where empty(p.level + 1)) == 1",
        "count(p in u_person where p.level == p.manager.manager.level) == 1",
        'count(a in u_asset where a.cost == "") == 1',
        "empty(1 / 0) and 1 / 3 * 3 == 1",
        "count(a in u_asset where a.holder and not a.holder.active and a.holder is not u_person) == 1",
        "count(t in u_task) == 3 and count(t in u_task where t is u_outage and t.minutes > 1) == 2",
        'count(t in u_task where t.sys_class_name == "u_outage") == 2',
        'count(a in u_asset where a.due - 86400 == "2025-01-01") == 1',
        "exists(c in cart where c.paid and c.buyer.level == 3 and c.opened < c.closed)",
        'exists(p in u_person where p.sys_id == "bo")',
        '"Abc" contains "b" and "Abc" starts with "A" and "Abc" ends with "c" and "Abc" does not start with "b"',
        '"Abc" does not contain "a" and lower("Abc") contains "a" and "Abc" does not end with "b"',
        'all(a.tag does not contain "x" and "x" does not contain a.tag and empty(lower(a.tag)) for a in u_asset)',
        'count(a in u_asset where "bo,ada" contains a.holder) == 2',
        'length("é😀") == 3 and all(length(a.tag) == 0 for a in u_asset)',
        'weekday("2025-01-05 23:59:59") == "Sunday" and weekday("2025-01-06") == 1 and weekday("1969-12-31") == 3',
        'count(a in u_asset where weekday(a.due) == "Thursday") == 1',
        "count(a in u_asset where empty(weekday(a.due)) and empty(days_between(a.due, a.due))) == 2",
        'days_between("2024-02-28", "2024-03-01 12:00:00") == 2.5 and hours_between("2025-01-02", "2025-01-01") == -24',
        'exists(a in u_asset where a.due - "2025-01-01" == 86400)',
        "exists(c in cart where minutes_between(c.opened, c.closed) == 1440)",
        f"count(p in u_person where p.level in {list(range(1100))}) == 1",
    ],
    ids=lambda fact: fact[:60],
)
def test_meaning(fact):
    assert holds(parse_goal(fact, SCHEMA), SCHEMA, [WORLD])
    assert not holds(parse_goal(f"not ({fact})", SCHEMA), SCHEMA, [WORLD])


def test_a_violation_names_each_row_by_its_own_table():
    found = violations(invariants("for t in u_task: t.state == 1")[0], SCHEMA, [WORLD])
    assert [each.records for each in found] == [(("u_outage", "t2"),), (("u_outage", "t3"),)]


def test_old_says_nothing_of_inserted_or_deleted_rows_unless_asked():
    before = state(u_task={"kept": {"state": "6"}, "deleted": {"state": "6"}})
    after = state(u_task={"kept": {"state": "1"}, "new": {"state": "1"}})
    assert offenders("for t in u_task: not changed(t.state)", before, after) == ["kept"]
    assert offenders("for t in u_task: not (inserted(t) or changed(t.state))", before, after) == ["kept", "new"]
    assert offenders("old(count(t in u_task where t.state == 6)) != 2", before, after) == [""]
    assert offenders("for t in u_task: changed(t.state)", before) == []


def test_earlier_looks_at_every_past_state_and_step_but_not_the_present():
    history = [state(u_task={"t": {"state": value}}) for value in "1617"]
    assert offenders("for t in u_task: not earlier(t.state == 6)", *history) == ["t"]
    assert offenders("for t in u_task: not earlier(t.state == 7)", *history) == []
    assert offenders("for t in u_task: not earlier(old(t.state) == 6 and t.state == 1)", *history) == ["t"]
    assert offenders("for t in u_task: not earlier(changed(t.state))", *history[:2]) == []


def test_a_definition_does_not_capture_the_variables_of_its_arguments():
    holding = "define holds(person, least): count(a in u_asset where a.holder == person) >= least"
    assert offenders(f"for a in u_asset: not holds(a.holder, 2) {holding}", WORLD) == ["a1", "a2"]


def test_a_step_is_blamed_only_for_what_it_broke():
    first, second, third = (state(u_person={"p": {"level": p}, "q": {"level": q}}) for p, q in ("91", "89", "79"))
    [violation] = broken_by_step(invariants("for p in u_person: p.level < 5"), SCHEMA, [first, second])
    assert violation.records == (("u_person", "q"),)
    assert broken_by_step(invariants("for p in u_person: p.level >= old(p.level)"), SCHEMA, [first, second, third])


def test_a_table_that_is_not_given_is_a_gap():
    [gap] = unread_table_gaps(invariants("for o in u_outage: o.owner.active"), SCHEMA, state(u_task={}))
    assert "reads u_person" in gap.reason


CONDITIONS = {
    "a.holder == p": lambda p, a, b: a["holder"] == p["sys_id"],
    "b.holder == a.holder": lambda p, a, b: a["holder"] == b["holder"],
    "a != b": lambda p, a, b: a is not b,
    "p.active": lambda p, a, b: p["active"] == "1",
    "b.count == p.level": lambda p, a, b: b["count"] == p["level"],
    "a.count < b.count": lambda p, a, b: "" < a["count"] < b["count"],
    "not (empty(b.holder) or a.count == 1)": lambda p, a, b: b["holder"] and a["count"] != "1",
    "(b.count == 2 or p == b.holder)": lambda p, a, b: b["count"] == "2" or p["sys_id"] == b["holder"],
}


@pytest.mark.parametrize("seed", range(60))
def test_indexed_searches_agree_with_nested_loops(seed):
    chance = random.Random(seed)
    world = state(
        u_person={key: {"active": chance.choice("01"), "level": chance.choice(["", "1", "2"])} for key in "pqr"},
        u_asset={
            key: {"holder": chance.choice(["", "p", "q"]), "count": chance.choice(["", "1", "2"])} for key in "abcd"
        },
    )
    chosen = chance.sample(sorted(CONDITIONS), chance.randint(1, 3))
    people, assets, where = world.tables["u_person"], world.tables["u_asset"], " and ".join(chosen)
    triples = [
        " ".join(row["sys_id"] for row in rows)
        for rows in itertools.product(people, assets, assets)
        if all(CONDITIONS[text](*rows) for text in chosen)
    ]
    pairs = [triple[:3] for triple in triples]
    assert offenders(f"for p in u_person, a, b in u_asset where {where}: false", world) == triples
    assert offenders(f"count(p in u_person, a, b in u_asset where {where}) == {len(triples)}", world) == []
    assert offenders(f"for p in u_person: not exists(a, b in u_asset where {where})", world) == sorted(
        {triple[0] for triple in triples}
    )
    assert offenders(f"for p in u_person, a in u_asset: count(b in u_asset where {where}) < 2", world) == sorted(
        {pair for pair in pairs if pairs.count(pair) >= 2}
    )
