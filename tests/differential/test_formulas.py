from collections import Counter

from knockon.solver import formulas as solver_formulas
from knockon.solver.logic import text
from tests.differential.formulas import AGREE, DISAGREE, judge


def test_the_solver_reads_conditions_as_the_simulator_does():
    results = [judge(None, seed) for seed in range(70)]
    assert [found for verdict, found in results if verdict == DISAGREE] == []
    assert Counter(verdict for verdict, _ in results)[AGREE] > 45


def test_a_wrong_reading_is_caught(monkeypatch):
    monkeypatch.setitem(solver_formulas._TEXT_TESTS, "starts", text.ENDS)
    assert any(judge(None, seed)[0] == DISAGREE for seed in range(400))
