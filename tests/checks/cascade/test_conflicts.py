import pytest

from knockon.checks.asking import ask
from tests.support.library import STATE, after, before, each, edit, found, later, library

OPEN_DESK = ["write-conflict u_loan.u_desk error confirmed"]
OPEN_STANDING = ["write-conflict u_member.u_standing error confirmed"]
BOTH_PARTIES = [
    after("Mark borrower", edit("row.u_standing = 'borrowing';")),
    after("Mark guarantor", edit("row.u_standing = 'vouching';", "u_guarantor")),
]
CODE = "current.getValue('u_code')"


def tied(first, second):
    return before("North", condition=first, set="u_desk=north"), before("South", condition=second, set="u_desk=south")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"{CODE}.startsWith('IL-')", f"{CODE}.indexOf('rare') > 0 && {CODE}.length < 12"),
        (rf"/^[A-Z]{{2}}-\d+$/.test({CODE})", f"{CODE}.startsWith('IL')"),
        (f"{CODE}.split('/')[0] == 'IL'", f"{CODE}.slice(-2) == '-R'"),
        (f"{CODE}.split('/').length == 2", f"{CODE}.startsWith('IL')"),
        (f"{CODE} + '/' + current.getValue('u_stage') == 'L7/out'", ""),
        ("gs.hasRole('clerk') && !gs.hasRole('porter')", "gs.getProperty('library.open') == 'yes'"),
    ],
)
def test_tied_rules_whose_conditions_overlap_conflict(first, second):
    assert found(*tied(first, second)) == OPEN_DESK


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"{CODE}.indexOf('IL') == 0", f"{CODE}.indexOf('RS') == 0"),
        (f"{CODE}.substring(0, 2) == 'IL'", f"{CODE}.charAt(0) == 'R'"),
        (f"{CODE}.length < 4", f"{CODE}.includes('rare')"),
        (f"{CODE}.split('/').length > 1", f"!{CODE}.includes('/')"),
        ("gs.hasRole('clerk')", "!gs.hasRole('clerk')"),
    ],
)
def test_tied_rules_whose_conditions_exclude_each_other_are_quiet(first, second):
    assert found(*tied(first, second)) == []


def test_a_loop_over_a_list_of_sys_ids_reaches_a_row():
    warn = "var row = new GlideRecord('u_member'); if (row.get(ids[i])) { row.u_standing = 'warned'; row.update(); }"
    rules = (
        after(
            "Warn", f"var ids = String(current.u_code).split(','); for (var i = 0; i < ids.length; i++) {{ {warn} }}"
        ),
        after("Bar", edit("row.u_standing = 'barred';"), order=200),
    )
    assert found(*rules) == ["write-conflict u_member.u_standing warning confirmed"]


def test_a_counter_is_followed_as_far_as_it_is_tested():
    count = "var n = 0;" + each("n++;", "u_fine", "u_loan") + "if (n > 4) current.u_desk = 'debts';"
    assert found(before("Front", set="u_desk=front"), before("Debts", count)) == OPEN_DESK


def test_a_later_rule_that_settles_a_tie_leaves_only_warnings():
    rules = *tied("", ""), before("Front", set="u_desk=front", order=200)
    assert set(found(*rules)) == {"write-conflict u_loan.u_desk warning confirmed"}


def test_writes_computed_from_the_old_value_conflict_only_by_their_order():
    add, add_more, double = (
        before(name, f"current.u_days = Number(current.getValue('u_days')) {step};")
        for name, step in (("Add", "+ 1"), ("Add more", "+ 7"), ("Double", "* 2"))
    )
    assert found(add, add_more) == []
    assert found(add, double) == ["order-dependence u_loan.u_days error confirmed"]


def test_a_rule_that_tests_for_the_value_it_replaces_is_a_state_machine():
    step = "switch (current.getValue('u_stage')) { case 'ready': current.u_stage = 'out'; }"
    assert found(before("Ready", filter="u_days>0", set="u_stage=ready"), before("Lend", step, order=200)) == []


def test_writes_that_meet_only_in_refused_saves_do_not_count():
    refuse = before("Refuse", filter="u_days>10^u_stage=out", abort=True, order=200)
    assert found(*tied("current.u_days > 20", "current.u_stage == 'out'"), refuse) == []


