"""Flows as trees of steps, read from either generation of Flow Designer's records."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from knockon.frontend.automation.flows.stock_names import (
    INPUT_OF,
    INPUT_RANK,
    INPUT_SPELLED,
    KIND_SPELLED,
    LABEL_OF,
    LABEL_OF_KIND,
    SPELLINGS,
)
from knockon.frontend.automation.index import RecordIndex, label_of
from knockon.ir.source import Script, Span
from knockon.readers.json_input import json_text
from knockon.readers.record import Record
from knockon.runtime.limits import FLOW_VALUE_SIZE, STEP_NESTING
from knockon.servicenow.values import is_sys_id

SUBFLOW = "subflow"

TRIGGER_TABLES = ("sys_hub_trigger_instance_v2", "sys_hub_trigger_instance")
# Each table of steps, with the field that says what a step does.
STEP_TABLES = {
    "sys_hub_action_instance_v2": "action_type",
    "sys_hub_action_instance": "action_type",
    "sys_hub_flow_logic_instance_v2": "logic_definition",
    "sys_hub_flow_logic": "logic_definition",
    "sys_hub_sub_flow_instance_v2": SUBFLOW,
    "sys_hub_sub_flow_instance": SUBFLOW,
}

ACTION_STEPS = "sys_hub_step_instance"
# What a flow, a custom action, one of its steps or a decision table declares by name and type.
DECLARATION_TABLES = (
    "sys_hub_flow_variable",
    "sys_hub_flow_input",
    "sys_hub_flow_output",
    "sys_hub_action_input",
    "sys_hub_action_output",
    "sys_hub_step_ext_input",
    "sys_hub_step_ext_output",
    "sys_decision_input",
)
_KIND_COLUMNS = {**STEP_TABLES, ACTION_STEPS: "step_type"}
_INPUT_LISTS = ("inputs", "variables", "outputsToAssign", "decisionTableInputs")


def _spellings(name: str) -> tuple[str, ...]:
    return name, *SPELLINGS.get(name, "").split()


@dataclass(frozen=True, slots=True)
class FlowStep:
    record: Record
    label: str
    # The label's letters in lower case, which is also how Fluent's name for it reads.
    kind: str
    inputs: Mapping[str, str]
    # Inputs, and fields of a list of values, that a script computes.
    scripts: Mapping[str, Script] = field(default_factory=dict)
    # Why it cannot be read, as a clause that follows its label.
    fault: str = ""
    children: tuple["FlowStep", ...] = ()

    def get(self, name: str) -> str:
        """An input, under any of its spellings."""
        return next(filter(None, (self.inputs.get(each, "").strip() for each in _spellings(name))), "")

    def script(self, name: str) -> Script | None:
        return next((self.scripts[each] for each in _spellings(name) if each in self.scripts), None)

    def has(self, name: str) -> bool:
        """Whether the export names an input, even if as empty."""
        return any(each in self.inputs or each in self.scripts for each in _spellings(name))

    @property
    def settings(self) -> dict[str, str]:
        """The named inputs that are filled in, each under one spelling."""
        filled = ((name, text) for name, text in self.inputs.items() if text.strip() and not is_sys_id(name))
        return {INPUT_SPELLED.get(name, name): text for name, text in filled}

    def flag(self, name: str, default: bool = False) -> bool:
        return self.get(name).lower() in ("true", "1") if self.get(name) else default

    @property
    def has_unnamed_input(self) -> bool:
        """Whether an input is filled in that the export gives only as the sys_id of its variable."""
        return any(is_sys_id(name) and text.strip() for name, text in self.inputs.items())

    @property
    def span(self) -> Span:
        detail = " ".join((self.get("values") or self.get("condition")).removesuffix("^EQ").split())
        detail = re.sub(r"\{\{[0-9a-f-]{32,36}\.", "{{", detail)
        number = self.record.get("order")
        title = " ".join(filter(None, (number and f"step {number}", self.label, self.get("table"))))
        return Span(self.record.path, self.record.line, f"{title}: {detail}" if detail else title)


@dataclass(frozen=True, slots=True)
class Flow:
    record: Record
    trigger: FlowStep | None
    steps: tuple[FlowStep, ...]
    # The sys_ids that its parts can name it by: its own and its snapshots', the copy that runs first.
    owners: tuple[str, ...]

    @property
    def is_active(self) -> bool:
        return self.record.flag("active", True)


def read_flows(index: RecordIndex) -> dict[str, Flow]:
    return {record.sys_id: _flow(index, record) for record in index.all("sys_hub_flow")}


def _flow(index: RecordIndex, record: Record) -> Flow:
    # Steps are repeated for each snapshot, so one owner is chosen. A flow edited since it was published runs as it was.
    snapshots = [record.get("master_snapshot"), record.get("latest_snapshot")]
    edited = record.get("status") == "draft" and record.flag("active")
    owners = [*snapshots, record.sys_id] if edited else [record.sys_id, *snapshots]

    def owned(tables: Iterable[str]) -> list[Record]:
        found = ([each for table in tables for each in index.where(table, "flow", owner)] for owner in owners)
        return next(filter(None, found), [])

    # A flow that was upgraded can keep its v1 steps beside the v2 ones.
    steps = {step.get("ui_id") or step.sys_id: step for step in reversed(owned(STEP_TABLES))}
    nested: dict[str, list[Record]] = {}
    for step in sorted(steps.values(), key=_position):
        nested.setdefault(step.get("parent_ui_id") if step.get("parent_ui_id") in steps else "", []).append(step)

    def tree(parent: str, depth: int) -> tuple[FlowStep, ...]:
        return tuple(
            _step(index, step, tree(step.get("ui_id") or step.sys_id, depth + 1) if depth < STEP_NESTING.most else None)
            for step in nested.get(parent, ())
        )

    trigger = next(iter(owned(TRIGGER_TABLES)), None)
    running = [step.get("flow") for step in steps.values()][:1]
    copies = tuple(dict.fromkeys(filter(None, (*running, *owners))))
    return Flow(
        record, _trigger(index, record, trigger) if trigger else _lost_trigger(index, record), tree("", 0), copies
    )


def _lost_trigger(index: RecordIndex, flow: Record) -> FlowStep | None:
    """An export can lack a flow's parts, and still say in the compiled trigger which saves start it."""
    compiled = index.get("sys_flow_record_trigger", flow.get("remote_trigger_id"))
    if compiled is None:
        return None
    kinds = [kind for kind, column in (("create", "on_insert"), ("update", "on_update")) if compiled.flag(column)]
    fault = "has a trigger of which the export holds only a part, and may lack steps too"
    return FlowStep(
        compiled,
        "trigger on",
        f"record_{'_or_'.join(kinds)}",
        {"trigger_strategy": "every", **compiled.fields},
        fault=fault,
    )


