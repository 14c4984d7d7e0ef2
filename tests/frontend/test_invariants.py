import random
import re
from fractions import Fraction

import pytest

from knockon.errors import InputError
from knockon.frontend.invariants.parsing import parse_goal, parse_invariants, read_invariants
from knockon.ir.formulas import Attribute, Constant, parts
from knockon.ir.schema import FieldType
from knockon.runtime.stack import further_frames
from tests.support.policies import SCHEMA, invariant


@pytest.mark.parametrize(
    ("sugared", "plain"),
    [
        ('t.state == "resolved"', "t.state == 6"),
        ('t.state == "6"', "t.state == 6"),
        ('old(t.stage) == "In Review"', 'old(t.stage) == "in_review"'),
        ('t.size == "Large"', "t.size == 2"),
        ("t.state in [1, 6,]", "t.state == 1 or t.state == 6"),
        ("t.state not in [1]", "t.state != 1"),
        ("t.state > 1", "1 < t.state"),
        ("1 <= t.state < 7", "1 <= t.state and t.state < 7"),
        ("t.owner", "not empty(t.owner)"),
        ("t.owner is not empty", "not empty(t.owner)"),
        ('t.owner.active == "true"', "t.owner.active == true"),
        ("changed(t.state)", "old(t.state) != t.state"),
        ("t.owner implies t.owner implies false", "t.owner implies (t.owner implies false)"),
        ("not t.state == 1 or t.owner and true", "(not (t.state == 1)) or (t.owner and true)"),
        ("t.state - 1 - 2 * 3 == 0", "((t.state - 1) - (2 * 3)) == 0"),
        ("NOT Empty(t.Owner) AND True", "not empty(t.owner) and true"),
        ("t.stage == “done” # why", "t.stage == 'done'"),
        ("t.owner or all(p.active for p in u_person)", "t.owner or (for p in u_person: p.active)"),
        ("done(old(t.state)) define done(s): s == 'Resolved'", "old(t.state) == 6"),
        ("t.stage does not contain 'x'", "not (t.stage contains 'x')"),
        ("t.stage DOES NOT Start With 'x'", "not t.stage starts with 'x'"),
        ("t.stage does not\n end with 'x'", "not (t.stage ends with 'x')"),
        ("exists(a in u_asset where weekday(a.due) == 'sunday')", "exists(a in u_asset where weekday(a.due) == 7)"),
        ("length(t.state) == 1 define length(x): x + 2", "t.state + 2 == 1"),
        ("contains(t.state, 1) define contains(starts, ends): starts == ends", "t.state == 1"),
        ("exists(p, q in u_person)", "exists(p in u_person, q in u_person)"),
    ],
)
def test_spellings_of_one_meaning(sugared, plain):
    assert invariant(f"for t in u_task: {sugared}").body == invariant(f"for t in u_task: {plain}").body


