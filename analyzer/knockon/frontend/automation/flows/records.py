"""Flows as trees of steps, read from either generation of Flow Designer's records."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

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

# These sys_ids are the same on every instance. They serve where an export carries no labels.
_KINDS = {
    "Update Record": "f9d01dd2c31332002841b63b12d3aea1 baf174c8c3c232002841b63b12d3aee4",
    "Create Record": "2de05916c31332002841b63b12d3aee1 02f0b88cc3c632002841b63b12d3aeff",
    "Look Up Record": "9d09f99587003300663ca1bb36cb0ba3 bf0256c10b30030085c083eb37673ac0",
    "Look Up Records": "43400a1587003300663ca1bb36cb0b4b ca07ee090b30030085c083eb37673afc",
    "Ask For Approval": "f8f2e9920b10030085c083eb37673abd bae0a1120b10030085c083eb37673a92",
    "Wait For Condition": "89ce8a4187120010663ca1bb36cb0be3",
    "Create Task": "2b3a6335531003003bf1d9109ec58759",
    "Create Catalog Task": "af51fd0e73141300612c273ffff6a785",
    "Send Email": "c1806bf4a70323008299b39f087901cb",
    "If": "af4e1945c3e232002841b63b12d3ae3e",
    "Else": "1f781bf3c32232002841b63b12d3aee6",
    "End": "d176605ea76103004f27b0d2187901c7",
    "For Each": "098e1dc5c3e232002841b63b12d3ae33",
    "Do the following until": "eaeb040687210300e6c2c88fc0e3ec89",
    "Wait for a duration of time": "fdb2541473031300b61e66476bf6a70e",
    "Set Flow Variables": "4f787d1e0f9b0010ecf0cc52ff767ea0",
}
# Later sys_ids win: a step can keep a stale value under the variable of an older definition.
_V1_INPUTS = {
    "table": "1dda12e0c31322002841b63b12d3aea8 cf1e1980c32222002841b63b12d3aea0 cfca92e0c31322002841b63b12d3ae00 "
    "1fd27c8cc3c632002841b63b12d3aeb9 b5d01916c31332002841b63b12d3aec9 0352fc8cc3c632002841b63b12d3ae12 "
    "61e05916c31332002841b63b12d3aee4 79305e810b30030085c083eb37673a85 b70256c10b30030085c083eb37673ac3 "
    "3807ee090b30030085c083eb37673a08 8a07ee090b30030085c083eb37673aff d2d2a9920b10030085c083eb37673aa0 "
    "bcf2e9920b10030085c083eb37673acc 8f400a1587003300663ca1bb36cb0b4b",
    "condition": "bb9adea0c31322002841b63b12d3ae67 707dd180c32222002841b63b12d3aecb 66aadea0c31322002841b63b12d3aebf "
    "9a5f5105c32632002841b63b12d3ae46 8f400a1587003300663ca1bb36cb0b50",
    "max_results": "4f400a1587003300663ca1bb36cb0b61",
    "ah_subject": "5d806bf4a70323008299b39f087901ec",
    "values": "e7d270ccc3c632002841b63b12d3ae8b 02d01916c31332002841b63b12d3aeee 7751fd0e73141300612c273ffff6a7ac",
    "trigger_strategy": "c19523d8c31932002841b63b12d3aea1 2b9def50c31132002841b63b12d3ae5b",
    "approval_field": "1ed2a9920b10030085c083eb37673ab7 01f2e9920b10030085c083eb37673ad8",
}
# The spellings of one input: in v2 and Fluent, and as the label of a v1 variable.
_SYNONYMS = {
    "table": "table_name task_table",
    "condition": "conditions",
    "values": "fields field_values ah_fields",
    "trigger_strategy": "run_trigger",
    "order_by": "sort_column",
    "wait": "ah_wait",
    "short_description": "ah_short_description",
    "requested_item": "ah_requested_item",
}


def _inverted(table: Mapping[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in table.items() for word in words.split()}


_KIND_OF, _V1_INPUT_OF, _SYNONYM_OF = map(_inverted, (_KINDS, _V1_INPUTS, _SYNONYMS))
_V1_RANK = {variable: rank for rank, variable in enumerate(_V1_INPUT_OF)}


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
        spellings = (name, *_SYNONYMS.get(name, "").split())
        return next(filter(None, (self.inputs.get(each, "").strip() for each in spellings)), "")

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
    return Flow(record, _trigger(index, record, trigger) if trigger else None, tree("", 0))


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
    column = STEP_TABLES.get(record.table, "trigger_type")
    label = _KIND_OF.get(record.get(column)) or label_of(record, column) or record.get(column)
    kind = SUBFLOW if column == SUBFLOW else re.sub(r"[^a-z]", "", label.lower())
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
    for value in sorted(stored, key=lambda each: _V1_RANK.get(each.get("variable"), -1)):
        label = label_of(value, "variable").lower().replace(" ", "_")
        inputs[_V1_INPUT_OF.get(value.get("variable")) or label or value.get("variable")] = value.get("value")
    # An input that holds a data pill is kept apart, by name.
    for mapping in index.where("sys_element_mapping", "id", step.sys_id):
        if value_with_pills := mapping.get("value"):
            name = mapping.get("field")
            inputs[_SYNONYM_OF[name] if _SYNONYM_OF.get(name) in inputs else name] = value_with_pills
    scripted: dict[str, Any] = {}
    for script in index.where("sys_hub_input_scripts", "instance", step.sys_id):
        scripted |= json.loads(script.get("script") or "{}")
    return inputs, scripted


def _v2_inputs(encoded: str) -> tuple[dict[str, str], dict[str, Any]]:
    document = _decoded(encoded.strip())
    if isinstance(document, dict):
        if not isinstance(document.get("inputs"), list):
            return {name: json_text(value) for name, value in document.items()}, {}
        document = [entry for part in ("inputs", "variables", "outputsToAssign") for entry in document.get(part) or ()]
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
