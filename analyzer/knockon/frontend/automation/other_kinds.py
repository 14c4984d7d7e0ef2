"""Metrics, and the automation that a save sets off but that is not modelled, which is a gap on that save."""

from collections.abc import Iterator
from dataclasses import replace

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import ON_WRITE, RecordIndex, by_order, order_of
from knockon.frontend.automation.javascript import at, quote
from knockon.frontend.automation.runs import CURRENT_ID
from knockon.ir.rules import Phase, Rule, RuleKind, Trigger

METRIC_INSTANCES = "metric_instance"
# Above any order that the platform's 32-bit field can hold.
_AFTER_EVERY_RULE = 2**31
# What each table holds, and the field that names the table whose saves set it off.
UNMODELLED = {
    "sysrule_escalate": ("a legacy service level agreement", "table"),
    "sysrule_escalate_am": ("an inactivity monitor", "table"),
    "sf_state_flow": ("a state flow", "table"),
    "sc_cat_item_delivery_plan": ("an execution plan", "parent_table"),
    "sys_pd_process_definition": ("a playbook", "parent_table"),
    "fn_normalize_config": ("a field normalization", "table"),
    "fn_transform_config": ("a field transformation", "table"),
    "asmt_condition": ("a survey trigger", "table"),
}


def unmodelled(index: RecordIndex) -> Iterator[Rule]:
    for holder, (kind, column) in UNMODELLED.items():
        for record in index.active(holder):
            table = record.get(column)
            yield index.source(record, RuleKind.OTHER).rule(
                Trigger(table, Phase.AFTER_ENGINE if table else Phase.NEVER, ON_WRITE),
                [],
                filter=record.get("condition"),
                filter_span=record.span("condition"),
                unknowns=[f"is {kind}, which is not modelled"],
            )


def metrics(index: RecordIndex) -> Iterator[Rule]:
    """A duration metric ends the instance for a field's old value, and starts one for the new.

    The platform works it out later, but from the record as its own save left it. So it races with no job, and is
    lowered as the end of that save. Each metric has rows of its own, so any one order among them will do.
    """
    for order, record in enumerate(by_order(index.active("metric_definition")), _AFTER_EVERY_RULE):
        source, table, field = index.source(record, RuleKind.OTHER), record.get("table"), record.get("field")
        own = {"definition": quote(record.sys_id), "id": CURRENT_ID, "calculation_complete": "false"}
        value = js.element("$stored", field) + ".getDisplayValue()"
        script = at(
            source.span,
            js.open_record("$stored", table),
            f'if (!$stored.get("sys_id", {CURRENT_ID})) return;',
            *js.query("$last", METRIC_INSTANCES, **own),
            f"if ($last.next()) {{ $last.calculation_complete = true; $last.end = {js.NOW}; $last.update(); }}",
            *js.insert(
                "$next", METRIC_INSTANCES, **own, table=quote(table), field=quote(field), value=value, start=js.NOW
            ),
        )
        is_scripted = record.get("type") == "calculation" or not js.is_stock(record.script("script"))
        rule = source.rule(
            Trigger(table, Phase.AFTER_LATE, ON_WRITE, order),
            [] if record.get("type") == "calculation" else script,
            filter=f"{field}VALCHANGES",
            unknowns=["is a metric with a script, which is not modelled"] if is_scripted else [],
        )
        yield replace(rule, as_declared=(("Order", str(order_of(record))),))
