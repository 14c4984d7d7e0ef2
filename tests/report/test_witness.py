from knockon.ir.actions import Action, State, Witness
from knockon.ir.rules import Operation
from knockon.report.witness import witness_lines


def key(number):
    return f"{number:032x}"


def update_among(rows, number):
    return witness_lines(Witness(State({"u_t": rows}), (Action(Operation.UPDATE, "u_t", key(number), {"u_s": "6"}),)))


def test_of_a_large_state_only_the_rows_next_to_the_action_are_printed():
    rows = [{"sys_id": key(n), "u_name": f"T{n}", "u_parent": key(n // 2)} for n in range(1, 20_001)]
    assert update_among(rows, 42) == [
        'given u_t#42 with u_name="T42", u_parent=u_t#21',
        'given u_t#21 with u_name="T21", u_parent=u_t#10',
        'given u_t#84 with u_name="T84", u_parent=u_t#42',
        'given u_t#85 with u_name="T85", u_parent=u_t#42',
        "given more rows, which the JSON report has: 19,996 of u_t",
        "update u_t u_t#42 set u_s=6",
    ]


def test_equal_rows_take_one_line():
    rows = [{"sys_id": key(1)}, *({"sys_id": key(n), "u_parent": key(1)} for n in range(2, 28))]
    assert update_among(rows, 1)[:2] == [
        "given u_t#1, with every field empty",
        "given each of u_t#2 to u_t#27 with u_parent=u_t#1",
    ]
