"""A fault of the analyzer's own in the solver or the simulator is reported, and the run goes on."""

from knockon.checks.questions import ask
from knockon.ir.actions import Action
from knockon.ir.rules import Operation
from knockon.ir.source import GapKind
from knockon.simulator.rollout import predict
from knockon.simulator.saves import Saves
from knockon.solver.problem import Problem
from tests.support.library import before, library


def fail_on(monkeypatch, owner, method, table):
    original = getattr(owner, method)

    def faulty(self, subject, *rest, **options):
        if subject.table == table:
            raise ZeroDivisionError
        return original(self, subject, *rest, **options)

    monkeypatch.setattr(owner, method, faulty)


def test_a_fault_in_one_question_leaves_it_undecided(monkeypatch):
    fail_on(monkeypatch, Problem, "run", "u_fine")
    tied = [before(on + stage, table=on, set=f"u_stage={stage}") for on in ("u_loan", "u_fine") for stage in "ab"]
    report = ask(library(tied), workers=1)
    assert [(finding.code, finding.table) for finding in report.findings] == [("write-conflict", "u_loan")]
    assert report.undecided
    assert all("ZeroDivisionError" in each.reason for each in report.undecided)


def test_a_fault_in_one_step_is_its_gap(monkeypatch):
    fail_on(monkeypatch, Saves, "insert", "u_fine")
    actions = [Action(Operation.INSERT, table, fields={"u_stage": "new"}) for table in ("u_fine", "u_loan")]
    faulty, sound = predict(library(), None, actions).steps
    assert [gap.kind for gap in faulty.gaps] == [GapKind.INTERNAL]
    assert (sound.gaps, [change.new for change in sound.changes]) == ((), ["new"])
