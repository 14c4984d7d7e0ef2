import base64
import gzip
import json
from dataclasses import replace

import pytest

from knockon.ir.actions import Session
from knockon.ir.rules import Phase
from knockon.runtime.limits import FLOW_VALUE_SIZE
from tests.support.automation import (
    ANN,
    BOB,
    CURRENT,
    DUE,
    LINES,
    ORDER,
    ORDERS,
    PAUSE,
    TEAM,
    TOUCH,
    World,
    flow,
    step,
    update,
    with_lines,
    with_order,
)
from tests.support.build import program, record, rule, sys_id


def tally(**trigger):
    return flow("Tally", step("Create Record", table_name="u_line", values="u_name=run"), **trigger)


def test_pills_and_chosen_references_become_values():
    values = f'u_note=for {{{{Updated_1.current.u_owner.name}}}}!^u_owner={{"display":"Bob","value":"{BOB}"}}'
    world = with_order(flow("Note", update(values)), u_owner=ANN).do(TOUCH)
    assert (world.column("u_order.u_note"), world.column("u_order.u_owner")) == (["for Ann!"], [BOB])
    assert world.gaps == []


@pytest.mark.parametrize(("where", "phase"), [("any", Phase.ASYNC), ("foreground", Phase.AFTER_ENGINE)])
def test_p113_runs_in_the_background_unless_told_otherwise(where, phase):
    world = with_order(flow("Note", update("u_note=x"), run_flow_in=where))
    assert world.program.rules[0].trigger.phase is phase
    assert world.do(TOUCH).column("u_order.u_note") == ["x"]


@pytest.mark.parametrize(("strategy", "runs"), [("once", 1), ("", 1), ("every", 2), ("always", 2)])
def test_p112_run_modes(strategy, runs):
    world = World(LINES, tally(trigger_strategy=strategy), u_order=[{"sys_id": ORDER, "u_name": "A"}], u_line=[])
    assert len(world.do(TOUCH).do("update u_order A set u_total=1").column("u_line.u_name")) == runs


def test_p112_only_if_not_running_waits_for_the_run_to_end():
    world = with_order(flow("Slow", PAUSE, trigger_strategy="always")).do(TOUCH)
    assert world.do("update u_order A set u_total=1").fired == []
    assert world.do(DUE).do("update u_order A set u_total=2").fired == ["Slow"]


@pytest.mark.parametrize(
    ("trigger", "fires"),
    [
        ({"run_when_setting": "interactive"}, False),
        ({"run_when_setting": "non_interactive"}, True),
        ({"run_when_user_setting": "one_of", "run_when_user_list": f"{BOB},{ANN}"}, True),
        ({"run_when_user_setting": "not_one_of", "run_when_user_list": f'["{ANN}"]'}, False),
    ],
)
def test_p113_sessions(trigger, fires):
    world = World(flow("Log", step("Log"), when="record_create", **trigger), session=Session(ANN, ("admin",), False))
    assert bool(world.do("insert u_order set u_name=A").fired) is fires


def test_p114_does_not_retrigger_itself():
    world = with_order(flow("Grow", update("u_note={{Updated_1.current.u_note}}x"))).do(TOUCH)
    assert world.column("u_order.u_note") == ["x"]


@pytest.mark.parametrize(("total", "note"), [(200, "big"), (20, "medium"), (2, "small")])
def test_if_else_if_else(total, note):
    steps = (
        step("If", update("u_note=big"), condition="{{Updated_1.current.u_total}}>100"),
        step("Else If", update("u_note=medium"), condition="{{Updated_1.current.u_total}}>10^{{Updated_1.current}}!="),
        step("Else", update("u_note=small")),
    )
    world = with_order(flow("Size", *steps)).do(f"update u_order A set u_total={total}")
    assert (world.column("u_order.u_note"), world.gaps) == ([note], [])


def test_for_each_record_looked_up():
    steps = (
        step("Look Up Records", id="found", table="u_line", conditions=f"u_order={CURRENT}"),
        step("For Each", update("u_done=true", "{{each.item}}", "u_line"), id="each", items="{{found.Records}}"),
        step("If", update("u_total={{found.Count}}"), condition="{{found.Count}}>1"),
    )
    world = with_lines(flow("Finish", *steps)).do(TOUCH)
    assert (world.column("u_line.u_done"), world.column("u_order.u_total")) == (["1", "", "1"], ["2"])


