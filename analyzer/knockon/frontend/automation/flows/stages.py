"""The stages of a flow, which it writes to its record's stage field as it reaches them."""

import re

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.records import Flow
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.ir.source import Span

STAGES = "sys_hub_flow_stage"


def _stage_field(index: RecordIndex, table: str) -> str:
    chain = index.schema.chain(table)
    entries = (each for owner in chain for each in index.where("sys_dictionary", "name", owner))
    declared = (each.get("element") for each in entries if each.get("internal_type") == "workflow")
    return next(declared, "stage" if {"sc_req_item", "sc_request"} & {*chain} else "")


def stage_changes(index: RecordIndex, flow: Flow, table: str, record: str) -> dict[str, Lines]:
    """What runs as each step begins, by the step's number."""
    stages = next(filter(None, (index.where(STAGES, "flow", owner) for owner in flow.owners)), ())
    field = _stage_field(index, table) if stages and table else ""
    changes: dict[str, Lines] = {}
    for stage in stages if field else ():
        span = Span(stage.path, stage.line, f"stage {stage.get('label') or stage.get('value')}")
        lines = at(span, js.assign(record, field, quote(stage.get("value"))), f"{record}.update();")
        if stage.get("type") not in ("", "standard"):
            lines = at(span, js.gap(f"has a stage of type {stage.get('type')!r}, which is not modelled") + ";")
        # A stage counts the steps from 0.
        for position in re.findall(r"\d{1,9}", stage.get("component_indexes")):
            changes.setdefault(str(int(position) + 1), []).extend(lines)
    return changes
