import pytest

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.dependencies import Graph
from knockon.ir.actions import State
from knockon.simulator.engine import Simulator
from knockon.solver.database import given_rows
from knockon.solver.execution.actions import Root
from knockon.solver.logic import terms
from knockon.solver.problem import Problem
from tests.differential import engines
from tests.support.build import rule, sys_id
from tests.support.proving import counterexample, is_proved, on_trip, over_legs
from tests.support.worlds import generate

ON_TIME = "for t in u_trip: not t.u_late"
TRIP = sys_id("trip 42")
RENAME = f"update u_trip {TRIP} set u_name=?"


def state(trips=600, **changed):
    """Trip n has n miles, and three legs of 1, 2 and 3."""
    rows = [
        {"sys_id": sys_id(f"trip {n}"), "u_name": f"T{n}", "u_late": "0", "u_miles": str(n), "u_legs": "3"}
        for n in range(trips)
    ]
    rows[7].update(changed)
    legs = [
        {"sys_id": sys_id(f"{n} {miles}"), "u_trip": row["sys_id"], "u_miles": str(miles), "u_name": f"L{n}.{miles}"}
        for n, row in enumerate(rows)
        for miles in (1, 2, 3)
    ]
    return State({"u_trip": rows, "u_leg": legs})


def late_if(test, first=""):
    return on_trip(f"{first} if ({test}) current.u_late = true;")


def test_a_question_is_no_larger_for_rows_that_it_does_not_reach():
    sizes = []
    for trips in (600, 3000):
        assert is_proved(
            ON_TIME, on_trip(over_legs("leg.u_kind = 'x'; leg.update();")), action=RENAME, state=state(trips)
        )
        sizes.append(len(terms.shared))
    assert sizes[0] == sizes[1] < 2000


@pytest.mark.parametrize(("total", "is_met"), [(6, True), (5, False)])
def test_the_rows_that_a_query_finds_are_exact(total, is_met):
    summed = late_if(f"n == {total}", "var n = 0;" + over_legs("n += parseInt(leg.u_miles);"))
    assert is_proved(ON_TIME, summed, action=RENAME, state=state()) != is_met
    assert bool(counterexample(ON_TIME, summed, action=RENAME, state=state())) == is_met


def test_a_row_that_the_cascade_moves_is_found_in_its_new_place():
    move = "var o = new GlideRecord('u_leg'); o.get('u_name', 'l9.1'); o.u_trip = current.sys_id; o.update();"
    assert counterexample(
        ON_TIME, late_if("n == 4", f"{move} var n = 0; {over_legs('n++;')}"), action=RENAME, state=state()
    )


@pytest.mark.parametrize("test", ["current.u_miles > 590", "previous.u_name == 'T333'", "previous.u_note == 'odd'"])
def test_a_witness_for_any_record_uses_a_given_one(test):
    given = state(u_note="odd")
    witness = counterexample(ON_TIME, late_if(test), action="update u_trip set u_name=?", state=given)
    assert witness.state.tables["u_trip"] == given.tables["u_trip"]


def test_a_value_that_no_row_holds_is_ruled_out():
    assert is_proved(ON_TIME, late_if("current.u_legs == 4"), action="update u_trip set u_name=?", state=state())


@pytest.mark.parametrize("odd", [{"u_miles": "far"}, {"u_late": ""}, {"u_before": sys_id("gone")}, {"u_note": "NULL"}])
def test_a_given_row_that_no_open_row_could_be_proves_nothing(odd):
    reads = late_if("current.u_miles != 1 || current.u_before.u_late || current.u_note == 'NULL'")
    assert not is_proved(ON_TIME, reads, action=f"update u_trip {sys_id('trip 7')} set u_name=?", state=state(**odd))


def test_a_roll_up_is_decided_without_counting_for_every_parent():
    claim = "for t in u_trip: t.u_legs == count(l in u_leg where l.u_trip == t)"
    action = f"delete u_leg {sys_id('42 1')}"
    assert counterexample(claim, action=action, state=state())
    lower = "var t = current.u_trip.getRefRecord(); t.u_legs = t.u_legs - 1; t.update();"
    assert is_proved(claim, rule("Lower", "u_leg", lower, when="after", on="delete"), action=action, state=state())


def allows_what_the_simulator_does(seed):
    world = generate(seed)
    outcome, final = Simulator(world.program).step(world.state, world.action)
    if outcome.runaway or outcome.gaps:
        return None
    problem = Problem(Footprints(Graph(world.program)), world.state, engines.PINNED_LIMITS)
    execution = problem.attempt([Root(world.action)], world.program.rules, for_proof=True).execution
    expected = terms.and_(*(term for _, term in engines.expectations(world, execution.store, final)))
    left_out = [*(doubt.guard for doubt in execution.trace.doubts), *execution.trace.cut_loops]
    return problem.is_possible(terms.or_(expected, *left_out))


def test_nothing_that_happens_is_ruled_out_when_every_table_counts_as_large(monkeypatch):
    monkeypatch.setattr(given_rows, "MOST_SPELLED_OUT", 0)
    answers = list(map(allows_what_the_simulator_does, range(12)))
    assert False not in answers and answers.count(True) >= 8
