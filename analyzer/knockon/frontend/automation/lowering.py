"""Every kind of automation other than business rules, lowered to ordinary rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from knockon.ir.program import Inventory
from knockon.ir.rules import Phase, Rule, RuleKind, Trigger
from knockon.ir.schema import Schema, Table
from knockon.ir.settings import Settings
from knockon.ir.source import Gap
from knockon.readers.record import Record

TABLES = frozenset({"sysevent_script_action", "sysevent_register"})
BOOKKEEPING_TABLES = frozenset({"wf_context", "wf_executing", "sys_flow_context"})


@dataclass(frozen=True, slots=True)
class Automation:
    rules: tuple[Rule, ...] = ()
    inventory: Mapping[str, Inventory] = field(default_factory=dict)
    gaps: tuple[Gap, ...] = ()
    tables: tuple[Table, ...] = ()
    data: Mapping[str, Sequence[Mapping[str, str]]] = field(default_factory=dict)


def lower_automation(records: Iterable[Record], schema: Schema, settings: Settings) -> Automation:
    records = list(records)
    tables = {each.get("event_name"): each.get("table") for each in records if each.table == "sysevent_register"}
    return Automation(
        tuple(
            Rule(
                each.sys_id,
                each.get("name"),
                Trigger(tables.get(each.get("event_name"), ""), Phase.EVENT, event=each.get("event_name")),
                each.span(),
                RuleKind.SCRIPT_ACTION,
                condition=each.script("condition_script"),
                script=each.script("script"),
            )
            for each in records
            if each.table == "sysevent_script_action" and each.flag("active", True)
        )
    )