def test_two_references_can_point_at_one_row_unless_a_rule_refuses_that():
    assert found(*BOTH_PARTIES) == OPEN_STANDING
    assert found(*BOTH_PARTIES, before("Two people", filter="u_borrowerSAMEASu_guarantor", abort=True)) == []


def test_a_state_and_an_action_narrow_the_question():
    assert found(*BOTH_PARTIES, state=STATE, actions=["update u_loan L1 set u_days=?"]) == []
    assert found(*BOTH_PARTIES, state=STATE, actions=["update u_loan L1 set u_guarantor=?"]) == OPEN_STANDING


def test_jobs_race_whatever_their_order_but_follow_after_rules():
    good, bad = edit("row.u_standing = 'good';"), edit("row.u_standing = 'bad';")
    assert found(later("Good", good), later("Bad", bad, order=900)) == OPEN_STANDING
    assert found(later("Good", good), after("Bad", bad)) == ["write-conflict u_member.u_standing warning confirmed"]


def test_a_save_with_rules_off_does_not_meet_the_other_tables_rule():
    reset = before("Reset", table="u_member", set="u_standing=plain")
    assert found(after("Praise", edit("row.u_standing = 'good';")), reset) == [
        "write-conflict u_member.u_standing warning confirmed"
    ]
    assert found(after("Praise", edit("row.setWorkflow(false); row.u_standing = 'good';")), reset) == []


def test_a_rule_of_another_record_writes_back_over_the_action():
    hold = each("row.setWorkflow(false); row.u_stage = 'held'; row.update();")
    assert found(
        after("Flag", edit("row.u_standing = 'flagged';"), filter="u_stageVALCHANGES"),
        after("Hold", hold, "u_member", filter="u_standingCHANGESTOflagged"),
    ) == ["write-conflict u_loan.u_stage warning confirmed"]


def test_a_guard_tied_with_the_rule_that_trips_it_depends_on_their_order():
    rules = before("Cap", filter="u_days>28", abort=True), before("Extend", filter="u_stage=study", set="u_days=90")
    assert found(*rules) == ["order-dependence u_loan.u_days error confirmed"]


def test_a_witness_edits_values_and_leaves_references_as_they_are():
    built = library(
        after("Strike", edit("row.u_standing = 'warned';"), filter="u_stage=late"),
        after("Ban", edit("row.u_standing = 'banned';"), filter="u_days>9", order=200),
    )
    (finding,) = ask(built, workers=1).findings
    assert finding.witness.actions[0].fields.keys() == {"u_stage", "u_days"}


def test_a_write_of_an_after_rule_counts_when_another_rule_saves_it():
    rules = before("Early", "current.u_stage = 'a';"), after("Late", "current.u_stage = 'b';")
    assert found(*rules) == []
    resave = after("Resave", "current.setWorkflow(false); current.update();", order=200)
    assert found(*rules, resave) == ["write-conflict u_loan.u_stage warning confirmed"]


def test_a_write_of_an_after_rule_counts_when_it_runs_inside_the_update_of_a_before_rule():
    rules = (
        after("Warn", edit("row.u_standing = 'warned';")),
        after("Bar", "current.u_standing = 'barred';", table="u_member"),
    )
    assert found(*rules) == []
    resave = before("Resave", "current.update();", table="u_member")
    assert found(*rules, resave) == ["write-conflict u_member.u_standing warning confirmed"]


def test_a_rule_that_runs_inside_the_update_of_its_tied_rule_does_not_depend_on_their_order():
    rules = (
        after("Hold", "current.u_stage = 'held'; current.update();", filter="u_deskCHANGESTOback"),
        after("Clear", edit("row.u_standing = 'clear';"), filter="u_stageCHANGESFROMout^u_deskISNOTEMPTY"),
    )
    assert found(*rules) == []


def test_a_loop_that_skips_its_first_row_conflicts_on_the_second():
    skipping = each("if (first) { first = false; continue; } row.u_desk = 'south'; row.update();")
    rules = (
        after("All", each("row.u_desk = 'north'; row.update();"), "u_member"),
        after("Rest", f"var first = true; {skipping}", "u_member", order=200),
    )
    assert found(*rules) == ["write-conflict u_loan.u_desk warning confirmed"]
