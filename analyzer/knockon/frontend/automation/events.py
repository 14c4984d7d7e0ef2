"""Script actions, which run when an event is processed (P110), and notifications, which are effects."""

from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import RecordIndex, order_of, ticked
from knockon.ir.rules import Phase, Rule, RuleKind, Trigger
from knockon.readers.record import Record
from knockon.servicenow.order import LATE_ORDER

NOTIFICATION_TABLES = ("sysevent_email_action", "sys_notification")


def script_actions(index: RecordIndex) -> Iterator[Rule]:
    for record in index.active("sysevent_script_action"):
        event = record.get("event_name").strip()
        table = next((each.get("table") for each in index.where("sysevent_register", "event_name", event)), "")
        trigger = Trigger(table, Phase.EVENT, order=order_of(record), event=event)
        rule = index.source(record, RuleKind.SCRIPT_ACTION).rule(trigger, [])
        yield replace(rule, condition=record.script("condition_script"), script=record.script("script"))


def notifications(index: RecordIndex) -> Iterator[Rule]:
    for record in (record for table in NOTIFICATION_TABLES for record in index.active(table)):
        if trigger := _trigger(record):
            source, script = index.source(record, RuleKind.NOTIFICATION), record.script("advanced_condition")
            condition = None
            if script and not js.is_stock(script):
                condition = js.evaluate_script(script, "$send") + js.at(source.span, "return $send;")
            yield source.rule(
                trigger,
                js.at(source.span, js.effect("notification", js.quote(source.name), js.quote(_content(record)))),
                filter=record.get("condition"),
                filter_span=record.span("condition"),
                condition=condition,
            )


def _content(record: Record) -> str:
    """Who gets it and what it says. The body is too long to show, so its checksum tells one wording from another."""
    recipients = [record.get(f"recipient_{kind}") for kind in ("users", "groups", "fields")]
    recipients += (f"parm{number}" for number in (1, 2) if record.flag(f"event_parm_{number}"))
    body = "".join(map(record.get, ("message", "message_html", "message_text", "template")))
    parts = {
        "to": ",".join(filter(None, recipients)),
        "subject": record.get("subject"),
        "wording": body and f"{crc32(' '.join(body.split()).encode(errors='replace')):08x}",
    }
    return ", ".join(f"{name} {value}" for name, value in parts.items() if value)


def _trigger(record: Record) -> Trigger | None:
    table, event = record.get("collection") or record.get("table"), record.get("event_name").strip()
    operations = ticked(record, "action_insert", "action_update")
    sent_by = record.get("generation_type") or record.get("triggered_by") or ("engine" if operations else "event")
    if sent_by == "event" and event:
        return Trigger(table, Phase.EVENT, order=LATE_ORDER, event=event)
    if sent_by in ("engine", "record_change") and table and operations:
        # After the engines, and before the late rules (P1).
        return Trigger(table, Phase.AFTER_LATE, operations, LATE_ORDER - 1)
    return None
