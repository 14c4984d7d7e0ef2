"""Edge cases of the checks on queries and the rows that they step through."""

import pytest

from tests.support.linting import FILTER, OPEN, cases, found


@cases(
    (f"{OPEN} var same = gr; same.addQuery('u_tier', 'gold'); gr.deleteMultiple();",),
    (f"{OPEN} function narrow(rows) {{ rows.addNullQuery('u_tier'); }} narrow(gr); gr.deleteMultiple();",),
    (f"{OPEN} var id = current.getUniqueValue(); if (id) gr.addQuery('u_tier', id); gr.deleteMultiple();",),
    (f"{OPEN} gr.deleteMultiple();", {"table": "sys_properties"}, "note unfiltered-bulk-write u_customer"),
    (f"{OPEN} {FILTER} gr.setValue('u_tier', 'x'); gr.updateMultiple(); gs.info(gr.getRowCount());",),
    (f"{OPEN} gr.get(current.u_buyer); gr.query(); gs.info(gr.u_tier);",),
    (f"{OPEN} new Elsewhere().narrow(gr); gr.deleteMultiple();",),
    (f"{OPEN} gr.addEncodedQuery(gs.getProperty('old')); gr.deleteMultiple();",),
    (f"{OPEN} if (current.u_rush) {FILTER} else return; gr.deleteMultiple();",),
    (f"{OPEN} if (current.u_rush) {FILTER} gr.deleteMultiple();", "warning unfiltered-bulk-write u_customer"),
    (
        f"{OPEN} {FILTER} gr = new GlideRecord('u_customer'); gr.deleteMultiple();",
        "error unfiltered-bulk-write u_customer",
    ),
    (f"{OPEN} gr.setValue('u_tier', 'x'); gr.updateMultiple();", "error unfiltered-bulk-write u_customer"),
    (
        f"{OPEN} gr.addQuery('u_teir', 'x'); gr.deleteMultiple();",
        "error unfiltered-bulk-write u_customer",
        "warning unknown-field u_customer.u_teir",
    ),
    (f"{OPEN} gr.query(); while (gr.next()) gr.deleteRecord();", "warning unfiltered-bulk-write u_customer"),
    (f"{OPEN} gr.query(); while (gr.next()) if (gr.u_tier == 'x') gr.deleteRecord();",),
    (f"{OPEN} {FILTER} gr.query(); gr.addNotNullQuery('u_tier'); gr.query(); gr.next();",),
    (f"{OPEN} {FILTER} gr.query(); gr.orderBy('u_tier'); gr.next();", "warning filter-after-query u_customer"),
    (f"{OPEN} {FILTER} if (current.u_rush) gr.query(); if (gr.next()) gs.info('x');",),
    (f"{OPEN} {FILTER} current.u_total = gr.getRowCount();", "error read-without-query u_customer"),
    (f"{OPEN} {FILTER} gs.info('rows: ' + gr.getRowCount());", "note read-without-query u_customer"),
    (f"{OPEN} {FILTER} gr.query(); gs.info('tier: ' + gr.u_tier);", "note read-without-next u_customer"),
    (
        f"{OPEN} {FILTER} gr.query(); gs.info('tier: ' + gr.u_tier); current.u_note = gr.u_tier;",
        "error read-without-next u_customer",
    ),
    (f"{OPEN} {FILTER} gr.query(); gr.u_tier = 'x'; gr.update();", "error read-without-next u_customer"),
    (f"{OPEN} {FILTER} gr.query(); if (!gr.hasNext()) {{ gr.u_tier = 'gold'; gr.insert(); }}",),
    (f"{OPEN} var ok = gr.get(current.u_buyer); if (!ok) return; gr.u_tier = 'x'; gr.update();",),
    (f"{OPEN} gr.get(current.u_buyer); gr.u_tier = 'x'; gr.update();", {"filter": "u_buyerISNOTEMPTY"}),
    ("var gr = current.u_buyer.getRefRecord(); gr.u_tier = 'x'; gr.update();", "note unchecked-lookup u_customer"),
    ("var gr = current.u_buyer.getRefRecord(); if (gr.isValidRecord()) { gr.u_tier = 'x'; gr.update(); }",),
)
def test_the_life_of_a_query(script, declared, expected):
    assert found(script, **declared) == list(expected)


@pytest.mark.parametrize(
    ("body", "is_last"),
    [
        ("KEEP break;", True),
        ("KEEP return;", True),
        ("if (gr.u_tier == 'a') { KEEP } break;", True),
        ("for (var i = 0; i < current.u_total; i++) { KEEP return; }", True),
        ("switch (gr.getValue('u_tier')) { case 'a': KEEP break rows; }", True),
        ("KEEP if (ids[5]) break;", False),
        ("KEEP if (gr.u_tier == 'a') continue; break;", False),
        ("for (var i = 0; i < current.u_total; i++) { KEEP break; }", False),
        ("switch (gr.getValue('u_tier')) { case 'a': if (current.u_rush) { KEEP break; } }", False),
        ("(function () { KEEP return; })();", False),
    ],
)
def test_a_field_object_is_safe_to_keep_only_on_the_last_pass(body, is_last):
    loop = f"rows: while (gr.next()) {{ {body.replace('KEEP', 'ids.push(gr.sys_id);')} }}"
    expected = [] if is_last else ["error live-field-in-collection u_order"]
    assert found(f"{OPEN} {FILTER} var ids = []; gr.query(); {loop}") == expected
