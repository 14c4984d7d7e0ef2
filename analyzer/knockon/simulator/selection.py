"""The rows that a record's query selects, in order."""

from collections.abc import Iterator, Sequence
from functools import partial

from knockon.ir.outcomes import UNKNOWN
from knockon.ir.queries import Operator, Ordering, Query, Term
from knockon.ir.schema import FieldType
from knockon.servicenow.queries import NO_ROWS_PROPERTY, lacks_path, listed
from knockon.servicenow.values import stored
from knockon.simulator.matching import Matcher, sort_key
from knockon.simulator.records import OpenRecord
from knockon.simulator.step import Step
from knockon.simulator.store import Stored

# An index on one of these leaves the fewest rows to test.
_SELECTIVE_TYPES = (FieldType.ID, FieldType.REFERENCE)


def select(step: Step, matcher: Matcher, record: OpenRecord) -> list[Stored]:
    """Every matching row, whatever the record's limit."""
    table = record.opened
    invalid = (lacks_path(step.schema, table, term.path) for query in record.conjuncts for term in query.terms())
    if any(invalid) and step.system_property(NO_ROWS_PROPERTY) == "true":
        return []
    queries = [_prepared(step, matcher, table, query) for query in record.conjuncts]
    rows = [
        found
        for found in _candidates(step, table, queries)
        if all(matcher.query_holds(query, found.table, found.row) for query in queries)
    ]
    for join in record.joins:
        joined = {step.cell(other.row, join.other_field) for other in select(step, matcher, join.other)} - {""}
        rows = [found for found in rows if step.cell(found.row, join.field) in joined]
    for ordering in reversed([*record.order, *(each for query in queries for each in query.order)]):
        rows.sort(key=partial(_rank, step, ordering), reverse=ordering.descending)
    return rows


def _rank(step: Step, ordering: Ordering, found: Stored) -> tuple[object, ...]:
    column, value = step.read(found.table, found.row, ordering.path)
    return sort_key(column.type, value.lower())


def _prepared(step: Step, matcher: Matcher, table: str, query: Query[str]) -> Query[str]:
    """With its scripts run, and without its terms on fields that do not exist (P77)."""

    def kept(clause: Sequence[Term[str]]) -> tuple[Term[str], ...]:
        return tuple(matcher.value_of(term) for term in clause if not lacks_path(step.schema, table, term.path))

    return Query(tuple(tuple(filter(None, map(kept, clauses))) for clauses in query.alternatives), query.order)


def _candidates(step: Step, table: str, queries: Sequence[Query[str]]) -> list[Stored]:
    """The rows worth testing: those that the most selective index gives, or else all."""
    lookups = sorted(_lookups(step, table, queries), key=lambda lookup: lookup[0])
    field, values = lookups[0][1:] if lookups else ("", [])
    if field == "sys_id" and len(values) == 1:
        found = step.store.get(table, values[0])
        if values[0] and not found:
            step.require(table)
        return [found] if found else []
    step.require(table)
    return step.store.select(table, field, values)


def _lookups(step: Step, table: str, queries: Sequence[Query[str]]) -> Iterator[tuple[int, str, list[str]]]:
    """For each term that all rows must meet and an index can answer: its rank, its field and its values."""
    clauses = (clause for query in queries if len(query.alternatives) == 1 for clause in query.alternatives[0])
    for term, *others in clauses:
        if others or len(term.path) != 1 or term.operator not in (Operator.EQUALS, Operator.IN):
            continue
        column = step.schema.column(table, term.path[0])
        if column.type is FieldType.BOOLEAN or column.name == "sys_class_name" or UNKNOWN in term.value:
            continue
        values = listed(term.value) if term.operator is Operator.IN else [term.value]
        rank = 0 if column.name == "sys_id" else 1 if column.type in _SELECTIVE_TYPES else 3 if column.choices else 2
        yield rank, column.name, [stored(column.type, value) for value in values]