def test_for_each_item_of_a_list_with_a_look_up_and_an_exit():
    body = (
        step("If", step("Exit Loop"), condition="{{each.item}}=b"),
        step("Look Up Record", id="line", table="u_line", conditions="u_name={{each.item}}"),
        step("Delete Record", record="{{line.Record}}"),
    )
    world = with_lines(flow("Prune", step("For Each", *body, id="each", items="{{Updated_1.current.u_note}}")))
    assert world.do('update u_order A set u_note="c,a,b,c"').column("u_line.u_name") == ["b"]


def test_update_multiple_records():
    every = step("Update Multiple Records", table_name="u_line", conditions="u_name!=a", field_values="u_done=true")
    assert with_lines(flow("All", every)).do(TOUCH).column("u_line.u_done") == ["", "1", "1"]


@pytest.mark.parametrize(("tolerant", "note"), [("0", ""), ("1", "none")])
def test_a_failed_look_up_ends_the_run_unless_told_not_to(tolerant, note):
    steps = (
        step("Look Up Record", id="line", table="u_line", conditions="u_name=z", __snc_dont_fail_on_error=tolerant),
        step("If", update("u_note=none"), condition="{{line.status}}=1"),
    )
    assert with_lines(flow("Find", *steps)).do(TOUCH).column("u_order.u_note") == [note]


def test_a_pill_in_a_query_is_never_query_syntax():
    steps = (
        step("Look Up Records", id="found", table="u_line", conditions="u_name={{Updated_1.current.u_note}}"),
        update("u_total={{found.Count}}"),
    )
    world = with_lines(flow("Count", *steps)).do('update u_order A set u_note="z^NQu_name=a"')
    assert world.column("u_order.u_total") == ["0"]


def test_a_refused_update_ends_the_run():
    guard = rule("Guard", "u_order", filter="u_note=bad", abort=True)
    world = with_order(guard, flow("Try", update("u_note=bad"), step("Send Email", ah_subject="Done"))).do(TOUCH)
    assert (world.column("u_order.u_note"), world.notifications) == ([""], [])


@pytest.mark.parametrize(
    ("rules", "vote", "approval", "note"),
    [
        ("ApprovesRejectsAnyU[{{Updated_1.current.u_owner}}]", "approved", "approved", "yes"),
        (f"ApprovesRejectsAnyG[{{{{static.{TEAM}}}}}]", "rejected", "rejected", "no"),
        (f"ApprovesAnyU[{ANN}]", "rejected", "cancelled", "no"),
        (f"ApprovesAllU[{ANN},{BOB}]OrRejectsAnyU[{ANN},{BOB}]", "approved", "requested", ""),
    ],
)
def test_ask_for_approval(rules, vote, approval, note):
    steps = (
        step("Ask For Approval", id="ask", record=CURRENT, approval_field="approval", approval_conditions=rules),
        step("If", update("u_note=yes"), condition="{{ask.approval_state}}=approved"),
        step("Else", update("u_note=no")),
    )
    world = with_order(flow("Ask", *steps, condition="u_statusVALCHANGES"), u_owner=ANN).do(TOUCH)
    assert world.column("u_order.approval") == ["requested"]
    world.do(f"update sysapproval_approver where approver={ANN} set state={vote}")
    assert (world.column("u_order.approval"), world.column("u_order.u_note"), world.gaps) == ([approval], [note], [])


def test_a_run_resumes_inside_its_branch_with_its_records_and_variables():
    branch = (
        step("Create Record", id="made", table_name="u_line", values="u_name=d"),
        step("Set Flow Variables", before="{{Updated_1.current.u_status}}"),
        PAUSE,
        update("u_name={{flow_variable.before}}", "{{made.record}}", "u_line"),
    )
    steps = step("If", *branch, condition="{{Updated_1.current.u_status}}=new"), step("Else", update("u_note=else"))
    world = with_lines(flow("Later", *steps, update("u_total=1"), trigger_strategy="once"))
    assert world.do(TOUCH).do("update u_order A set u_status=old").column("u_order.u_total") == [""]
    assert world.do(DUE).column("u_line.u_name") == ["a", "b", "c", "new"]
    assert (world.column("u_order.u_note"), world.column("u_order.u_total")) == ([""], ["1"])


def test_do_until_goes_round_again_after_a_wait():
    body = PAUSE, update("u_note={{Updated_1.current.u_note}}x")
    loop = step("Do the following until", *body, condition="{{Updated_1.current.u_note}}=xx")
    world = with_order(flow("Retry", loop, update("u_total=1"), trigger_strategy="once")).do(TOUCH)
    assert [world.do(DUE).column("u_order.u_total") for _ in range(2)] == [[""], ["1"]]


