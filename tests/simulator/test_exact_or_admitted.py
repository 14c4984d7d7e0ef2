"""What the export and the reference settle is exact. What they leave open is a gap."""

import pytest

from tests.support.build import include, rule, table
from tests.support.simulation import run_script, value_of

XML = "var d = new XMLDocument2(); d.parseXML('<a><b k=\"v\">1</b><c><b>2 &amp; 3</b></c></a>');"
GROUPS = {
    "sys_user_grmember": {"m": {"user": "6816f79cc0a8016401c5a33be04be441", "group": "desk"}},
    "sys_user_group": {"desk": {"name": "Desk", "parent": "it"}, "it": {"name": "IT"}},
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[(h = new GlideTableHierarchy('u_rush')).getRoot(), h.hasExtensions()]", "u_order,false"),
        ("[(t = new TableUtils('u_order')).isBaseClass(), t.getAllExtensions()]", "true,[u_order, u_rush]"),
        ("j2js(new TableUtils('u_rush').getTables())", "u_rush,u_order"),
        ("[current.isValidField('u_note'), current.isValidField('u_nope'), current.isValid()]", "true,false,true"),
        ("current.getLink(true)", "u_order.do?sys_id=o"),
        ("(g = new GlideRecord('u_item'), g.addQuery('u_price', 2), g.orderByDesc('u_name'), g.getEncodedQuery())",
         "u_price=2^ORDERBYDESCu_name"),
        ("[gs.urlEncode('a b&c'), gs.urlDecode('a+b%26c')]", "a+b%26c,a b&c"),
        ("GlideStringUtil.unEscapeHTML('&amp;lt;&gt;') + GlideStringUtil.normalizeWhitespace(' a \\n b ')", "&lt;>a b"),
        ("new JSON().encode({b: 1, a: {d: 1, c: 2}})", '{"a":{"c":2,"d":1},"b":1}'),
        ("new GlideFilter('u_state=6^u_name=x', 'title').match(current, false)", "true"),
        ("((s = gs.getSession()).putClientData('k', 1), s.getClientData('k') === '1')", "true"),
        ("JSON.stringify(Stream.fromArray([1, 2, 3, 4]).limit(3).chunk(2).toArray(9))", "[[1,2],[3]]"),
        ("[d.getNodeText('/a/c/b'), d.getNode('//b').getAttribute('k'), d.getNode('//x')]", "2 & 3,v,"),
        ("d.getNextNode(d.getFirstNode('//b'))", "<b>2 &amp; 3</b>"),
    ],
)  # fmt: skip
def test_an_exact_answer(expression, expected):
    assert value_of(expression, setup=XML) == expected


@pytest.mark.parametrize(
    ("expression", "call"),
    [
        ("new GlideRecord('x_plugin_table').isValid()", "GlideRecord.isValid"),
        ("new GlideRecord('x_plugin_table').isValidField('u_a')", "GlideRecord.isValidField"),
        ("new GlideRecord('x_plugin_table').instanceOf('task')", "GlideRecord.instanceOf"),
        ("new GlideTableHierarchy('x_plugin_table').getRoot()", "GlideTableHierarchy.getRoot"),
        ("new TableUtils('task').getAllExtensions()", "TableUtils.getAllExtensions"),
        ("current.getLink()", "GlideRecord.getLink"),
        ("gs.getProperty('glide.servlet.uri')", "gs.getProperty"),
        ("gs.getSession().getClientData('k')", "GlideSession.getClientData"),
        ("GlideStringUtil.unEscapeHTML('&eacute;')", "GlideStringUtil.unEscapeHTML"),
        ("(current.u_text = 'a < b', current.u_text.getHTMLValue())", "GlideElement.getHTMLValue"),
        ("d.getNodeText('//b[2]')", "XMLDocument2.getNodeText"),
        ("(d.parseXML('<!DOCTYPE a [<!ENTITY e \"x\">]><a>&e;</a>'), d.getNodeText('/a'))", "XMLDocument2.getNodeText"),
    ],
)
def test_an_answer_that_is_not_known(expression, call):
    run = run_script(f"{XML} current.u_note = '' + {expression};")
    assert (run.gaps, run.change("u_note").exact) == ([f"uses {call}, which is not simulated"], False)


def test_a_member_of_a_group_is_one_of_its_parent_but_not_explicitly():
    asked = "[(u = gs.getUser()).isMemberOf('IT'), u.isExplicitMemberOf('it'), u.isExplicitMemberOf('desk')]"
    assert value_of(asked, **GROUPS) == "true,false,true"


def test_a_name_that_nothing_defines_throws():
    run = run_script("current.u_text = 'before'; current.u_note = totl;")
    assert (run.gaps, run.row().get("u_text"), run.row().get("u_note")) == ([], "before", None)
    assert run.effects("exception")[0].startswith('ReferenceError: "totl" is not defined')


@pytest.mark.parametrize("script", ["helper();", "utils.price(1);", "utils.MOST + 1;", "gs.include('Old'); oldName;"])
def test_a_name_that_may_come_from_a_missing_include_does_not(script):
    run = run_script(script, include("Other", "var Other = 1;"))
    assert ([gap.kind for gap in run.outcome.gaps], run.effects("exception")) == (["missing-include"], [])


@pytest.mark.parametrize(("when", "entries"), [("before", 2), ("after", 1)])
def test_p39_a_before_rule_that_saves_its_own_record_doubles_a_comment(when, entries):
    run = run_script("current.update();", action="update u_order o set u_comments=hello", when=when)
    assert [each.new for each in run.outcome.changes if each.field == "u_comments"] == ["hello"] * entries


@pytest.mark.parametrize(("price", "is_certain"), [("2", True), ("5", False)])
def test_p65_a_condition_beside_an_nq_is_a_gap_only_where_it_matters(price, is_certain):
    hiding = rule("Hide", "u_item", "current.addEncodedQuery('u_name=a^NQu_name=b');", on="query")
    script = "var g = new GlideRecord('u_item'); g.addQuery('u_price', 2); g.query(); current.u_note = g.getRowCount();"
    run = run_script(script, hiding, u_item={"i": {"u_name": "b", "u_price": price}})
    assert (run.row()["u_note"], run.change("u_note").exact, not run.gaps) == ("1", is_certain, is_certain)


def test_a_value_that_glide_query_may_refuse_is_a_gap():
    run = run_script("new GlideQuery('u_order').where('u_state', 2).count();", table("u_other"))
    assert run.gaps == ["gives GlideQuery a value that is not among the choices of u_state, which it may refuse"]


@pytest.mark.parametrize(
    ("join", "is_known"),
    [("'incident'", True), ("'incident', 'sys_id'", True), ("'incident', 'opened_by'", False)],
)
def test_a_join_goes_by_the_field_that_refers_to_the_table_itself(join, is_known):
    script = f"var p = new GlideRecord('problem'); p.addJoinQuery({join}); p.query(); p.next();"
    rows = {"problem": {"first": {}, "second": {}}, "incident": {"i": {"parent": "first", "problem_id": "second"}}}
    run = run_script(f"{script} current.u_note = p.sys_id;", **rows)
    assert run.gaps == ([] if is_known else ["joins incident on a field that is not known"])
    assert not is_known or run.row()["u_note"] == "second"


def test_a_join_that_several_fields_could_make_is_a_gap():
    run = run_script("new GlideRecord('sys_user').addJoinQuery('incident');", sys_user={}, incident={})
    assert run.gaps == ["joins incident on a field that is not known"]
