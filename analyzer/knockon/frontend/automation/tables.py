"""The tables that generated code reads and writes."""

import re
from collections.abc import Iterator, Mapping, Sequence

from knockon.frontend.automation.approvals import APPROVALS, GROUP_APPROVALS, STEP_COLUMN
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.metrics import METRIC_INSTANCES
from knockon.frontend.automation.runs import FLOW_RUNS, REPEATED, RUN_COLUMNS, WORKFLOW_RUNS
from knockon.frontend.automation.slas import TASK_SLAS
from knockon.ir.rules import Rule
from knockon.ir.schema import Column, FieldType, Origin, Table

_APPROVAL_COLUMNS = {STEP_COLUMN: FieldType.TEXT}
_METRIC_COLUMNS = {
    "definition": FieldType.ID,
    "id": FieldType.ID,
    "calculation_complete": FieldType.BOOLEAN,
    "start": FieldType.DATE_TIME,
    "end": FieldType.DATE_TIME,
}


def written_tables(rules: Sequence[Rule]) -> list[Table]:
    """Those of the engines' own tables that these rules use."""
    code = "\n".join(rule.script.text for rule in rules if rule.script and rule.script.origins)
    opened = set(re.findall(r'\$\w+ = new GlideRecord\("(\w+)"\)', code))
    if any(rule.condition and REPEATED in rule.condition.text for rule in rules):
        opened.add(FLOW_RUNS)
    saved = dict.fromkeys(sorted(re.findall(r"\$row\.(saved_\w+)", code)), FieldType.TEXT)
    columns = {
        **dict.fromkeys((WORKFLOW_RUNS, FLOW_RUNS), RUN_COLUMNS | saved),
        **dict.fromkeys((APPROVALS, GROUP_APPROVALS), _APPROVAL_COLUMNS),
        TASK_SLAS: {},
        METRIC_INSTANCES: _METRIC_COLUMNS,
    }
    return [_table(name, own) for name, own in columns.items() if name in opened]


def matcher_tables(index: RecordIndex) -> Iterator[Table]:
    names = sorted({lookup.get("matcher_table") for lookup in index.active("dl_definition")})
    return (Table(name, "dl_matcher") for name in names if name not in index.schema.tables)


def _table(name: str, columns: Mapping[str, FieldType]) -> Table:
    declared = {column: Column(name, column, kind, origin=Origin.BASE) for column, kind in columns.items()}
    return Table(name, columns=declared, display_field="name" if "name" in columns else "")
