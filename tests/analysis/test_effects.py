import pytest

from knockon.analysis.graph.effects import accesses_of
from knockon.ir.rules import Operation
from tests.support.build import include, program, rule, table

TABLES = [
    *table("u_customer", u_name={"display": True}, u_tier="string", u_points="integer"),
    *table("u_order", u_status="string", u_note="string", u_total="integer", u_paid="boolean", u_buyer="-> u_customer"),
    *table("u_rush", "u_order", u_courier="string"),
]
BUYER = "var buyer = new GlideRecord('u_customer');"
STATUS = ("u_order", "u_status")


def accesses(script, *others, on_table="u_order", **declared):
    built = program(TABLES, rule("Rule", on_table, script, **declared), *others)
    return accesses_of(built.rules[0], built.schema)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("current.u_total = current.u_total + 1;", True),
        ("var n = parseInt(current.getValue('u_total'), 10); n += 2; current.setValue('u_total', n);", True),
        ("var n = 0; if (current.u_total) n = current.u_total; current.u_total = n + 1;", True),
        ("current.u_note = current.u_status; current.u_status = current.u_note + '!';", True),
        ("function bump(n) { return n + 1; } current.u_total = bump(current.u_total);", True),
        ("var next = 'a'; if (current.u_status == 'a') next = 'b'; current.u_status = next;", True),
        (BUYER + "buyer.get(current.u_buyer); buyer.u_points = current.u_buyer.u_points + 1;", True),
        (BUYER + "buyer.get(current.u_note); buyer.u_points = current.u_buyer.u_points + 1;", False),
        ("var n = current.getValue('u_total'); n = 5; current.u_total = n;", False),
        ("current.u_status = previous.u_status;", False),
        ("current.u_status = current.u_note;", False),
        ("if (current.u_status != 'a') { var next = current.u_note + 'b'; current.u_status = next; }", False),
    ],
)
def test_accumulates(script, expected):
    assert accesses(script).writes[-1].accumulates is expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("current.u_status == 'new'", True),
        ("current.getValue('u_status') === 'new'", True),
        ("current.u_status == 'new' || current.u_status == 'open'", True),
        ("current.u_status == 'new' && current.u_total > 1", True),
        ("!(current.u_status != 'new')", True),
        ("current.u_status.nil()", True),
        ("!current.u_status", True),
        ("current.u_status.changesTo('new')", True),
        ("current.getValue('u_status').startsWith('n')", True),
        ("'new,open'.indexOf(current.getValue('u_status')) != -1", True),
        ("current.u_status < 'm'", True),
        ("'new,open'.indexOf(current.getValue('u_status')) < 0", False),
        ("current.u_status == 'new' || current.u_total > 1", False),
        ("current.u_status != 'new'", False),
        ("current.u_status", False),
        ("!current.u_status.nil()", False),
        ("current.u_status.changes()", False),
        ("current.u_status == previous.u_status", False),
        ("previous.u_status == 'new'", False),
        ("current.u_note == 'new'", False),
    ],
)
def test_a_test_counts_however_it_guards_the_write(test, expected):
    write = "current.u_status = 'done';"
    scripts = [
        f"if ({test}) {write}",
        f"if (!({test})) return; {write}",
        f"var ready = !!({test}); if (ready) {write}",
        f"function ready() {{ if ({test}) return true; return false; }} if (ready()) {write}",
    ]
    found = [accesses(script).writes[0].tests_replaced for script in scripts]
    assert [*found, accesses(write, condition=test).writes[0].tests_replaced] == [expected] * 5


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("u_status=new", True),
        ("u_statusINnew,open^u_total>1", True),
        ("u_statusISEMPTY^ORu_status=new", True),
        ("u_status=new^NQu_statusCHANGESTOopen", True),
        ("u_status=new^ORu_total>1", False),
        ("u_status=new^NQu_total>1", False),
        ("u_status!=new", False),
        ("u_statusVALCHANGES", False),
    ],
)
def test_a_filter_counts_as_a_test(query, expected):
    assert accesses("", filter=query, set="u_status=done").writes[0].tests_replaced is expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("if (current.u_status == 'new') gs.info('x'); current.u_status = 'done';", False),
        ("if (current.u_status == 'new') gs.info('x'); else current.u_status = 'done';", False),
        ("if (current.u_paid != true) current.u_paid = true;", True),
        ("if (current.u_paid) current.u_paid = false;", True),
        (BUYER + "buyer.addQuery('u_tier', 'a'); buyer.query(); while (buyer.next()) buyer.u_tier = 'b';", True),
        (BUYER + "buyer.addQuery('u_tier', 'a').addOrCondition('u_points', 1); buyer.query(); buyer.next();"
         "buyer.u_tier = 'b';", False),
        (BUYER + "buyer.query(); buyer.next(); if (buyer.u_tier == 'a') { buyer.next(); buyer.u_tier = 'b'; }", False),
        (BUYER + "if (current.u_buyer.u_tier == 'a' && buyer.get(current.u_buyer)) buyer.u_tier = 'b';", True),
    ],
)  # fmt: skip
def test_the_test_must_be_on_this_record_and_this_path(script, expected):
    assert accesses(script).writes[0].tests_replaced is expected


