"""Names in actions, and actions run one after another."""

import pytest

from knockon.errors import InputError
from knockon.frontend.actions import parse_action
from knockon.ir.actions import State
from knockon.simulator.resolve import resolve_action
from knockon.simulator.rollout import predict
from tests.support.build import rule
from tests.support.simulation import log, shop, state

PEOPLE = {"p": {"u_name": "Ann"}, "q": {"u_name": "ann"}, "r": {"u_name": "Bo"}, "s": {"u_name": "Bo"}}
START = state(u_person=PEOPLE, u_order={"o": {"u_name": "A1", "u_buyer": "p"}, "o2": {"u_buyer": "p"}})


def predicted(program, *actions, start=START):
    return predict(program, start, [parse_action(action, program.schema) for action in actions])


def test_p92_names_and_labels_become_sys_ids_and_values():
    schema = shop().schema
    action = parse_action("update u_order where u_buyer=Ann set u_state=resolved, u_buyer=ann, u_note=?", schema)
    fields = {"u_state": "6", "u_buyer": "q", "u_note": None}
    assert [(each.record, each.fields) for each in resolve_action(action, START, schema)] == [
        ("o", fields),
        ("o2", fields),
    ]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("update u_ordr A1", "no table u_ordr .* Did you mean u_order"),
        ("update u_order A11", "no record of u_order is called 'A11'. Did you mean A1"),
        ("update u_order A1 set u_buyer=Bo", "names 2 records of u_person. Use a sys_id: r, s"),
        ("update u_order A1 set u_nte=x", "no field u_nte. Did you mean u_note"),
        ("update u_order A1 set u_total=many", "not a whole number"),
        ("update u_order A1 set u_note=?", "give u_note a value"),
        ("update u_order set u_note=x", "name the record"),
        ("delete u_order where u_note=x", "no record in the state has u_note=x"),
        ("update incident INC1", "the state has no incident"),
        (f"update incident {'a' * 32}", "the state has no record"),
    ],
)
def test_an_action_that_cannot_be_aimed_is_an_error(action, message):
    with pytest.raises(InputError, match=message):
        predicted(shop(), action)


def test_each_action_is_one_step_on_the_state_that_the_last_one_left():
    actions = [
        "insert u_order set u_name=A2, u_buyer=Ann",
        "update u_order A2 set u_total=1",
        "delete u_order where u_buyer=Ann",
    ]
    prediction = predicted(shop(), *actions)
    assert ([len(step.changes) for step in prediction.steps], list(prediction.state.tables["u_order"])) == (
        [2, 1, 3],
        [],
    )


def test_with_no_state_the_named_records_are_fresh_and_other_rows_stay_unknown():
    count = rule(
        "count", "u_order", "var g = new GlideRecord('u_order'); g.query(); current.u_total = g.getRowCount();"
    )
    prediction = predicted(
        shop(count), "update u_order A1 set u_buyer=Ann", "update u_order A1 set u_buyer=", start=None
    )
    assert [note.split(" is ")[0] for note in prediction.notes] == [
        f"No state was given, so {name}" for name in ("u_order A1", "u_person Ann")
    ]
    first, second = prediction.steps
    assert (first.changes[0].new, first.changes[1].exact) == (second.changes[0].old, False)


def test_inserting_into_a_table_does_not_make_it_given():
    program = shop(rule("read", "u_log", "new GlideRecord('u_log').query();", on="insert"))
    assert [len(step.gaps) for step in predicted(program, *["insert u_log"] * 2, start=State()).steps] == [1, 1]


@pytest.mark.parametrize(
    ("scripts", "sensitive"),
    [
        ((log("'a'"), log("'b'")), ()),
        (("current.u_note = 'a';", "current.u_text = current.u_note;"), (("u_order", "u_text"),)),
    ],
)
def test_p5_a_prediction_says_when_another_order_changes_it(scripts, sensitive):
    program = shop([rule(name, "u_order", script) for name, script in zip("ab", scripts, strict=True)])
    assert predicted(program, "update u_order A1").steps[0].order_sensitive == sensitive
