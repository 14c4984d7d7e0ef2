import pytest

from knockon.checks.questions import proofs
from knockon.ir.queries import Operator
from knockon.simulator import dictionary
from knockon.solver.database import matching
from tests.differential import engines, invariants
from tests.support.worlds import generate


def verdicts(seeds, pinned=False):
    return (engines.compare(generate(seed), pinned)[0] for seed in seeds)


@pytest.mark.parametrize(("seeds", "pinned"), [(range(60), False), (range(1, 9), True)], ids=["given", "pinned"])
def test_solver_and_simulator_reach_the_same_state(seeds, pinned):
    found = list(verdicts(seeds, pinned))
    assert engines.DISAGREE not in found
    assert found.count(engines.AGREE) >= 0.7 * len(found)


def test_a_fault_planted_in_the_solver_is_caught(monkeypatch):
    monkeypatch.setitem(matching._OPPOSITES, Operator.NOT_EQUALS, Operator.IS_EMPTY)
    assert engines.DISAGREE in verdicts(range(300))


def test_a_fault_planted_in_the_simulator_is_caught(monkeypatch):
    # A stale record then writes all of its fields, and not only those that it changed (P35).
    monkeypatch.setattr(dictionary, "unsaved_values", lambda record: dict(record.values))
    assert engines.DISAGREE in verdicts(range(300))


def test_exhaustive_search_breaks_no_invariant_that_was_proved():
    found = [invariants.judge(None, seed)[0] for seed in range(16)]
    assert invariants.UNSOUND not in found
    assert {"holds", "violated"} <= set(found)


def test_exhaustive_search_catches_a_false_proof(monkeypatch):
    monkeypatch.setattr(invariants.questions, "_search", lambda *arguments: False)
    monkeypatch.setattr(proofs, "obstacles", lambda *arguments: ("", []))
    assert any(invariants.judge(None, seed)[0] == invariants.UNSOUND for seed in range(16))