def read_custom_action(index: RecordIndex, call: Record) -> Flow | None:
    """The action that a step names by its definition, by a snapshot, or in Fluent by its name."""
    named, definitions = call.get("action_type"), "sys_hub_action_type_definition"
    snapshot = index.get("sys_hub_action_type_snapshot", named)
    keys = [(column, named) for column in ("sys_id", "master_snapshot", "latest_snapshot", "name")]
    keys += [("sys_id", call.get("action_type_parent")), ("sys_id", snapshot.get("parent_action") if snapshot else "")]
    record = next((each for column, value in keys for each in index.where(definitions, column, value)), snapshot)
    if record is None:
        return None
    # A flow runs an action as it was last published.
    owners = (record.get("master_snapshot"), record.get("latest_snapshot"), record.sys_id, named)
    for position, owner in enumerate(owners):
        if steps := index.where(ACTION_STEPS, "action", owner):
            read = tuple(_step(index, step, ()) for step in sorted(steps, key=_position))
            return Flow(record, None, read, tuple(filter(None, owners[position:])))
    return None


def _position(step: Record) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"\d{1,9}", step.get("order"))], step.sys_id


def _trigger(index: RecordIndex, flow: Record, record: Record) -> FlowStep:
    step = _step(index, record, ())
    compiled = index.get("sys_flow_record_trigger", flow.get("remote_trigger_id") or record.get("remote_sys_id"))
    inputs = {**(compiled.fields if compiled else {}), **{name: text for name, text in step.inputs.items() if text}}
    kind = record.get("trigger_type")
    return FlowStep(record, "trigger on", kind, inputs, fault=step.fault)


