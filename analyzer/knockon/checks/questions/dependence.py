"""How an order dependence is shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from knockon.checks.questions import intent, wording
from knockon.checks.questions.inquiry import Evidence, Inquiry
from knockon.checks.questions.overwrites import is_contestable
from knockon.checks.questions.replays import differing_fields, rows_of, stored_values
from knockon.ir.findings import Finding, Place, Severity
from knockon.ir.outcomes import DELETED, Outcome
from knockon.ir.rules import Rule
from knockon.ir.schema import SYSTEM_COLUMNS
from knockon.solver.execution.actions import Root

CODE = "order-dependence"


def dependence_finding(
    inquiry: Inquiry, pair: tuple[Rule, Rule], root: Root, evidence: Evidence[tuple[Outcome, Outcome]]
) -> Finding:
    """The outcomes in the evidence are those with the pair's first rule first, and with its second first."""
    schema, table = (
        inquiry.schema,
        max((rule.trigger.table for rule in pair), key=lambda name: len(inquiry.schema.chain(name))),
    )
    field, places, cause = _link(inquiry, pair, evidence.seen or ())
    details = [f"{wording.why_open(pair[0])}."]
    if evidence.seen:
        details += _results(inquiry, pair, evidence.seen, rows_of(evidence.witness))
    verb = "depends" if evidence.seen else "may depend"
    message = f"The result of {wording.naming(root)} {verb} on the order of {wording.quoted(pair)}{cause}."
    if field and not schema.overlap(field[0], table):
        table = field[0]
    fix = f"{wording.how_to_order(pair[0])}, with the one that writes before the one that reads."
    refs = tuple(rule.ref for rule in pair)
    finding = Finding(
        CODE, Severity.ERROR, message, table, field[1] if field else "", refs, tuple(places), tuple(details), fix
    )
    # Unknown code hides more here than whether the rules run: the difference itself may be its invention.
    finding = replace(evidence, is_guesswork=False).graded(finding)
    is_elsewhere = evidence.seen and len(set(map(_fate_of_own_record, evidence.seen))) == 1
    coincidence = intent.needs_two_changes(pair, evidence.witness) if is_elsewhere else ""
    closed = intent.differs_once_closed(evidence.seen) if evidence.seen else ""
    return intent.excused(finding, intent.needs_a_named_record(pair), coincidence, closed)


def _fate_of_own_record(outcome: Outcome) -> tuple[bool, frozenset[tuple[str, str]]]:
    own = (change for change in outcome.changes if change.sys_id == outcome.action.record)
    return outcome.aborted, frozenset(
        (change.field, change.new) for change in own if change.field not in SYSTEM_COLUMNS
    )


def _link(
    inquiry: Inquiry, pair: tuple[Rule, Rule], outcomes: Sequence[Outcome]
) -> tuple[tuple[str, str] | None, list[Place], str]:
    """A field that one side writes and the other reads, the two places, and a clause that says so."""
    graph, footprints = inquiry.graph, inquiry.footprints
    written = {(write.rule, write.field) for outcome in outcomes for write in outcome.writes}
    fired = {firing.rule for outcome in outcomes for firing in outcome.fired}
    sides = [
        {
            rule: len(routes[0])
            for rule, routes in footprints.routes.starting_at(start).items()
            if rule is start or rule.ref in fired
        }
        for start in pair
    ]
    links = [
        ((footprints.only_inserts(writer, write), writing[writer] + reading[reader]), write, writer, reader)
        for writing, reading in (sides, sides[::-1])
        for writer in writing
        for write in graph.accesses(writer).writes
        if not outcomes or (writer.ref, write.key[1]) in written
        for reader in reading
        if reader is not writer and write.key in graph.accesses(reader).reads and footprints.meet(writer, reader)
    ]
    if not links:
        return None, [Place(rule.span, wording.timing(rule), rule.ref) for rule in pair], ""
    _, write, writer, reader = min(links, key=lambda link: link[0])
    name = write.key[1]
    places = [
        Place(write.statement.span, f"{wording.timing(writer)}: writes {name}", writer.ref),
        Place(graph.accesses(reader).reads[write.key], f"{wording.timing(reader)}: reads {name}", reader.ref),
    ]
    places += (Place(rule.span, wording.timing(rule), rule.ref) for rule in pair if rule not in (writer, reader))
    how = (
        "one writes {} and the other reads it"
        if {writer, reader} == set(pair)
        else "along with what they set off, one writes {} and the other reads it"
    )
    return write.key, places, f": {how.format(name)}"


def _results(
    inquiry: Inquiry, pair: tuple[Rule, Rule], outcomes: tuple[Outcome, Outcome], old_rows: set[str]
) -> list[str]:
    leads = [f"With {wording.quoted([rule])} first" for rule in pair]
    if outcomes[0].aborted != outcomes[1].aborted:
        ends = ["the save is refused" if outcome.aborted else "the save goes through" for outcome in outcomes]
        return [f"{lead}, {end}." for lead, end in zip(leads, ends, strict=True)]
    keys = [key for key in differing_fields(*outcomes, old_rows) if is_contestable(inquiry.footprints, key)][:2]
    stored = [stored_values(outcome, old_rows) for outcome in outcomes]

    def end(index: int, key: tuple[str, str]) -> str:
        own, other = (stored[side].get(key, Counter()) for side in (index, 1 - index))
        if key[1] == DELETED:
            return f"{own.total()} rows of {key[0]} are deleted"
        values = sorted(value for _, value in (own - other).elements())
        if not values:
            return (
                f"{key[0]}.{key[1]} stays as it was before the save"
                if not own
                else f"{key[0]}.{key[1]} is set on fewer rows"
            )
        return f"{key[0]}.{key[1]} ends as {wording.shown(inquiry.schema.column(*key), values[0])}"

    return [f"{lead}, {' and '.join(end(index, key) for key in keys)}." for index, lead in enumerate(leads)]
