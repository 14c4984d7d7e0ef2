"""Saves and rows that only just fail to qualify. They notice an edit that makes a rule or a query take in more."""

from collections.abc import Iterator, Sequence
from itertools import chain

from knockon.ir.actions import Row, Witness
from knockon.ir.outcomes import UNKNOWN
from knockon.ir.queries import Operator, Term
from knockon.ir.rules import Operation, Rule
from knockon.ir.schema import SYSTEM_COLUMNS, Column, FieldType, Origin, is_unknown_target
from knockon.search.inquiry import Inquiry
from knockon.servicenow.values import sys_id_from
from knockon.simulator import comparisons
from knockon.simulator.matching import term_text
from knockon.solver.execution.actions import Root
from knockon.workbench.generation.probing import Probe
from knockon.workbench.generation.variations import around, values_near, with_entered, with_row
from knockon.workbench.steps import Clause

_MOST_QUERIES = 4


def as_an_edit(inquiry: Inquiry, witness: Witness) -> Witness:
    """A case should not rest on an update that changes nothing, so that gets a change which no rule looks at."""
    action = witness.actions[0]
    if action.operation is not Operation.UPDATE:
        return witness
    rows = (row for rows in witness.state.tables.values() for row in rows if row["sys_id"] == action.record)
    held: Row = next(rows, {})
    if any(held.get(name, "") != value for name, value in (action.fields or {}).items()):
        return witness
    used = inquiry.footprints.of(inquiry.reached(Root(action, True)))
    for name, column in inquiry.schema.columns(action.table).items():
        is_plain = column.type is FieldType.TEXT and not (column.choices or column.unique or "number" in name)
        if is_plain and column.origin is not Origin.INFERRED and column.key not in used.reads | used.writes:
            return with_entered(witness, {name: "edited"})
    return witness


def missing_saves(inquiry: Inquiry, rule: Rule, witness: Witness) -> Iterator[tuple[str, Witness]]:
    """For each clause of the filter, and for the condition, a save that fails that alone. `witness` fires the rule."""
    schema, table = inquiry.schema, rule.trigger.table

    def first(terms: Sequence[Term[str]], clause: Clause | None) -> Witness | None:
        for varied in chain.from_iterable(around(witness, schema, table, term) for term in terms if term.path):
            probe = Probe(inquiry.simulator, varied := as_an_edit(inquiry, varied), rule)
            if probe.outcome.runaway or any(each.rule == rule.ref for each in probe.outcome.fired):
                continue
            if any(([clause] if clause else []) in (unmet or [[]]) for unmet in probe.misses):
                return varied
        return None

    for clause in dict.fromkeys(chain.from_iterable(rule.filter.alternatives)):
        if found := first(clause, clause):
            yield f"does not fire without {' or '.join(map(term_text, clause))}", found
    read = [name for _, name in sorted(inquiry.graph.accesses(rule).current_reads)] if rule.condition else []
    named = [Term((name,), Operator.EQUALS, "") for name in read if rule.condition and name in rule.condition.text]
    if found := first(named, None):
        yield "does not fire when its condition is false", found


def rows_for_queries(
    inquiry: Inquiry, rule: Rule, witness: Witness
) -> Iterator[tuple[str, Sequence[Row], Sequence[Row]]]:
    """For each query of the rule: its table, a row that it finds, and for each clause a row that fails that alone."""
    state = witness.state
    known = {row["sys_id"]: row for rows in state.tables.values() for row in rows}
    for number, (table, clauses) in enumerate([*Probe(inquiry.simulator, witness, rule).queries][:_MOST_QUERIES]):
        is_exported = table in inquiry.program.data and table not in state.tables
        if not table or is_exported or is_unknown_target(table) or UNKNOWN in table:
            continue
        terms = [clause[0] for clause in clauses if len(clause[0].path) == 1 and UNKNOWN not in clause[0].value]
        sides = [(term.path[0], *_sides(inquiry.schema.column(table, term.path[0]), term)) for term in terms]
        meeting = {name: value for name, value, _ in sides if value}
        found = known.get(meeting.get("sys_id", ""))
        ids = (sys_id_from(f"{rule.sys_id} {number} {index}") for index in range(len(sides) + 1))
        match = [] if found or not sides else [{"sys_id": next(ids), **meeting}]
        others = [
            {key: value for key, value in {**meeting, name: failing, "sys_id": next(ids)}.items() if value}
            for name, _, failing in sides
            if failing is not None and (name == "sys_id" or not (name in SYSTEM_COLUMNS or "sys_id" in meeting))
        ]
        yield table, match, others


def _sides(column: Column, term: Term[str]) -> tuple[str | None, str | None]:
    """A value that meets the term, and one that does not."""
    values = values_near(column, term)
    # A reference that is empty needs no row to point at.
    values.sort(key=lambda value: not (column.reference and value == ""))
    verdicts = {each: comparisons.verdict(term.operator, column.type, each, term.value, True) for each in values}
    meets, fails = (next((each for each in values if verdicts[each] is wanted), None) for wanted in (True, False))
    return meets, fails


def with_rows(inquiry: Inquiry, witness: Witness, table: str, rows: Sequence[Row]) -> Witness:
    for row in rows:
        witness = with_row(witness, inquiry.schema, table, row)
    return witness
