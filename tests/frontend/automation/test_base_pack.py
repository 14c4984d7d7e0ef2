import pytest

from knockon.ir.actions import Session
from knockon.ir.settings import Platform, Settings
from tests.support.automation import BOB, World
from tests.support.build import program, record, rule, sys_id

WITH_PACK = Settings(platform=Platform(base_behaviour=True))


def row(number, state, **fields):
    return {"sys_id": sys_id(number), "number": number, "state": str(state), "active": "1", **fields}


def world(*parts, session=None, **tables):
    return World(*parts, settings=WITH_PACK, session=session, **tables)


def test_the_pack_is_opt_in_and_has_no_gaps():
    assert program().rules == ()
    assert {each.gaps for each in program(settings=WITH_PACK).rules} == {()}


@pytest.mark.parametrize(
    ("changes", "state", "active"),
    [
        (["state=4"], "4", "0"),
        (["state=2"], "2", "1"),
        (["active=false"], "3", "0"),
        (["state=3", "active=true"], "1", "1"),
    ],
)
def test_p119_a_tasks_state_and_active_follow_each_other(changes, state, active):
    tasks = world(sc_task=[row("T1", 1)])
    for change in changes:
        tasks.do(f"update sc_task T1 set {change}")
    assert (tasks.column("sc_task.state"), tasks.column("sc_task.active")) == ([state], [active])


def test_p118_close_states_decide_where_a_table_has_them():
    attributes = {"attributes": "close_states=7;9", "attributes_override": True}
    override = record("sys_dictionary_override", "o", name="sc_task", element="state", **attributes)
    tasks = world(override, sc_task=[row("T1", 1)])
    actives = [tasks.do(f"update sc_task T1 set state={state}").column("sc_task.active") for state in (3, 7, 2)]
    assert actives == [["1"], ["0"], ["1"]]


@pytest.mark.parametrize(("change", "state", "active"), [("state=6", "6", "1"), ("incident_state=8", "8", "0")])
def test_p121_an_incidents_two_states_move_together(change, state, active):
    incidents = world(incident=[row("I1", 1)]).do(f"update incident I1 set {change}")
    assert incidents.column("incident.state") == incidents.column("incident.incident_state") == [state]
    assert incidents.column("incident.active") == [active]


def test_p122_priority_is_looked_up_after_the_early_rules():
    early = rule("Early", "incident", "current.description = current.priority;")
    incidents = world(early, incident=[row("I1", 1, impact="3", urgency="2", priority="4")])
    incidents.do("update incident I1 set impact=1")
    assert (incidents.column("incident.priority"), incidents.column("incident.description")) == (["2"], ["4"])


@pytest.mark.parametrize(
    ("start", "change", "role", "child"),
    [
        (1, "state=2", "itil", "2"),
        (1, "state=6, close_notes=Fixed", "itil", "6"),
        (1, "state=3, hold_reason=4", "itil", "3"),
        (1, "state=3, hold_reason=1", "itil", "1"),
        (1, "state=7", "itil", "1"),
        (1, "state=8", "itil", "1"),
        (6, "state=2", "itil", "2"),
        (6, "state=2", "guest", "6"),
    ],
)
def test_p124_children_follow_their_parent(start, change, role, child):
    rows = [
        row("I1", start),
        row("I2", start, parent_incident=sys_id("I1")),
        row("I3", 7, parent_incident=sys_id("I1")),
    ]
    incidents = world(incident=rows, session=Session(BOB, (role,))).do(f"update incident I1 set {change}")
    assert incidents.column("incident.state")[1:] == [child, "7"]
    assert incidents.column("incident.close_notes")[1] == ("Fixed" if "Fixed" in change else "")


def test_the_exports_own_copy_of_a_rule_replaces_the_packs_even_when_inactive():
    own = [
        rule("Mark Closed", "task", active=False),
        record("dl_definition", "Mine", name="Mine", source_table="incident", active=False),
        record("dl_definition_rel_set", "set", dl_definition=sys_id("Mine"), source_table_field="priority"),
    ]
    names = {each.name for each in program(own, settings=WITH_PACK).rules}
    assert "task closer" in names
    assert not names & {"mark closed", "Priority Lookup"}
