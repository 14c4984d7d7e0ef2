"""Random loops that count, add up and set flags: what the simulator ends with is what the solver's totals give."""

from random import Random

import pytest

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.dependencies import Graph
from knockon.frontend.actions import parse_action
from knockon.ir.actions import State
from knockon.simulator.engine import Simulator
from knockon.solver.execution import interpreter
from knockon.solver.execution.actions import Root
from knockon.solver.execution.loops import tallies
from knockon.solver.logic import text
from knockon.solver.logic.terms import TRUE, const
from knockon.solver.problem import Problem
from tests.support.build import program, sys_id
from tests.support.proving import TABLES, on_trip, over_legs

TRIP = sys_id("trip")
AMOUNTS = [
    "1",
    "2",
    "rate",
    "leg.u_miles",
    "parseInt(leg.u_miles)",
    "(parseInt(leg.u_miles) || 0)",
    "leg.u_trip.u_legs",
]
AMOUNTS += ["leg.getValue('u_miles')", "(leg.u_miles > 2)", "m", "own"]
TESTS = [
    "leg.u_kind == 'air'",
    "leg.u_miles > rate",
    "!leg.u_miles.nil()",
    "leg.u_kind != current.u_name",
    "n > 5",
    "f",
]
STEPS = ["n++;", "m--;", "n += {};", "m = {} + m;", "m -= {};", "n = n + {} - 1;", "own = {};", "f = true;", "g = 'x';"]
STEPS += ["f = false;", "n += leg.u_kind == 'sea' ? 1 : 0;", "continue;", "n = m;"]


def statement(random, depth=2):
    if depth and random.random() < 0.4:
        otherwise = f" else {{ {statement(random, depth - 1)} }}" if random.random() < 0.4 else ""
        return f"if ({random.choice(TESTS)}) {{ {statement(random, depth - 1)} }}{otherwise}"
    return random.choice(STEPS).format(random.choice(AMOUNTS))


def agrees(seed):
    random = Random(seed)
    body = "var own = 3;" + " ".join(statement(random) for _ in range(random.randint(1, 3)))
    script = f"var n = 0, m = 4, rate = 2, f = null, g; {over_legs(body)} current.u_note = n + '/' + m + '/' + f + g;"
    built = program(TABLES, on_trip(script))
    fields = {"u_kind": ["air", "sea", ""], "u_miles": ["", "1", "3", "12"], "u_trip": [TRIP, TRIP, ""]}
    legs = [
        {"sys_id": sys_id(str(number)), **{name: random.choice(values) for name, values in fields.items()}}
        for number in range(random.randint(1, 6))
    ]
    state = State({"u_trip": [{"sys_id": TRIP, "u_legs": "7"}], "u_leg": legs})
    action = parse_action(f"update u_trip {TRIP} set u_name=sea", built.schema)
    expected = Simulator(built).step(state, action)[1].tables["u_trip"][0]["u_note"]
    execution = Problem(Footprints(Graph(built)), state).attempt([Root(action)], built.rules, for_proof=True).execution
    return text.same(execution.store.field("u_trip", "u_note", const(TRIP)), const(expected)) is TRUE or script


@pytest.fixture
def added_up(monkeypatch):
    answers = []
    monkeypatch.setattr(tallies, "MAX_UNCERTAIN_ROWS", -1)
    monkeypatch.setattr(interpreter, "add_up", lambda *given: answers.append(tallies.add_up(*given)) or answers[-1])
    return answers


def test_a_total_is_what_the_passes_come_to(added_up):
    assert {agrees(seed) for seed in range(120)} == {True}
    assert added_up.count(True) > 40