@pytest.mark.parametrize(
    ("body", "marked", "message"),
    [
        ("for p in u_person: p.actve", "actve", "u_person has no field actve. Did you mean active?"),
        ("for p in u_person: p.zzz", "zzz", "Its fields are name, active, level, manager."),
        ("for p in u_persn: true", "u_persn", "Did you mean u_person?"),
        ("for p in u_zzzzzzzzzz: true", "u_zzzzzzzzzz", "add its definition"),
        ('for t in u_task: t.state == "Resolvd"', '"Resolvd"', 'Did you mean "Resolved"?'),
        ('for t in u_task: t.state == "zzz"', '"zzz"', 'Its choices are 1 "New"'),
        ('for t in u_task: t.state == "Closed"', '"Closed"', "the label of 7 and of 8"),
        ('for t in u_task: t.stage == "in_reveiw"', '"in_reveiw"', "Did you mean"),
        ("for t in u_task: t.state == Resolved", "Resolved", 'for text, "Resolved"'),
        ("for t in u_task: t.owner == null", "null", "Use empty(...)"),
        ('for t in u_task: t.owner == "ada"', '"ada"', 'owner.name == "ada"'),
        ("for t in u_task, a in u_asset: t.owner == a", "a", "never a row of u_asset"),
        ("for t in u_task: t.stage > 3", "t.stage", "stage is text, but a number is needed"),
        ("for t in u_task: t.state", "t.state", "Compare it with something"),
        ("for t in u_task: t.stage.name == 1", "t.stage", "not a reference"),
        ("for t in u_task: t.state is u_task", "t.state", "Use =="),
        ("for p in u_person: empty(p.active)", "p.active", "Use `not`"),
        ("for p in u_person: inserted(p.manager)", "p.manager", "takes a variable"),
        ('for a in u_asset: a.due < "31/01/2025"', '"31/01/2025"', 'Write "2025-01-31"'),
        ("for a in u_asset: exists(a in u_asset)", "a", "already stands for a row"),
        ("for a in u_asset: emty(a.tag)", "emty", "Did you mean empty?"),
        ("for a in u_asset: a.cost = 3", "=", "write `==`"),
        ("for a in u_asset: a.cost === 3", "===", "write `==`"),
        ("for a in u_asset: true && true", "&&", "write `and`"),
        ("for a in u_asset: true // why", "//", "write `#`"),
        ('for a in u_asset: a.tag == "x', '"x', "not closed"),
        ("for a in u_asset a.cost > 3", "a", "expected `:`"),
        ("for a in u_asset: a.cost in (1, 2)", "(", "expected a list"),
        ("for a in u_asset: a.cost contains '1'", "a.cost", "cost is a number, but text is needed"),
        ("for a in u_asset: a.tag starts with 1", "1", "Put it in quotes"),
        ("for a in u_asset: a.tag ends with ''", "''", "always false"),
        ("for a in u_asset: a.holder contains 'ada'", "a.holder", "such as holder.name"),
        ("for a in u_asset: lower(a.tag) contains 'Ab'", "'Ab'", 'Write "ab"'),
        ("for a in u_asset: 'Ab' == old(lower(a.tag))", "'Ab'", 'Write "ab"'),
        ("for a in u_asset: a.tag starts 'x'", "'x'", "expected `with`"),
        ("for a in u_asset: a.tag does not have 'x'", "have", "expected `contain`"),
        ("for a in u_asset: a.tag not contains 'x'", "contains", '`x does not contain "text"`'),
        ("for a in u_asset: a.tag STARTSWITH 'x'", "STARTSWITH", '`x starts with "text"`'),
        ("for a in u_asset: a.tag.includes('x')", "(", '`x contains "text"`'),
        ("for a in u_asset: ends_with(a.tag, 'x')", "ends_with", '`x ends with "text"`'),
        ("for a in u_asset: a.tag.length > 1", "a.tag", "Write length(...)"),
        ("for a in u_asset: length(a.due) > 1", "a.due", "due is a date, but text is needed"),
        ("for a in u_asset: weekday(a.cost) > 1", "a.cost", "cost is a number, but a date is needed"),
        ("for a in u_asset: weekday(a.due) == 0", "0", 'to 7 or "Sunday"'),
        ("for a in u_asset: days_between(a.due) > 1", "days_between(a.due)", "takes 2 arguments, not 1"),
        ("for a in u_asset: days_between(a.due, 'today') > 1", "'today'", '"today" is not a date'),
        ("empty(1, 2)", "empty(1, 2)", "takes 1 argument, not 2"),
        ("f(1) define f(x): not f(x)", "f(x)", "in terms of itself"),
        ("true define old(x): x", "old", "a function old already"),
        ("for p in u_person: f(1) define f(x): p.active", "p", "p is not a variable here"),
        ("sum(3) > 2", ")", "sum(a.cost for a in"),
        ("for a in u_asset: a.cost >", "", "ends where a value should follow"),
        ("for a in u_asset: (a.cost > 1", "", "ends where `)` should follow"),
    ],
)
def test_a_mistake_is_pointed_at(body, marked, message):
    with pytest.raises(InputError) as raised:
        parse_invariants(f'invariant "x":\n  {body}', SCHEMA, "p.inv")
    said, line, marks = str(raised.value).split("\n")
    start = marks.index("^")
    assert message in said
    assert line[start : len(marks)] == marked
    assert said.startswith(f"p.inv:2:{start - 3}: ")


def test_only_leading_fors_name_records():
    parsed = invariant("for p in u_person: for a in u_asset where a.holder == p: p.active or (for t in u_task: false)")
    assert [row.name for row in parsed.rows] == ["p", "a"]


