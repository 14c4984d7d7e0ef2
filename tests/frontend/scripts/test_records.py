import pytest

from knockon.ir.statements import Filter, Open, Save, flatten
from tests.support.build import table
from tests.support.lowered import gaps, listing, lowered


def test_aliases_and_constant_names_resolve():
    script = "var F = {note: 'u_' + 'note'}, r = current; function set(x, f) { x[f] = 1; } set(r, F.note);"
    assert listing(script) == ["current.u_note := 1"]


def test_a_value_is_captured_when_read_and_an_element_stays_live():
    script = "var was = current.getValue('u_a'), live = current.u_a; current.u_a = 1; current.u_b = was + live;"
    assert listing(script) == ["u_a = value(current.u_a)", "current.u_a := 1", "current.u_b := u_a + current.u_a"]


def test_a_query_built_from_text_has_expression_values():
    script = """var gr = new GlideRecord('u_item');
        gr.addEncodedQuery('u_order=' + current.sys_id + '^u_state!=x^ORDERBYDESCu_price');
        gr.query(); while (gr.next()) gr.deleteRecord();"""
    assert listing(script) == [
        "u_item = open u_item",
        'filter u_item [u_order = String(current.sys_id) and u_state != "x"]',
        "sort u_item by u_price descending",
        "query u_item",
        "repeat loop:",
        "  found = next u_item",
        "  if !found:",
        "    leave loop",
        "  deleteRecord u_item",
    ]


def test_a_query_extended_on_one_path_becomes_two_filters():
    rule = lowered("var q = 'u_a=1'; if (current.u_x) q += '^u_b=2'; new GlideRecord('u_item').addEncodedQuery(q);")
    filters = [each for each in flatten(rule.code.body) if isinstance(each, Filter)]
    assert [[term.path[0] for term in each.query.terms()] for each in filters] == [["u_a", "u_b"], ["u_a"]]
    assert rule.gaps == ()


def test_or_conditions_widen_their_own_clause():
    script = "var gr = new GlideRecord('u_item'), a = gr.addQuery('u_a', [1, 2]); gr.addNullQuery('u_b');"
    _, first, second, widening = lowered(script + "a.addOrCondition('u_c', '>', 3);").code.body
    assert widening.clause == first.clause != second.clause
    assert listing(script)[1] == 'filter u_item [u_a IN "1,2"]'


def test_a_table_chosen_among_constants_opens_each():
    code = lowered("var gr = new GlideRecord(current.u_x ? 'u_a' : 'u_b'); gr.insert();").code
    assert [code.tables[each.record] for each in flatten(code.body) if isinstance(each, Save)] == ["u_a", "u_b"]
    assert code.gaps == ()


def test_a_record_or_null_is_saved_only_where_it_is_a_record():
    script = """function find() { var gr = new GlideRecord('u_a'); return gr.get(current.u_a) ? gr : null; }
        var found = find(); if (found) found.update();"""
    assert listing(script)[-2:] == ["if found:", "  update u_a"]


def test_the_first_step_of_an_ungrouped_aggregate_always_succeeds():
    script = """var ga = new GlideAggregate('u_item'); ga.addAggregate('COUNT'); GROUP ga.query();
        if (ga.next()) n = ga.getAggregate('COUNT'); if (n > 3) current.setAbortAction(true);"""
    assert listing(script.replace("GROUP", ""))[-2:] == ["if 3 < count(u_item):", "  abort current"]
    grouped = lowered(script.replace("GROUP", "ga.groupBy('u_kind');")).code
    assert [each.aggregate for each in flatten(grouped.body) if isinstance(each, Open)] == [False]
    assert [gap.call for gap in grouped.gaps] == ["n"]


def test_an_aggregate_with_nothing_to_total_may_find_no_row():
    script = """var ga = new GlideAggregate('u_item'); ga.addQuery('u_kind', 'a'); ga.query();
        if (ga.METHOD()) current.setAbortAction(true);"""
    for method in ("hasNext", "next"):
        asked = script.replace("METHOD", method)
        assert listing(asked) == listing(asked.replace("GlideAggregate", "GlideRecord"))


def test_p88_a_string_method_of_an_empty_element_throws():
    assert listing("current.u_b = current.u_a.includes('x');") == [
        "if nil(current.u_a):",
        "  throw",
        'current.u_b := 0 <= indexOf(String(current.u_a), "x")',
    ]


def test_date_objects_keep_their_seconds():
    script = "var due = new GlideDateTime(current.u_start); due.addDaysUTC(2); current.u_due = due;"
    orders = table("u_order", u_start="glide_date_time", u_due="glide_date_time")
    assert listing(script, orders) == ["current.u_due := date_time(seconds(String(current.u_start)) + 172800)"]


def test_a_followed_record_has_the_table_of_its_reference():
    code = lowered("current.u_buyer.getRefRecord().update();", table("u_order", u_buyer="-> u_customer")).code
    assert list(code.tables.values()) == ["u_customer"]


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("new GlideRecord(current.u_table).deleteMultiple();", "dynamic-name"),
        ("current[current.u_field] = 1;", "dynamic-name"),
        ("new GlideRecord('u_a').orderBy(current.u_field);", "dynamic-name"),
        ("new GlideRecord('u_a').addQuery('u_b', 'NEAR', 1);", "bad-query"),
        ("new GlideRecord('u_a').addJoinQuery(current.u_b).addCondition('u_c', 1);", "dynamic-name"),
        ("gs.eventQueue(current.u_event, current);", "dynamic-name"),
        ("current.u_buyer.u_name = 'x';", "unsupported"),
        ("current.getFields().get(0).setValue(1);", "unknown-call"),
        ("current.applyTemplate('x');", "unknown-call"),
        ("var all = []; while (current.u_x) all.push(current); all[0].u_y = 1;", "unsupported"),
        ("var all = []; while (current.u_x) all.push(new GlideRecord('u_a')); all[0].insert();", "unknown-call"),
    ],
)
def test_what_cannot_be_modelled_is_a_gap(script, kind):
    assert {found for found, _ in gaps(script)} == {kind}


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("current.addValue('u_count', '2');", ["current.u_count := current.u_count + 2"]),
        ("current.u_note.getGlideRecord().u_count = 1;", ["current.u_count := 1"]),
        ("current.u_boss.name.getGlideRecord().update();", ["t = follow current.u_boss", "update t"]),
        (
            "new GlideRecord('u_item').addSystemOrderByDesc('u_price');",
            ["u_item = open u_item", "sort u_item by u_price descending"],
        ),
        ("current.u_count = new ArrayUtil().indexOf([1, 2, 1], 1, -1);", ["current.u_count := 2"]),
    ],
)
def test_the_rarer_methods_are_modelled(script, code):
    assert listing(script) == code
    assert gaps(script) == []


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("current.find('u_count', 1);", "unknown-call"),
        ("current.restoreLocation();", "unknown-call"),
        ("current.getFields().get(0).getGlideRecord().addValue('u_count', 1);", "unknown-call"),
        ("current.getElements()[0].setJournalEntry('note');", "unknown-call"),
        ("new GlideRecordUtil().getGR('u_item', current.u_item).applyEncodedQuery('u_price=1');", "unknown-call"),
        ("new GlideRecord('u_item').addDomainQuery(current);", "unsupported"),
    ],
)
def test_a_call_that_writes_or_filters_is_never_taken_as_read_only(script, kind):
    assert [found for found, _ in gaps(script)] == [kind]
