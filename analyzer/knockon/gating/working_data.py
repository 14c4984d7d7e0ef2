"""Which lint findings are about data that the application's own scripts fill, which only the whole export shows."""

import re

from knockon.checks.lints.unfiltered_bulk_write import NO_CONDITION
from knockon.gating.fingerprints import at_fault
from knockon.ir.findings import Finding, Severity
from knockon.ir.program import Program
from knockon.ir.rules import Include, Rule
from knockon.ir.schema import Origin
from knockon.search.caveats import Caveat, Reason


def why_working_data(finding: Finding, program: Program) -> Reason | None:
    # An update set holds only a part of its application.
    if finding.severity is Severity.NOTE or program.origin.has_update_sets:
        return None
    if finding.code == "unfiltered-bulk-write" and _empties_a_work_table(finding, program):
        return Caveat.WORKING_DATA, "the application's scripts fill this table, and no reference ties it to another"
    if finding.code == "unguarded-json-parse" and _holds_only_json(finding, program):
        return Caveat.WORKING_DATA, f"scripts fill {finding.subject}, and only with JSON.stringify()"
    return None


def _empties_a_work_table(finding: Finding, program: Program) -> bool:
    """A queue or a staging table. Where rows belong to a record, a missing condition is more likely forgotten."""
    if not (finding.message.startswith("deleteMultiple") and finding.message.endswith(NO_CONDITION)):
        return False
    schema, table = program.schema, program.schema.table(finding.table)
    owners = [each for each in _holders(program) if each.ref in at_fault(finding)]
    if not owners or any(each.sys_id in program.by_id for each in finding.rules):
        return False
    if not (table.complete and table.scope == owners[0].scope != "global") or len(schema.chain(table.name)) > 1:
        return False
    own = (each for each in schema.columns(table.name).values() if each.origin is not Origin.INFERRED)
    if any(each.reference and not each.name.startswith("sys_") for each in own):
        return False
    if any(column.reference == table.name for each in schema.tables.values() for column in each.columns.values()):
        return False
    opened = re.compile(rf"""([\w$]+)\s*=\s*new\s+GlideRecord\w*\(\s*['"]{re.escape(table.name)}['"]""")
    return any(f"{name}.insert(" in text for text in _scripts(program, table.name) for name in opened.findall(text))


def _holds_only_json(finding: Finding, program: Program) -> bool:
    """Of a row that the rule looks up. In `current`, a user may have typed anything."""
    field = re.escape(finding.subject)
    own = re.compile(rf"""\b(?:current|previous)\.(?:getValue\(\s*['"])?{field}\b""")
    if any(each.script and own.search(each.script.text) for each in _holders(program) if each.ref in finding.rules):
        return False
    written = re.compile(rf"""(?:setValue\(\s*['"]{field}['"]\s*,|\.{field}\s*=(?!=))\s*([\w$.]*)""")
    values = [(value, text) for text in _scripts(program, finding.subject) for value in written.findall(text)]
    return bool(values) and all(_is_stringified(*each) for each in values)


def _is_stringified(value: str, text: str) -> bool:
    sources = re.findall(rf"(?<![\w$.]){re.escape(value)}\s*=(?!=)\s*([\w$.]*)", text) if value else []
    return set(sources or [value]) == {"JSON.stringify"}


def _scripts(program: Program, word: str) -> list[str]:
    return [each.script.text for each in _holders(program) if each.script and word in each.script.text]


def _holders(program: Program) -> list[Include | Rule]:
    return [*program.includes, *program.rules, *program.scripts]