def test_every_waiting_run_resumes_when_the_condition_holds():
    steps = (
        step("Wait For Condition", record=CURRENT, table_name="u_order", conditions="u_rush=true"),
        step("Send Email", ah_subject="Rush"),
    )
    world = with_order(flow("Watch", *steps, condition="u_totalVALCHANGES"))
    world.do("update u_order A set u_total=1").do("update u_order A set u_total=2")
    assert world.do("update u_order A set u_rush=true").notifications == ["Rush", "Rush"]


def test_a_subflow_takes_inputs_gives_outputs_and_its_end_is_its_own():
    sub = flow(
        "Sub",
        PAUSE,
        update("u_note={{subflow.text}}", "{{subflow.order}}"),
        step("Assign Subflow Outputs", size="7"),
        step("End"),
        when=None,
    )
    call = step("subflow", id="call", flow="Sub", order=CURRENT, text="hello {{Updated_1.current.u_name}}")
    world = with_order(sub, flow("Main", call, update("u_total={{call.size}}"), trigger_strategy="once"))
    world.do(TOUCH).do(DUE)
    assert (world.column("u_order.u_note"), world.column("u_order.u_total")) == (["hello A"], ["7"])
    assert {each.name for each in world.program.rules} == {"Main"}


def test_a_catalog_item_starts_its_flow():
    item = record("sc_cat_item", "Laptop", name="Laptop", flow_designer_flow=sys_id("Deliver"))
    task = step(
        "Create Catalog Task", ah_requested_item="{{Service Catalog_1.request_item}}", ah_short_description="Go"
    )
    closing = update("state=3", "{{Service Catalog_1.request_item}}", "sc_req_item")
    world = World(item, flow("Deliver", task, closing, when="service_catalog"), task=[])
    world.do("insert sc_req_item set short_description=Other").do(f"insert sc_req_item set cat_item={item.sys_id}")
    world.do("update sc_task where short_description=Go set state=3")
    assert world.column("sc_req_item.state") == ["1", "3"]


def v1_flow(owner):
    trigger = record("sys_hub_trigger_instance", f"{owner} trigger", flow=sys_id(owner), trigger_type="record_update")
    kind = "f9d01dd2c31332002841b63b12d3aea1"
    action = record("sys_hub_action_instance", f"{owner} step", flow=sys_id(owner), action_type=kind, ui_id="u")

    def value(of, variable, text):
        return record("sys_variable_value", owner + variable, document_key=of.sys_id, variable=variable, value=text)

    script = {
        "u_total": {"scriptActive": True, "script": "// fd_data.x.y\nreturn fd_data.trigger.current.u_total + 1;"}
    }
    return [
        trigger,
        action,
        value(trigger, "1dda12e0c31322002841b63b12d3aea8", "u_order"),
        value(action, "02d01916c31332002841b63b12d3aeee", "u_note=new^u_total=fd-scripted"),
        value(action, "e7d270ccc3c632002841b63b12d3ae8b", "u_note=stale"),
        record("sys_element_mapping", f"{owner} pill", id=action.sys_id, field="record", value=CURRENT),
        record("sys_hub_input_scripts", f"{owner} script", instance=action.sys_id, script=json.dumps(script)),
    ]


@pytest.mark.parametrize("owners", [["Old"], ["snapshot"], ["Old", "snapshot"]])
def test_a_v1_flow_runs_once_whichever_copies_of_its_steps_are_exported(owners):
    head = record("sys_hub_flow", "Old", name="Old", active=True, master_snapshot=sys_id("snapshot"))
    world = with_order(head, *map(v1_flow, owners), u_total="4").do(TOUCH)
    assert (world.column("u_order.u_note"), world.column("u_order.u_total"), world.gaps) == (["new"], ["5"], [])
    assert world.program.inventory["flows"].steps == 1


