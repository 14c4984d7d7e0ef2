import random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from knockon.frontend.encoded_query import operator_named, parse_query, parse_template
from knockon.ir.queries import Operator, Ordering, Query, Term
from tests.benchmarks.filter_items import verdicts
from tests.support.export_files import SAMPLES

INFIX = [each for each in Operator if each not in (Operator.UNKNOWN, Operator.RELATED, Operator.TEXT_SEARCH)]


def fields(text):
    return [[[".".join(term.path) for term in clause] for clause in each] for each in parse_query(text).alternatives]


@pytest.mark.parametrize("operator", INFIX)
def test_every_operator_is_told_from_its_field_and_its_value(operator):
    assert list(parse_query(f"u_f2{operator}Value, two^EQ").terms()) == [Term(("u_f2",), operator, "Value, two")]


@pytest.mark.parametrize("operator", ["ISEMPTY", "ISNOTEMPTY", "VALCHANGES", "ANYTHING", "EMPTYSTRING", ">"])
def test_a_script_after_an_operator_that_takes_no_value_is_dropped(operator):
    script = "javascript:getCurrencyFilter('u_loan','u_sum', 'GBP;0')"
    assert [term.value for term in parse_query(f"u_sum{operator}{script}^a=1").terms()] == [
        script if operator == ">" else "",
        "1",
    ]


def test_p67_or_binds_tighter_than_and_and_a_new_query_loosest():
    assert fields("a=1^b=2^ORc=3^NQd=4^EQ") == [[["a"], ["b", "c"]], [["d"]]]


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("a=x^^y", Term(("a",), Operator.EQUALS, "x^y")),
        ("aCHANGESFROM^EQ\n   ", Term(("a",), Operator.CHANGES_FROM, "")),
        ("a=EQ", Term(("a",), Operator.EQUALS, "EQ")),
        ("a==b", Term(("a",), Operator.EQUALS, "=b")),
        ("aSTARTSWITHben ", Term(("a",), Operator.STARTS_WITH, "ben")),
        ("aCONTAINSx", Term(("a",), Operator.LIKE, "x")),
        ("variables.userPhoneINa,b", Term(("variables.userPhone",), Operator.IN, "a,b")),
        ("GOTOa>=x", Term(("a",), Operator.AT_LEAST, "x")),
        ("a=javascript:gs.getUserID()", Term(("a",), Operator.EQUALS, "javascript:gs.getUserID()")),
        ("task.ref_incident.ref_number=1", Term(("task", "ref_number"), Operator.EQUALS, "1")),
        ("{{Created or Updated_1.current.a}}=1", Term(("{{Created or Updated_1.current.a}}",), Operator.EQUALS, "1")),
        ("123TEXTQUERY321=printer", Term((), Operator.TEXT_SEARCH, "printer")),
        (
            "^RLQUERYtask_sla.task,>=1^active=true^ENDRLQUERY",
            Term((), Operator.RELATED, "task_sla.task,>=1^active=true"),
        ),
    ],
)
def test_single_terms(text, term):
    assert parse_query(text) == Query((((term,),),))


@pytest.mark.parametrize("text", ["", " \n", "^EQ", "^", "^NQ", "GROUPBYa^TRENDBYb,year"])
def test_a_query_without_terms_has_no_alternatives(text):
    assert parse_query(text) == Query()


def test_sorting_is_no_alternative():
    query = parse_query("a=1^EQ^ORDERBYb^ORDERBYDESCc.d")
    assert query.order == (Ordering(("b",)), Ordering(("c", "d"), descending=True))
    assert fields("a=1^ORDERBYb") == [[["a"]]]


@pytest.mark.parametrize("bad", ["bWIBBLE2", "b", "=2", "javascript:f()", "RLQUERYnever.ended"])
def test_an_unreadable_term_keeps_its_text_and_spares_its_neighbours(bad):
    first, middle, last = parse_query(f"a=1^OR{bad}^c=3").terms()
    assert (first.path, middle, last.path) == (("a",), Term((), Operator.UNKNOWN, bad), ("c",))


def test_a_template_assigns_and_does_nothing_else():
    assert parse_template("a=1^b=^cSAMEASparent.c^dDYNAMICabc^a=javascript:f()^e>1^EQ") == (
        Term(("a",), Operator.EQUALS, "1"),
        Term(("b",), Operator.EQUALS, ""),
        Term(("c",), Operator.SAME_AS, "parent.c"),
        Term(("d",), Operator.DYNAMIC, "abc"),
        Term(("a",), Operator.EQUALS, "javascript:f()"),
        Term((), Operator.UNKNOWN, "e>1"),
    )


def test_operators_as_scripts_spell_them():
    spelt = [operator_named(text) for text in ("contains", "<>", "Not In", "DOES NOT CONTAIN", "?", "near")]
    assert spelt == [Operator.LIKE, Operator.NOT_EQUALS, Operator.NOT_IN, Operator.NOT_LIKE, None, None]


def test_filters_are_compared_with_their_items(tmp_path):
    assert {result for _, _, result in verdicts([SAMPLES])} == {"agree"}
    items = (
        '<item endquery="false" field="a" operator="=" value="1"/><item endquery="false" field="b" operator="=" {}/>'
    )
    for flag, expected in (("true", "agree"), ("false", "differ")):
        (tmp_path / "rule.xml").write_text("<r><f>a=1^ORb=2" + items.format(f'value="2" or="{flag}"') + "</f></r>")
        assert [result for _, _, result in verdicts([tmp_path])] == [expected]


def some(strategy):
    return st.lists(strategy, min_size=1, max_size=3).map(tuple)


VALUES = st.text("aZ1 ,@^é\n", max_size=6).map(str.rstrip)
TERMS = st.builds(Term, some(st.sampled_from(["a", "u_b2", "or", "nq"])), st.sampled_from(INFIX), VALUES)
PIECES = ["^", "^OR", "^NQ", "EQ", "ORDERBY", "DESC", "GOTO", "RLQUERY", "^ENDRLQUERY", "123TEXTQUERY321", "GROUPBY"]


def test_a_written_query_parses_to_itself(fuzz_seed):
    def spelt(term):
        return ".".join(term.path) + term.operator + term.value.replace("^", "^^")

    @seed(fuzz_seed)
    @settings(max_examples=60, deadline=None, database=None)
    @given(some(some(some(TERMS))))
    def holds(alternatives):
        text = "^NQ".join("^".join("^OR".join(map(spelt, clause)) for clause in each) for each in alternatives)
        assert parse_query(text + "^EQ") == Query(alternatives)

    holds()


def test_any_text_parses_and_leaves_no_empty_clause(fuzz_seed):
    chance = random.Random(fuzz_seed)
    for _ in range(600):
        pieces = chance.choices([*PIECES, "a", ".", "=", "IN", " ", "\n", "{{", "}}", "é", "X"], k=chance.randrange(9))
        assert all(clauses and all(clauses) for clauses in parse_query("".join(pieces)).alternatives), pieces
