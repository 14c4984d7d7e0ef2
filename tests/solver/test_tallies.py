import pytest

from knockon.ir.actions import State
from tests.support.build import rule, sys_id
from tests.support.proving import counterexample, is_proved, on_trip, over_legs

ITS_LEGS = "l in u_leg where l.u_trip == t"
ON_TIME = "for t in u_trip: not t.u_late"
RENAME = "update u_trip set u_name=?"


def sets(field, value, body, first="var n = 0, m = 0;", narrow=""):
    return on_trip(f"{first} {over_legs(body, narrow)} current.{field} = {value};")


@pytest.mark.parametrize(
    ("body", "total"),
    [
        ("n++;", f"count({ITS_LEGS})"),
        ("if (leg.u_kind == 'air') n += 2;", f'2 * count({ITS_LEGS} and l.u_kind == "air")'),
        ("if (leg.u_kind != 'air') continue; n = n + 1; m++;", f'count({ITS_LEGS} and l.u_kind == "air")'),
        ("n += leg.u_miles > 9 ? 1 : 0;", f"count({ITS_LEGS} and l.u_miles > 9)"),
        ("n += parseInt(leg.u_miles) || 0;", f"sum(l.u_miles for {ITS_LEGS})"),
        ("n -= leg.u_miles;", f"0 - sum(l.u_miles for {ITS_LEGS})"),
    ],
)
def test_a_loop_that_adds_up_is_proved_for_any_number_of_rows(body, total):
    assert is_proved(f"for t in u_trip: t.u_legs == {total}", sets("u_legs", "n", body))


@pytest.mark.parametrize(
    ("body", "narrow"),
    [
        ("n += parseInt(leg.u_miles);", ""),
        ("n += leg.getValue('u_miles');", ""),
        ("n = (n + leg.getValue('u_miles')) - 0;", ""),
        ("n += leg.u_miles - 0;", "leg.setLimit(30);"),
        ("if (m++ < 30) n += leg.u_miles - 0;", ""),
        ("n += leg.u_miles - 0; if (n > 900) break;", ""),
        ("n = n * 1 + (leg.u_miles - 0) + m; m = n > 900 ? 1 : 0;", ""),
    ],
    ids=["NaN", "text", "text made a number", "limit", "counter in a test", "break", "fed back"],
)
def test_a_loop_that_only_looks_like_a_sum_is_not(body, narrow):
    claim = f"for t in u_trip: t.u_legs == sum(l.u_miles for {ITS_LEGS})"
    assert not is_proved(claim, sets("u_legs", "n", body, narrow=narrow))


def test_a_sum_of_fractions_is_not_exact():
    claim = f"for t in u_trip: t.u_spent == sum(l.u_fare for {ITS_LEGS})"
    assert not is_proved(claim, sets("u_spent", "n", "n += parseFloat(leg.u_fare) || 0;"))


def test_a_flag_says_whether_there_is_such_a_row():
    claim = f"for t in u_trip: t.u_late == exists({ITS_LEGS} and l.u_miles > 9)"
    assert is_proved(claim, sets("u_late", "late", "if (leg.u_miles > 9) late = true;", "var late = false;"))


@pytest.mark.parametrize("share", ["Math.floor(100 * m / n)", "Math.round(m / n * 100)"])
def test_a_share_of_the_rows_is_at_most_all_of_them(share):
    percent = sets("u_legs", f"n ? {share} : 0", "n++; if (leg.u_kind == 'done') m++;")
    assert is_proved("for t in u_trip: not (t.u_legs > 100)", percent)
    assert not is_proved("for t in u_trip: not (t.u_legs > 99)", percent)


def test_a_count_and_a_sum_are_kept_together():
    change = """function add(leg, sign) {
        var t = new GlideRecord('u_trip'); if (leg.u_trip.nil() || !t.get(leg.getValue('u_trip'))) return;
        t.u_legs = parseInt(t.u_legs) + sign; t.u_miles = parseInt(t.u_miles) + sign * (parseInt(leg.u_miles) || 0);
        t.update();
    } add(previous, -1); add(current, 1);"""
    claim = f"for t in u_trip: t.u_legs == count({ITS_LEGS}) and t.u_miles == sum(l.u_miles for {ITS_LEGS})"
    assert is_proved(claim, rule("Change", "u_leg", change, when="after"), action="update u_leg")


def test_one_row_of_many_is_found():
    share = sets("u_late", "m < n && 10 * m > 9 * n", "n++; if (leg.u_kind == 'done') m++;")
    legs = counterexample(ON_TIME, share, action=RENAME).state.tables["u_leg"]
    assert len(legs) >= 11 and any(leg.get("u_kind") != "done" for leg in legs)


def test_three_flags_take_three_rows():
    body = " else ".join(f"if (leg.u_kind == '{kind}') {kind} = true;" for kind in ("air", "sea", "rail"))
    mixed = sets("u_late", "air && sea && rail", body, "var air = false, sea = false, rail = false;")
    assert len(counterexample(ON_TIME, mixed, action=RENAME).state.tables["u_leg"]) == 3


def test_a_pass_sees_other_rows_as_they_were_then():
    count = sets("u_late", "n > 0", "if (leg.u_trip.u_name != previous.u_name) n++;")
    assert is_proved(ON_TIME, count, action=RENAME)


def test_the_record_is_left_on_a_row_that_was_found_with_none_to_come():
    assert is_proved(ON_TIME, sets("u_late", "leg.next() || (n > 0 && leg.u_trip != current.sys_id)", "n++;"))
    last_is_other = "n == 2 && m == 1 && leg.u_kind == '{}'"
    for kind in ("air", "sea"):
        assert not is_proved(ON_TIME, sets("u_late", last_is_other.format(kind), "n++; if (leg.u_kind == 'air') m++;"))


@pytest.mark.parametrize("action", ["insert u_leg", "update u_leg", "delete u_leg"])
def test_a_recount_of_both_parents_keeps_a_roll_up(action):
    recount = f"""function recount(id) {{
        var t = new GlideRecord('u_trip'); if (!id || !t.get(id)) return;
        var n = 0; {over_legs("n++;").replace("current.sys_id", "id")} t.u_legs = n; t.update();
    }} recount(current.getValue('u_trip'));"""
    claim = f"for t in u_trip: t.u_legs == count({ITS_LEGS})"
    both = recount + "if (previous) recount(previous.getValue('u_trip'));"
    assert is_proved(claim, rule("Count", "u_leg", both, when="after", on="insert update delete"), action=action)
    only_new = rule("Count", "u_leg", recount, when="after", on="insert update delete")
    assert (counterexample(claim, only_new, action=action) is None) == (action != "update u_leg")


def test_given_rows_are_added_up_too():
    trip = sys_id("trip")
    legs = [{"sys_id": sys_id(f"leg {number}"), "u_trip": trip, "u_miles": str(number)} for number in range(400)]
    state = State({"u_trip": [{"sys_id": trip}], "u_leg": legs})
    beyond = sets("u_late", "n == 150", "if (leg.u_miles >= parseInt(current.u_miles)) n++;")
    witness = counterexample(ON_TIME, beyond, action=f"update u_trip {trip} set u_miles=?", state=state)
    assert witness.actions[0].fields == {"u_miles": "250"}
