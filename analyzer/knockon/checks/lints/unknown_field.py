"""A script, filter or Set field values names a field that its table does not have.

Why it matters: nothing fails. The value is not stored, a read gives `undefined`, and a query drops the condition and so
matches more rows. It is reported when the export defines the table and all of its parents. On a stock or
partly known table, it is reported only for a name that is one letter away from a known field. In a script
that no save sets off, it is a note in a branch that an `isValidField()` test keeps this table out of. So is a field
that only sorts rows which the script goes through in full, and `addActiveQuery()` on a table without
`active`, in a query that only reads and has another valid condition.

Example:

    table u_order: u_status string
    rule "Open": before insert on u_order
        script: current.u_stat = 'open';

Fix: Correct the name, or add the field to the table.

    rule "Open": before insert on u_order
        script: current.u_status = 'open';
"""

import re
from collections.abc import Iterator

from knockon.analysis.code.fields import conditions, field_paths, steps
from knockon.analysis.code.records import Mark
from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir import statements as st
from knockon.ir.findings import Severity
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import RuleKind
from knockon.ir.schema import FieldType, Origin
from knockon.ir.source import Span
from knockon.readers.suggestions import did_you_mean

_FIELD_TEST = re.compile(r"""\bif\s*\(\s*[\w.]+\.isValidField\(\s*['"](\w+)['"]\s*\)\s*\)""")


def inspect(survey: Survey) -> Iterator[Hit]:
    # A wildcard ACL is spelled out over every field that the export mentions, which its author never named.
    if survey.rule.kind is RuleKind.ACL:
        return
    schema = survey.schema
    # A method that lacks its parentheses is broken-logic's to report.
    methods = {remark.subject.rpartition(".")[2] for remark in survey.remarks(RemarkKind.UNCALLED_METHOD)}
    for record, path, span in field_paths(survey):
        if len(path) == 1 and schema.column(survey.table_of(record), path[0]).origin is not Origin.INFERRED:
            continue
        for table, column in steps(survey, record, path):
            if schema.lacks(table, column.name) and column.name not in methods:
                declared = [
                    name for name, other in schema.columns(table).items() if other.origin is not Origin.INFERRED
                ]
                hint = did_you_mean(column.name, declared, cutoff=0.75, most=1)
                is_harmless = _is_only_cleared(survey, record, column.name) or _is_ruled_out(survey, table, span)
                severity = Severity.NOTE if is_harmless else None
                is_idle = _only_sorts_a_loop(survey, record, path)
                excuse = "it only sorts rows that the script goes through in full" if is_idle else ""
                if path == ("active",) and _is_spare_active_query(survey, record, span):
                    excuse = "no row of this table is inactive, the query only reads, and another condition narrows it"
                message = f"{table} has no field {column.name}.{hint}"
                yield Hit(span, message, table, column.name, severity=severity, excuse=excuse)
                break
            if column.origin is Origin.INFERRED and column.name not in methods and not _is_stock(survey, span):
                if meant := survey.context.field_meant(table, column.name):
                    message = f"{table} has no known field {column.name}. Did you mean {meant}?"
                    yield Hit(span, message, table, column.name)
                break
            if column.type is not FieldType.REFERENCE:
                break


def _is_stock(survey: Survey, span: Span) -> bool:
    """ServiceNow's own code knows its tables better than any list does."""
    return (survey.include_at(span) or survey.rule).is_stock


def _is_only_cleared(survey: Survey, record: str, field: str) -> bool:
    """A button is often copied from table to table, and tests for fields that only some have, to clear them."""
    writes = [write for write, _, _ in survey.visits(st.Write) if (write.record, write.field) == (record, field)]
    return survey.is_standalone and bool(writes) and all(survey.values.text(write.value) == "" for write in writes)


def _is_spare_active_query(survey: Survey, record: str, span: Span) -> bool:
    if "addActiveQuery(" not in span.excerpt or survey.acting_on(record, st.Save):
        return False
    paths = (each.term.path for each in conditions(survey) if each.record == record)
    return any(path and not survey.schema.lacks(survey.table_of(record), path[0]) for path in paths)


def _only_sorts_a_loop(survey: Survey, record: str, path: tuple[str, ...]) -> bool:
    """An order that is dropped changes which rows a script gets only if it stops early."""
    sorts = {sort.span for sort, _, _ in survey.visits(st.Sort) if sort.ordering.path == path}
    if not sorts or any(named == path and span not in sorts for _, named, span in field_paths(survey)):
        return False
    nexts = [visit for visit in survey.visits(st.NextRow) if visit.statement.record == record]
    return bool(nexts) and all(
        loops and not state.of(record).may(Mark.LIMITED) and _has_one_way_out(loops[-1]) for _, state, loops in nexts
    )


def _has_one_way_out(loop: st.Loop) -> bool:
    inside = list(st.flatten(st.without_risks(loop.body)))
    passing = {st.THROWN, *(each.label for each in inside if isinstance(each, st.Block | st.Loop))}
    return sum(isinstance(each, st.Leave) and each.label not in passing for each in inside) == 1


def _is_ruled_out(survey: Survey, table: str, span: Span) -> bool:
    """A script that chooses its table at run time asks which fields it has, and each branch is for some tables only."""
    for branch, _, _ in survey.visits(st.If) if survey.is_standalone else ():
        if (test := _FIELD_TEST.search(branch.span.excerpt)) and span != branch.span:
            skipped = branch.then if survey.schema.lacks(table, test[1]) else branch.otherwise
            if any(each.span == span for each in st.flatten(skipped)):
                return True
    return False


CHECK = Check("unknown-field", Severity.WARNING, __doc__, inspect, covers_generated=True)
