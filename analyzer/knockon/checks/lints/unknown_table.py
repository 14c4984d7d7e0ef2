"""A rule or a reference field names a table that its application does not define.

Why it matters: a query of a missing table throws or finds nothing, and a rule on one never runs. An export leaves out
the platform's tables, so a name is reported only when it has the prefix of a scoped application whose tables the export
defines. A reference field was given a table that existed, perhaps in a sister application, so that is a note unless
the name is close to one that is defined.

Example:

    table x_shop_order, scope x_shop: ref string
    table x_shop_line, scope x_shop: order -> x_shop_order
    rule "Clear lines": after delete on x_shop_order, scope x_shop
        script:
            var line = new GlideRecord('x_shop_lines');
            line.addQuery('order', current.sys_id);
            line.deleteMultiple();

Fix: Correct the name, or export the table too.

    table x_shop_lines, scope x_shop: order -> x_shop_order
"""

from collections.abc import Iterator, Mapping, Sequence

from knockon.analysis.code.columns import declared_columns, tables_by_application
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.findings import Severity
from knockon.ir.program import Program
from knockon.ir.source import Span
from knockon.readers.suggestions import did_you_mean


def inspect(survey: Survey) -> Iterator[Hit]:
    opened = ((opening.table, opening.span) for opening, _, _ in survey.visits(st.Open))
    for table, span in ((survey.table, survey.rule.span), *opened):
        if not survey.schema.table(table).complete:
            yield from _missing(survey.context.applications, table, span)


def inspect_references(program: Program) -> Iterator[Hit]:
    applications = tables_by_application(program.schema)
    for column in declared_columns(program.schema):
        if not program.schema.table(column.reference).complete:
            yield from _missing(applications, column.reference, column.span, is_reference=True)


def _missing(
    applications: Mapping[str, Sequence[str]], table: str, span: Span, is_reference: bool = False
) -> Iterator[Hit]:
    for scope, defined in applications.items():
        if table.startswith(f"{scope}_"):
            hint = did_you_mean(table, defined, cutoff=0.9, most=1)
            severity = Severity.NOTE if is_reference and not hint else None
            yield Hit(span, f"The application {scope} defines no table {table}.{hint}", table, severity=severity)


CHECK = Check("unknown-table", Severity.WARNING, __doc__, inspect, inspect_references, covers_generated=True)