def test_an_inactive_flow_is_counted_and_gives_no_rule():
    built = program(ORDERS, flow("Off", update("u_note=x"), active=False))
    assert (built.rules, built.inventory["flows"].loaded, built.inventory["flows"].active) == ((), 1, 0)


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (step("Post to Chat"), "'Post to Chat' that is not modelled"),
        (step("Else", step("Log")), "follows no If"),
        (step("Exit Loop"), "is not modelled"),
        (step("subflow", flow="Odd"), "calls itself"),
        (step("subflow", flow="Missing"), "not in the export"),
        (update("u_status={{nothing.here}}"), "data pill 'here'"),
        (step("Create Record", table_name='x"); y("'), "names no table"),
    ],
)
def test_an_unmodelled_step_is_a_located_gap_and_the_rest_runs(odd, reason):
    world = with_order(flow("Odd", odd, update("u_note=on"))).do(TOUCH)
    (gap,) = world.program.rules[0].gaps
    assert reason in gap.reason
    assert gap.span.path == "Odd 1.xml"
    assert world.column("u_order.u_note") == ["on"]


@pytest.mark.parametrize(
    "content", [b"[" + b" " * FLOW_VALUE_SIZE.most + b"]", b"[1]", b"\xff", b"[" * 5000], ids=range(4)
)
def test_values_that_are_too_large_or_malformed_are_a_gap(content):
    *head, last = flow("Odd", update("u_note=x"))
    values = base64.b64encode(gzip.compress(content, 1)).decode()
    (only,) = program(ORDERS, head, replace(last, fields={**last.fields, "values": values})).rules
    assert "cannot be read" in only.gaps[0].reason
    assert (FLOW_VALUE_SIZE.refusal in only.gaps[0].reason) is (len(content) > FLOW_VALUE_SIZE.most)


def test_steps_nested_too_deeply_are_a_gap_that_names_the_limit():
    nested = step("Log")
    for _ in range(41):
        nested = step("If", nested)
    (only,) = program(ORDERS, flow("Deep", nested)).rules
    assert "over the limit of 40 levels" in only.gaps[0].reason


@pytest.mark.parametrize(("when", "gaps"), [("daily", 0), ("service_catalog", 1), ("something_new", 1)])
def test_a_trigger_that_a_save_might_set_off_is_never_dropped_silently(when, gaps):
    (only,) = program(ORDERS, flow("Other", step("Log"), when=when)).rules
    assert (only.trigger.phase, len(only.gaps)) == (Phase.NEVER, gaps)


@pytest.mark.parametrize(("depth", "steps", "limit"), [(9, 0, "8 calls"), (1, 501, "500 steps")])
def test_a_subflow_past_a_limit_is_a_gap_that_names_it(depth, steps, limit):
    subflows = [flow(f"Sub {n}", step("Log"), step("subflow", flow=f"Sub {n + 1}"), when=None) for n in range(depth)]
    main = flow("Main", *[step("Log")] * steps, step("subflow", flow="Sub 0"))
    (gap,) = program(ORDERS, main, *subflows).by_id[sys_id("Main")].gaps
    assert f"over the limit of {limit}" in gap.reason


def v1_look_up(more):
    """Counts two of the lines into the order's total. `more` gives further inputs by their variable."""
    kind = "43400a1587003300663ca1bb36cb0b4b"
    look_up = record("sys_hub_action_instance", "find", flow=sys_id("Count"), action_type=kind, ui_id="find", order=0)
    inputs = {"8f400a1587003300663ca1bb36cb0b4b": "u_line", "8f400a1587003300663ca1bb36cb0b50": "u_nameINa,b"} | more
    values = [
        record("sys_variable_value", variable, document_key=look_up.sys_id, variable=variable, value=text)
        for variable, text in inputs.items()
    ]
    return with_lines(flow("Count", update("u_total={{find.Count}}"), trigger_strategy="once"), look_up, values)


@pytest.mark.parametrize(("more", "count"), [({}, "2"), ({"4f400a1587003300663ca1bb36cb0b61": "1"}, "1")])
def test_v1_look_up_records_needs_no_labels(more, count):
    world = v1_look_up(more).do(TOUCH)
    assert (world.column("u_order.u_total"), world.gaps) == ([count], [])


def test_an_input_that_has_no_name_is_a_gap():
    gaps = v1_look_up({sys_id("unknown variable"): "u_name"}).do(TOUCH).gaps
    assert gaps == ["has a step 'Look Up Records' with an input that the export does not name"]


def test_an_approval_holds_its_reason():
    inputs = {"approval_conditions": f"ApprovesAnyU[{ANN}]", "approval_reason": "For {{Created_1.current.u_name}}"}
    ask = step("Ask For Approval", record="{{Created_1.current}}", table="u_order", **inputs)
    world = World(flow("Ask", ask, when="record_create")).do("insert u_order set u_name=A")
    assert (world.column("sysapproval_approver.approval_reason"), world.gaps) == (["For A"], [])