def test_reads_are_told_apart_and_keyed_by_the_declaring_table():
    found = accesses("gs.info(current.u_buyer.u_tier + previous.u_note);", on_table="u_rush", filter="u_status=new")
    assert found.current_reads == {STATUS, ("u_order", "u_buyer")}
    assert found.stored_reads == {("u_customer", "u_tier")}
    assert found.queried == {"u_customer"}


def test_a_write_in_a_script_include_knows_what_decides_it():
    tiers = include("promote", f"function promote(id) {{ {BUYER} if (buyer.get(id)) buyer.u_tier = 'gold'; }}")
    (write,) = accesses("promote(current.getValue('u_buyer'));", tiers, filter="u_status=paid").writes
    assert (write.key, write.sources) == (("u_customer", "u_tier"), {STATUS, ("u_order", "u_buyer")})


@pytest.mark.parametrize(
    ("switch", "runs_rules"),
    [
        ("", True),
        ("buyer.setWorkflow(false);", False),
        ("var loud = false; buyer.setWorkflow(loud);", False),
        ("if (current.u_paid) buyer.setWorkflow(false);", True),
        ("buyer.setWorkflow(false); buyer.setWorkflow(true);", True),
    ],
)
def test_rules_are_off_only_when_that_is_certain(switch, runs_rules):
    (save,) = accesses(BUYER + f"if (buyer.get('x')) {{ {switch} buyer.u_tier = 'a'; buyer.update(); }}").saves
    assert (save.runs_rules, save.fields) == (runs_rules, {"u_tier"})


def test_a_loop_carries_its_end_round_to_its_start():
    loop = "while (buyer.next()) { buyer.update(); buyer.u_tier = 'a'; buyer.setWorkflow(true); }"
    (save,) = accesses(BUYER + "buyer.setWorkflow(false); buyer.query();" + loop).saves
    assert (save.runs_rules, save.fields) == (True, {"u_tier"})


@pytest.mark.parametrize(
    "script",
    [
        "var again = false; while (buyer.next()) { if (again) buyer.update(); if (buyer.u_points) again = true; }",
        "while (buyer.next()) { if (again) buyer.update(); if (buyer.u_points) var again = true; }",
        "var once = current.u_paid == true; while (buyer.next()) { if (!once) buyer.update(); }",
    ],
)
def test_a_variable_lasts_into_the_next_pass_of_a_loop(script):
    (save,) = accesses(BUYER + "buyer.u_tier = 'a'; buyer.query();" + script).saves
    assert save.fields == {"u_tier"}


def test_an_update_of_a_row_that_may_be_missing_may_insert():
    saves = accesses(BUYER + "buyer.get('x'); buyer.update();").saves
    assert [(save.operation, save.fallback) for save in saves] == [(Operation.UPDATE, False), (Operation.INSERT, True)]


def test_control_over_the_save_is_noted():
    found = accesses("if (!current.isActionAborted()) current.setAbortAction(true); current.setWorkflow(false);")
    assert (found.aborts, found.reads_abort, found.switches_rules) == (True, True, True)
    assert not accesses("gs.eventQueue('paid', current);").aborts


def test_a_value_is_followed_through_a_loop_for_as_many_passes_as_it_takes():
    declared = "".join(f"var v{n} = 0; " for n in range(13))
    shifted = "".join(f"v{n} = v{n + 1}; " for n in range(12))
    loop = f"{BUYER} buyer.query(); while (buyer.next()) {{ {shifted} v12 = current.u_total + 1; }}"
    [write] = accesses(f"{declared} {loop} current.u_total = v0;").writes
    assert write.accumulates


@pytest.mark.parametrize(
    "script",
    [
        BUYER + "buyer.get(current.u_buyer); current.u_note = buyer[current.u_status];",
        BUYER + "buyer.addEncodedQuery(current.u_status); buyer.query();",
        BUYER + "buyer.addQuery(current.u_status, 1); buyer.query();",
    ],
)
def test_a_name_or_a_query_that_is_made_at_run_time_may_read_any_field(script):
    assert {("u_customer", "u_tier"), ("u_customer", "u_points")} <= accesses(script).stored_reads


def test_a_join_reads_the_other_table():
    found = accesses(BUYER + "buyer.addJoinQuery('u_order').addCondition('u_paid', true); buyer.query();")
    assert (found.queried, found.stored_reads) == (
        {"u_customer", "u_order"},
        {("u_customer", "sys_id"), ("u_order", "u_buyer"), ("u_order", "u_paid")},
    )
