import pytest

from knockon.ir.actions import Action, Session, State
from knockon.ir.rules import Operation
from knockon.report.prediction import prediction_text
from knockon.simulator.rollout import predict
from tests.support.build import program, rule, sys_id


@pytest.mark.parametrize(("order", "said"), [((), "by name"), ((sys_id("b"),), "in the session's order")])
def test_the_text_says_what_settled_a_tie(order, said):
    built = program(*(rule(name, "u_order", on="insert", set=f"u_note={name}") for name in "ab"))
    prediction = predict(built, State(session=Session(order=order)), [Action(Operation.INSERT, "u_order")])
    assert f"Tied rules were taken {said}." in prediction_text(prediction, built.schema)
