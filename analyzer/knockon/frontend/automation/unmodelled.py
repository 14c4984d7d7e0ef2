"""Automation that a save sets off and that is not modelled. Each such record is a gap."""

from collections.abc import Iterator

from knockon.frontend.automation.index import RecordIndex, name_of
from knockon.ir.source import Gap, GapKind, Span

# What each table holds, and the field that names the table whose saves set it off.
KINDS = {
    "metric_definition": ("metric", "table"),
    "sysrule_escalate": ("legacy service level agreement", "table"),
    "sysrule_escalate_am": ("inactivity monitor", "table"),
    "sf_state_flow": ("state flow", "table"),
    "sc_cat_item_delivery_plan": ("execution plan", "parent_table"),
    "sys_pd_process_definition": ("playbook", "parent_table"),
    "fn_normalize_config": ("field normalization", "table"),
    "fn_transform_config": ("field transformation", "table"),
    "asmt_condition": ("survey trigger", "table"),
}


def unmodelled_gaps(index: RecordIndex) -> Iterator[Gap]:
    for table, (kind, column) in KINDS.items():
        for record in index.active(table):
            name, saves = name_of(record), f"saves of {record.get(column)}" if record.get(column) else "some saves"
            reason = f"the {kind} {name!r} runs on {saves}, and is not modelled"
            yield Gap(GapKind.UNSUPPORTED, reason, Span(record.path, record.line, name))
