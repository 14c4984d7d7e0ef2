"""Answers that the platform's API reference gives."""

import pytest

from tests.support.simulation import run_script, value_of

ITEMS = {
    "a": {"u_name": "bolt", "u_price": "2", "u_order": "o"},
    "b": {"u_name": "Bolt", "u_price": "10"},
    "c": {"u_name": "nut", "u_price": "2"},
    "d": {"u_name": "nut", "u_price": "10"},
}
CURSOR = "var g = new GlideRecord('u_item'); g.query();"


@pytest.mark.parametrize(
    ("setup", "expression", "expected"),
    [
        ("while (g.next()) {}", "[g.isValidRecord(), g.isNewRecord(), g.u_name]", "false,false,nut"),
        ("while (g.next()) {} g.get('a');", "g.isValidRecord()", "true"),
        ("g.next(); g.saveLocation(); g.next(); g.restoreLocation();", "[g.sys_id, g.getRowNumber()]", "a,0"),
        ("", "[g.find('u_name', 'nut'), g.getUniqueValue(), g.find('u_name', 'x')]", "true,c,false"),
        ("g.next(); g.addValue('u_price', 3); g.update(); g.get('a');", "g.u_price", "5"),
        ("g.addSystemQuery('u_price', 2); g.addUserOrderByDesc('u_name'); g._query(); g._next();", "g.sys_id", "c"),
        ("g.next();", "[g.u_order.u_name.getTableName(), g.u_order.u_name.getGlideRecord().sys_id]", "u_order,o"),
        ("g.next();", "[g.u_name.getDisplayValue(2), g.getFields().size() > 3]", "bo,true"),
    ],
)
def test_a_record(setup, expression, expected):
    assert value_of(expression, setup=CURSOR + setup, u_item=ITEMS) == expected


def test_attachments_are_rows_of_the_state():
    assert value_of("current.hasAttachments()", sys_attachment={"f": {"table_sys_id": "o"}}) == "true"
    assert "sys_attachment" in run_script("current.hasAttachments();").gaps[0]


@pytest.mark.parametrize(
    ("function", "expected"),
    [("AVG", "6"), ("STDDEV", "4"), ("GROUP_CONCAT", "2,2,10,10"), ("GROUP_CONCAT_DISTINCT", "2,10")],
)
def test_an_aggregate(function, expected):
    setup = f"var a = new GlideAggregate('u_item'); a.addAggregate('{function}', 'u_price'); a.query(); a.next();"
    assert value_of(f"a.getAggregate('{function}', 'u_price')", setup=setup, u_item=ITEMS) == expected


@pytest.mark.parametrize(("price", "expected"), [(10, "true,2,true,10"), (7, "false,0,false,")])
def test_an_aggregate_with_nothing_to_total_steps_through_the_rows(price, expected):
    setup = f"var a = new GlideAggregate('u_item'); a.addQuery('u_price', {price}); a.query();"
    answer = value_of("[a.hasNext(), a.getRowCount(), a.next(), a.getValue('u_price')]", setup=setup, u_item=ITEMS)
    assert answer == expected


def test_p18_groups_ignore_letter_case():
    setup = "var a = new GlideAggregate('u_item'); a.addAggregate('COUNT', 'u_name'); a._query(); a._next();"
    answer = value_of("[a.getRowCount(), a.getAggregate('COUNT'), a.getTotal('COUNT')]", setup=setup, u_item=ITEMS)
    assert answer == "2,2,4"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(d = new GlideDateTime('2024-02-10 00:00:00'), d.setDayOfMonthUTC(31), d.getDate())", "2024-02-29"),
        ("['2011-12-01', '2015-12-26', '2015-12-27'].map((d) => new GlideDateTime(d).getWeekOfYearUTC())", "49,52,1"),
        ("['3 12:00:00', '3 12:00:01'].map((d) => new GlideDuration(d).getRoundedDayPart())", "3,4"),
        ("[new ArrayUtil().diff([1, 1, 2], [2]), new ArrayUtil().intersect([3, 3], [3])]", "1,3"),
        ("[-1, -10].map((from) => new ArrayUtil().indexOf(['a', 'b', 'c'], 'b', from))", "-1,1"),
        ("[JSUtil.type_of(undefined), JSUtil.escapeText('\"<&')]", 'null,"&lt;&amp;'),
    ],
)
def test_dates_and_utilities(expression, expected):
    assert value_of(expression) == expected
