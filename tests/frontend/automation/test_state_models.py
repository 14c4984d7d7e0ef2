import pytest

from tests.support.automation import World, labelled, with_order
from tests.support.build import record, sys_id, table


def state_model(**fields):
    states = {
        "new": {"exit_condition": "u_noteISNOTEMPTY^ORu_rush=true"},
        "held": {},
        "paid": {"enter_condition": "u_status=held^u_total>0^EQ"},
        "closed": {"terminal_state": True},
    }
    head = record("sys_state_model", "Orders", name="Orders", table="u_order", state_field="u_status", **fields)
    return [
        head,
        *(
            record("sys_state_transition", name, state_model=head.sys_id, state=name, **own)
            for name, own in states.items()
        ),
    ]


@pytest.mark.parametrize(
    ("model", "status", "change", "refused"),
    [
        ({}, "new", "u_status=held", True),
        ({}, "new", "u_status=held, u_note=why", False),
        ({}, "new", "u_total=1", False),
        ({}, "held", "u_status=paid, u_total=1", False),
        ({}, "held", "u_status=paid", True),
        ({}, "new", "u_status=paid, u_total=1, u_rush=true", True),
        ({}, "closed", "u_status=held", True),
        ({"condition": "u_name=B"}, "closed", "u_status=held", False),
        ({"active": False}, "closed", "u_status=held", False),
        ({"common_exit_condition": "u_rush=true"}, "held", "u_status=new", True),
    ],
)
def test_a_state_model_refuses_a_move_that_breaks_a_transition(model, status, change, refused):
    world = with_order(state_model(**model), u_status=status).do(f"update u_order A set {change}")
    assert (world.outcome.aborted, world.gaps) == (refused, [])


def test_a_state_with_no_transition_is_a_gap():
    world = with_order(state_model(), u_status="held").do("update u_order A set u_status=lost")
    assert world.gaps == ["may refuse a state that it has no transition for"]


def change_model(*conditions, automatic=False, **fields):
    move = {"from_state": sys_id("-5"), "to_state": sys_id("-4"), "automatic": automatic}
    return [
        *table("change_request", "task", chg_model="-> chg_model"),
        record("chg_model", "Normal", name="Normal", **fields),
        *(record("sttrm_state", value, sttrm_model=sys_id("Normal"), state_value=value) for value in ("-5", "-4", "3")),
        record("sttrm_state_transition", "assess", **move),
        *conditions,
    ]


def gate(**fields):
    return record("sttrm_transition_condition", "gate", name="Gate", sttrm_state_transition=sys_id("assess"), **fields)


def with_change(parts, model="Normal"):
    return World(
        parts, change_request=[{"sys_id": sys_id("change"), "number": "C1", "state": "-5", "chg_model": sys_id(model)}]
    )


DESCRIBED = record("sttrm_transition_condition_field", "field", transition_condition=sys_id("gate"), name="description")


@pytest.mark.parametrize(
    ("conditions", "change", "refused"),
    [
        ((), "state=-4", False),
        ((), "state=3", True),
        ((gate(condition="description=x"),), "state=-4", True),
        ((gate(condition="description=x", active=False),), "state=-4", False),
        ((gate(condition_script="current.description == 'x';"),), "state=-4, description=x", False),
        ((gate(), DESCRIBED), "state=-4", True),
        ((gate(), DESCRIBED), "state=-4, description=x", False),
        ((labelled(gate(), condition_type="Task is Approved"),), "state=-4", True),
    ],
)
def test_a_change_moves_only_along_a_transition_whose_conditions_hold(conditions, change, refused):
    world = with_change(change_model(*conditions)).do(f"update change_request C1 set {change}")
    assert [refusal.rule.name for refusal in world.outcome.refusals] == ["Normal"] * refused


def test_a_change_model_governs_only_its_own_records():
    assert "Normal" not in with_change(change_model(), "Other").do("update change_request C1 set state=3").fired


def test_a_preset_fills_a_change_that_is_given_the_model():
    world = with_change(change_model(record_preset="description=preset^EQ"), "Other")
    assert world.do(f"update change_request C1 set chg_model={sys_id('Normal')}").column(
        "change_request.description"
    ) == ["preset"]


@pytest.mark.parametrize(
    ("parts", "change", "reason"),
    [
        (change_model(automatic=True), "description=x", "automatic transition"),
        (change_model(labelled(gate(), condition_type="Authorized")), "state=-4", "requires 'Authorized'"),
        (change_model()[:-1], "state=-4", "not in the export"),
    ],
)
def test_what_a_change_model_leaves_open_is_a_gap(parts, change, reason):
    world = with_change(parts).do(f"update change_request C1 set {change}")
    assert any(reason in gap for gap in world.gaps)
    assert not world.outcome.aborted
