"""Tells the sys_ids of real records from those that a witness makes up."""

import re
from collections.abc import Iterator

from knockon.ir.actions import ADMIN_ID
from knockon.ir.program import Program

SYS_ID = re.compile("[0-9a-f]{32}")


def named_ids(program: Program) -> set[str]:
    """The sys_ids that the export names, which stand for records of the instance."""

    def texts() -> Iterator[str]:
        for rule in (*program.rules, *program.scripts):
            yield from (script.text for script in (rule.script, rule.condition) if script)
            yield from (term.value for term in (*rule.filter.terms(), *rule.template))
        yield from (include.script.text for include in program.includes)
        yield from program.properties.values()
        yield from (value for rows in program.data.values() for row in rows for value in row.values())
        for table in program.schema.tables.values():
            yield from (column.default for column in (*table.columns.values(), *table.overrides.values()))

    return {ADMIN_ID, *program.names, *SYS_ID.findall("\n".join(texts()))}
