import pytest

from knockon.ir.schema import FieldType, Origin
from tests.support.build import program, rule, table


def schema_of(script, *parts, **fields):
    return program(rule("subject", "u_order", script, **fields), *parts).schema


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("if (current.u_f > 3) gs.log(1);", FieldType.INTEGER),
        ("current.u_f = 1; var n = current.getValue('u_f'); gs.log(n, parseFloat(n));", FieldType.DECIMAL),
        ("current.u_f = true; current.u_f = 0;", FieldType.BOOLEAN),
        ("current.u_f = gs.nowDateTime();", FieldType.DATE_TIME),
        ("current.u_f = new GlideDate();", FieldType.DATE),
        ("current.u_f = 1; current.u_f = 2; current.u_f = 'open';", FieldType.TEXT),
        ("current.u_f = '007';", FieldType.TEXT),
        ("current.u_f = current.u_g; current.u_g = current.u_h; current.u_h = 4;", FieldType.INTEGER),
        ("current.u_f = current.sys_created_on;", FieldType.DATE_TIME),
        ("gs.log(current.u_f.u_name);", FieldType.REFERENCE),
        ("gs.log(current.u_f);", FieldType.TEXT),
    ],
)
def test_a_field_s_type_follows_from_its_uses(script, expected):
    column = schema_of(script).find("u_order", "u_f")
    assert (column.type, column.origin) == (expected, Origin.INFERRED)


def test_filters_count_as_uses():
    schema = schema_of("", filter="u_aIN1,2^u_b=true")
    assert [schema.column("u_order", name).type for name in ("u_a", "u_b")] == [FieldType.INTEGER, FieldType.BOOLEAN]


def test_a_look_up_gives_a_reference_its_target_and_dot_walks_their_table():
    script = """new GlideRecord('u_customer').get(current.u_buyer); current.u_by = gs.getUserID();
        current.u_buyer.getRefRecord().u_points = 3;"""
    built = program(rule("subject", "u_order", script))
    assert [built.schema.column("u_order", name).reference for name in ("u_buyer", "u_by")] == [
        "u_customer",
        "sys_user",
    ]
    assert built.schema.find("u_customer", "u_points").type is FieldType.INTEGER
    assert set(built.rules[0].code.tables.values()) == {"u_customer"}


def test_a_field_that_points_into_unrelated_tables_is_an_id():
    schema = schema_of("new GlideRecord('u_a').get(current.u_f); new GlideRecord('u_b').get(current.u_f);")
    assert schema.column("u_order", "u_f").type is FieldType.ID


def test_declared_and_missing_fields_are_left_alone():
    schema = schema_of("current.u_a = 1; current.u_typo = 1;", table("u_order", u_a="string"))
    assert schema.column("u_order", "u_a").type is FieldType.TEXT
    assert schema.lacks("u_order", "u_typo")
    assert schema.find("u_order", "u_typo") is None


def test_task_is_guessed_as_a_parent_only_from_fields_peculiar_to_it():
    guessed = schema_of("gs.log(current.work_notes, current.assignment_group, current.closed_at);").table("u_order")
    assert (guessed.parent, guessed.parent_guessed) == ("task", True)
    assert schema_of("gs.log(current.state, current.active, current.number, current.closed_at);").chain("u_order") == (
        "u_order",
    )