def _step(index: RecordIndex, record: Record, children: tuple[FlowStep, ...] | None) -> FlowStep:
    """With no `children`, the step is nested too deeply to read."""
    column = _KIND_COLUMNS.get(record.table, "trigger_type")
    label = LABEL_OF.get(record.get(column)) or label_of(record, column) or record.get(column)
    kind = SUBFLOW if column == SUBFLOW else re.sub(r"[^a-z]", "", label.lower())
    kind = KIND_SPELLED.get(kind, kind)
    # Fluent has a name of its own for each kind.
    label = LABEL_OF_KIND.get(kind, label) if label[:1].islower() else label
    encoded = record.get("values") or record.get("subflow_inputs") or record.get("trigger_inputs")
    try:
        inputs, scripted = _v2_inputs(encoded) if record.table.endswith("_v2") else _v1_inputs(index, record)
        scripts = {
            name: Script(str(entry["script"]), record.path, record.line, keeps_lines=False)
            for name, entry in scripted.items()
            if entry.get("scriptActive")
        }
    except (OverflowError, ValueError, TypeError, KeyError, AttributeError, RecursionError, zlib.error) as error:
        limit = f": {error}" if isinstance(error, OverflowError) else ""
        return FlowStep(
            record, label, kind, {}, fault=f"has inputs which cannot be read{limit}", children=children or ()
        )
    fault = f"cannot be read: {STEP_NESTING.refusal}" if children is None else ""
    return FlowStep(record, label, kind, inputs, scripts, fault, children or ())


def _v1_inputs(index: RecordIndex, step: Record) -> tuple[dict[str, str], dict[str, Any]]:
    inputs: dict[str, str] = {}
    stored = index.where("sys_variable_value", "document_key", step.sys_id)
    for value in sorted(stored, key=lambda each: INPUT_RANK.get(each.get("variable"), -1)):
        variable, label = value.get("variable"), label_of(value, "variable").lower().replace(" ", "_")
        declared = (
            each.get("element") for table in DECLARATION_TABLES for each in index.where(table, "sys_id", variable)
        )
        inputs[INPUT_OF.get(variable) or next(declared, "") or label or variable] = value.get("value")
    # An input that holds a data pill is kept apart, by name.
    for mapping in index.where("sys_element_mapping", "id", step.sys_id):
        if value_with_pills := mapping.get("value"):
            name = mapping.get("field")
            inputs[INPUT_SPELLED[name] if INPUT_SPELLED.get(name) in inputs else name] = value_with_pills
    scripted: dict[str, Any] = {}
    for script in index.where("sys_hub_input_scripts", "instance", step.sys_id):
        scripted |= json.loads(script.get("script") or "{}")
    return inputs, scripted


def _v2_inputs(encoded: str) -> tuple[dict[str, str], dict[str, Any]]:
    document = _decoded(encoded.strip())
    if isinstance(document, dict):
        if not isinstance(document.get("inputs"), list):
            return {name: json_text(value) for name, value in document.items()}, {}
        document = [entry for part in _INPUT_LISTS for entry in document.get(part) or ()]
    scripted = {name: script for entry in document for name, script in (entry.get("script") or {}).items()}
    return {entry["name"]: json_text(entry.get("value")) for entry in document}, scripted


def _decoded(encoded: str) -> Any:
    """JSON, either as it is or gzipped and in base64."""
    if not encoded or encoded.startswith(("{", "[")):
        return json.loads(encoded or "[]")
    inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    content = inflater.decompress(base64.b64decode(encoded), FLOW_VALUE_SIZE.most)
    if not inflater.eof:
        raise (
            OverflowError(FLOW_VALUE_SIZE.refusal) if len(content) == FLOW_VALUE_SIZE.most else ValueError("cut short")
        )
    return json.loads(content)
