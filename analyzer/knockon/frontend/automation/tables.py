"""The tables that generated code reads and writes."""

import re
from collections.abc import Iterator, Mapping, Sequence

from knockon.frontend.automation.approvals import APPROVALS, STEP_COLUMN
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.runs import FLOW_RUNS, RUN_COLUMNS, WORKFLOW_RUNS
from knockon.frontend.automation.slas import TASK_SLAS
from knockon.ir.rules import Rule
from knockon.ir.schema import Column, FieldType, Origin, Table

_MATCHERS = "dl_matcher"
_COLUMNS: Mapping[str, Mapping[str, FieldType]] = {
    WORKFLOW_RUNS: RUN_COLUMNS,
    FLOW_RUNS: RUN_COLUMNS,
    APPROVALS: {
        "approver": FieldType.ID,
        "sysapproval": FieldType.ID,
        "document_id": FieldType.ID,
        "source_table": FieldType.TEXT,
        "state": FieldType.TEXT,
        STEP_COLUMN: FieldType.TEXT,
    },
    TASK_SLAS: {
        "task": FieldType.ID,
        "sla": FieldType.ID,
        "stage": FieldType.TEXT,
        "active": FieldType.BOOLEAN,
        "start_time": FieldType.DATE_TIME,
        "end_time": FieldType.DATE_TIME,
    },
}


def written_tables(rules: Sequence[Rule]) -> list[Table]:
    """Those of the engines' own tables that these rules use."""
    scripts = (rule.script.text for rule in rules if rule.script and rule.script.origins)
    opened = {table for text in scripts for table in re.findall(r'\$\w+ = new GlideRecord\("(\w+)"\)', text)}
    return [_table(name, columns) for name, columns in _COLUMNS.items() if name in opened]


def matcher_tables(index: RecordIndex) -> Iterator[Table]:
    names = sorted({lookup.get("matcher_table") for lookup in index.active("dl_definition")})
    if names:
        yield _table(_MATCHERS, {"active": FieldType.BOOLEAN, "order": FieldType.INTEGER})
    yield from (Table(name, _MATCHERS) for name in names if name not in index.schema.tables)


def _table(name: str, columns: Mapping[str, FieldType]) -> Table:
    declared = {column: Column(name, column, kind, origin=Origin.BASE) for column, kind in columns.items()}
    return Table(name, columns=declared, display_field="name" if "name" in columns else "")
