import pytest

from knockon.checks.asking import ask
from knockon.frontend.invariants.parsing import parse_invariants
from knockon.ir.actions import Action
from knockon.ir.rules import Operation
from tests.support.build import program, rule, table
from tests.support.lowered import gaps, listing

TABLES = [*table("u_order", u_note="string"), *table("u_customer", u_name="string")]
CHILD = table("u_rush", "u_order")
CLASS = "String(current.sys_class_name)"


@pytest.mark.parametrize("children", [[], CHILD], ids=["no child listed", "a child listed"])
@pytest.mark.parametrize("name", ["u_order", "u_unlisted"])
@pytest.mark.parametrize("asked", ["getRecordClassName()", "getTableName()", "sys_class_name.toString()"])
def test_a_row_may_be_in_a_child_table_that_the_export_lacks(asked, name, children):
    assert listing("", TABLES, children, condition=f"current.{asked} == '{name}'") == [f'when {CLASS} == "{name}"']


def test_instance_of_a_table_that_the_export_lacks_reads_the_class():
    assert listing("", TABLES, condition="current.instanceOf('u_unlisted')") == [f'when {CLASS} === "u_unlisted"']


@pytest.mark.parametrize(
    ("on", "name", "is_possible"),
    [
        ("u_order", "u_rush", True),
        ("u_order", "u_customer", False),
        ("u_rush", "u_order", False),
        ("u_order", "sn_desk_case", False),
        ("incident", "problem", False),
        ("incident", "sn_desk_case", True),
    ],
)
def test_a_table_that_is_known_to_be_no_child_is_ruled_out(on, name, is_possible):
    for test in (f"current.getTableName() == '{name}'", f"'{name}' === current.getRecordClassName()"):
        assert bool(listing(f"if ({test}) gs.info('x');", TABLES, CHILD, table=on)) is is_possible


def test_as_a_name_it_is_one_of_the_listed_tables():
    script = "new GlideRecord(current.getTableName()).insert();"
    assert listing(script, TABLES) == ["u_order = open u_order", "insert u_order"]
    assert [line.strip() for line in listing(script, TABLES, CHILD) if "insert" in line] == [
        "insert u_rush",
        "insert u_order",
    ]
    assert gaps(script, TABLES, CHILD) == []


def test_as_the_value_of_a_query_term_it_is_read():
    script = "new GlideRecord('u_log').addEncodedQuery('u_table=' + current.getTableName());"
    assert listing(script, TABLES)[-1] == f"filter u_log [u_table = {CLASS}]"


@pytest.mark.parametrize(("children", "verdict"), [([], "holds"), (CHILD, "violated")])
def test_a_proof_knows_the_classes_of_the_listed_tables(children, verdict):
    built = program(TABLES, children, rule("Note", "u_order", "current.u_note = current.getTableName();"))
    claim = parse_invariants('invariant "x": for o in u_order: o.u_note == "u_order"', built.schema)
    report = ask(built, actions=[Action(Operation.UPDATE, "u_order")], invariants=claim, workers=1)
    assert report.invariants[0].verdict == verdict