@pytest.mark.parametrize(
    ("body", "about_step", "skips"),
    [
        ("p.active", False, False),
        ("old(p.active)", True, True),
        ("changed(p.level)", True, True),
        ("earlier(p.active)", True, False),
        ("inserted(p) or changed(p.level)", True, False),
    ],
)
def test_what_makes_an_invariant_about_the_step(body, about_step, skips):
    parsed = invariant(f"for p in u_person: {body}")
    assert (parsed.about_step, parsed.skips_new_rows) == (about_step, skips)


def test_an_undeclared_field_has_one_type_in_all_its_uses():
    first, second = parse_invariants(
        'invariant "a": for c in cart: changed(c.total) or changed(c.paid) or c.buyer.name == "x"\n'
        'invariant "b": for c in cart: old(c.total) > 3 and c.paid and c.day < "2025-01-01"',
        SCHEMA,
    )
    types = {(part.column.name, part.column.type) for part in parts(first.body, second.body) if type(part) is Attribute}
    assert types == {
        ("total", FieldType.DECIMAL),
        ("paid", FieldType.BOOLEAN),
        ("day", FieldType.DATE_TIME),
        ("buyer", FieldType.TEXT),
        ("name", FieldType.TEXT),
    }


def test_keywords_can_be_field_names_and_scripts_can_store_other_choices():
    goal = parse_goal('exists(a in u_asset, t in u_task where a.count == -2 and t.stage == "parked")', SCHEMA)
    assert {part.value for part in parts(goal) if isinstance(part, Constant)} == {Fraction(-2), "parked"}


def test_files_as_editors_save_them(tmp_path):
    path = tmp_path / "a.inv"
    path.write_bytes('\ufeff# Règles\r\n\r\ninvariant "é":\r\n\ttrue\r\ninvariant "b": false'.encode())
    assert [(each.name, each.span.line) for each in read_invariants([path, path], SCHEMA)] == [("é", 3), ("b", 5)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"# nothing\n", "no invariant here"),
        (b'invariant "a": true\ninvariant "a": true', "line 1 of"),
        (b'invariant "": true', "give this invariant a name"),
        (b"for p in u_person: true", 'expected `invariant "its name":`'),
        (b'invariant "a": ' + b"not " * 2000 + b"true", "nested too deeply"),
        (b'define f(x): x+x+x+x+x+x+x+x invariant "a": f(f(f(f(f(f(f(f(1)))))))) > 0', "grows too large"),
    ],
    ids=range(7),
)
def test_an_unusable_file_is_explained(tmp_path, content, message):
    path = tmp_path / "a.inv"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=re.escape(message)):
        read_invariants([path], SCHEMA)


@pytest.mark.parametrize(
    "word", ["contains", "starts", "ends", "with", "does", "contain", "start", "end", "length", "lower", "weekday"]
)
def test_the_words_of_text_and_dates_can_be_names(word):
    text = "for w in w where w.w: w(w) and exists(x, y in w where x.w and y is w) define w(w): w.w"
    named, plain = (invariant(re.sub(r"\bw\b", name, text)) for name in (word, "qqq"))
    assert repr(named.body) == repr(plain.body).replace("qqq", word)


def test_mangled_text_is_read_or_refused_at_a_place(fuzz_seed):
    text = (
        'invariant "x" : for p in u_person where p . active : count ( a in u_asset where a . holder == p ) <= 3 '
        'implies old ( p . level ) in [ 1 , - 2 ] or sum ( a . cost for a in u_asset ) / 2 > 1 and p . name != "" '
        "or not earlier ( p . manager is u_person ) "
        'or lower ( p . name ) does not start with "a" or length ( p . name ) > weekday ( "2025-01-01" )'
    )
    words, chance, read = text.split(), random.Random(fuzz_seed), 0
    for _ in range(400):
        mangled = list(words)
        position = chance.randrange(len(mangled))
        mangled[position : position + chance.randrange(3)] = chance.choices([*words, "'", "\n", "é"], k=1)
        try:
            read += len(parse_invariants(" ".join(mangled), SCHEMA, "p.inv"))
        except InputError as error:
            assert re.match(r"p\.inv:\d+:\d+: .*\n.*\n +\^+$", str(error))
    assert 0 < read < 400


def test_the_limit_on_nesting_is_the_same_after_a_simulation_has_raised_pythons():
    with further_frames(20_000), pytest.raises(InputError, match="nested too deeply"):
        invariant("not " * 2000 + "true")
