"""Signs that what a finding describes is meant, or needs a record that should not exist. It is then only a note.

Each function gives the reason as a sentence, or nothing.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from knockon.analysis.code.values import Definitions
from knockon.checks.questions import wording
from knockon.checks.questions.inquiry import Inquiry
from knockon.checks.questions.overwrites import resumes
from knockon.ir.actions import Witness
from knockon.ir.expressions import About, Aggregate, Fact, Form, Read, Var
from knockon.ir.findings import Finding
from knockon.ir.outcomes import Outcome
from knockon.ir.queries import Operator
from knockon.ir.rules import Operation, Rule, RuleKind
from knockon.ir.schema import SYSTEM_COLUMNS
from knockon.ir.statements import Assign, Loop, NextRow, flatten
from knockon.solver.execution.trace import Assignment
from knockon.solver.plans import watched_by

_CLOSING = re.compile(r"stat(e|us)|stage|clos|resol|complet|_end|approv")
_HIERARCHY = re.compile(r"parent|(^|_)top(_|$)")


def excused(finding: Finding, *reasons: str) -> Finding:
    reason = next(filter(None, reasons), "")
    return finding.as_note(reason) if reason else finding


def by_design(inquiry: Inquiry, first: Assignment | None, second: Assignment) -> str:
    """For a write that always comes after another, or after the action's."""
    name = second.key[1]
    if _is_total(second) and not (first and _is_total(first)):
        return f"{wording.quoted([second.run.rule])} works {name} out from other rows, as a roll-up should"
    if first and _hands_down(first) and _hands_down(second):
        return f"both copy {name} from another record, so they differ only where those records do"
    if first and first.run.rule.kind is not RuleKind.BUSINESS_RULE and _is_opening_value(inquiry, first, second):
        return f"the first value is what a new row starts with, and {wording.quoted([second.run.rule])} moves it on"
    rules = [run.rule for write in (first, second) if write for run in write.run.chain()]
    if waiting := [rule for rule in rules if resumes(rule)]:
        return f"it takes a run of {wording.quoted(waiting[:1])} that waits on such a record, and none may ever do so"
    return through_an_sla(rules)


def may_be_one_record(inquiry: Inquiry, writes: Sequence[Assignment]) -> str:
    """The model stores what a script assigns, where the platform may look a name up."""
    values = [Definitions(write.run.rule.code.body).origin(write.statement.value) for write in writes]
    forms = [value.form for value in values if isinstance(value, Read)]
    if len(forms) > 1 and forms.count(Form.DISPLAY) == 1 and inquiry.schema.column(*writes[0].key).reference:
        naming = [writes[forms.index(Form.DISPLAY)].run.rule]
        return f"{wording.quoted(naming)} gives the reference a display name, which may well be of the same record"
    return ""


def differs_once_closed(outcomes: Sequence[Outcome]) -> str:
    one, other = ({(change.sys_id, change.field, change.new) for change in each.changes} for each in outcomes)
    differing = [(row, name) for row, name, _ in one ^ other if name not in SYSTEM_COLUMNS]
    active = [
        {write.sys_id: write.new for write in each.writes if write.saved and write.field == "active"}
        for each in outcomes
    ]
    is_closed = all(each.get(row) == "0" for row, _ in differing for each in active)
    if differing and is_closed and not any(_CLOSING.search(name) for _, name in differing):
        return "it shows only on a record that is closed either way, and not in how it is closed"
    return ""


def through_an_sla(rules: Iterable[Rule]) -> str:
    slas = [rule for rule in rules if rule.kind is RuleKind.SLA]
    return f"it follows the SLA {wording.quoted(slas[:1])}, which is worked out afresh on every save" if slas else ""


def needs_own_ancestor(witness: Witness) -> str:
    before = {row.get("sys_id", ""): row for rows in witness.state.tables.values() for row in rows}
    action = witness.actions[0]
    after = before | {action.record: {**before.get(action.record, {}), **(action.fields or {})}}
    name = _looping_field(before) or _looping_field(after)
    return name and f"it takes a record whose {name} leads back to itself"


def _looping_field(rows: Mapping[str, Mapping[str, str | None]]) -> str:
    for start, row in rows.items():
        for name in sorted(row.keys() - {"sys_id"}):
            # Two records may well name each other as twins or partners, but not as parents.
            above = row[name]
            for _ in range(len(rows) if _HIERARCHY.search(name) else 1):
                if start and above == start:
                    return name
                above = rows.get(above or "", {}).get(name)
    return ""


def needs_a_named_record(rules: Sequence[Rule]) -> str:
    """The solver gives such a record whatever values suit it, where the real one has its own."""

    def names_one(rule: Rule) -> bool:
        return any(term.path == ("sys_id",) and term.operator is Operator.EQUALS for term in rule.filter.terms())

    named = [rule for rule in rules if names_one(rule)]
    if named and any(rule not in named and (rule.condition or rule.filter.alternatives) for rule in rules):
        return f"{wording.quoted(named[:1])} is for one record, which would have to meet the other's conditions too"
    return ""


def needs_two_changes(pair: Sequence[Rule], witness: Witness) -> str:
    """For two rules that each wait for a change of their own."""
    action, (one, other) = witness.actions[0], map(watched_by, pair)
    changed = [sorted(names.intersection(action.fields or ())) for names in (one, other)]
    if action.operation is Operation.UPDATE and all(changed) and set(changed[0]).isdisjoint(changed[1]):
        return f"it takes one save that changes both {changed[0][0]} and {changed[1][0]}, and only other records differ"
    return ""


def _is_opening_value(inquiry: Inquiry, first: Assignment, second: Assignment) -> bool:
    (write,) = (each for each in inquiry.graph.accesses(first.run.rule).writes if each.statement is first.statement)
    return inquiry.footprints.only_inserts(first.run.rule, write) and first.run not in second.run.chain()


def _hands_down(write: Assignment) -> bool:
    value, statement = write.statement.value, write.statement
    return (
        isinstance(value, Read)
        and value.path[-1] == statement.field
        and (value.record != statement.record or len(value.path) > 1)
    )


def _is_total(write: Assignment) -> bool:
    """Whether the value comes from an aggregate, a row count, or a variable that grows in a loop over rows."""
    body = write.run.rule.code.body
    made_from = set(Definitions(body).ingredients(write.statement.value))
    if any(
        isinstance(each, Aggregate) or (isinstance(each, About) and each.fact is Fact.ROW_COUNT) for each in made_from
    ):
        return True
    loops = (part.body for part in flatten(body) if isinstance(part, Loop))
    return any(
        Var(part.variable) in made_from and Var(part.variable) in Definitions(loop).ingredients(part.value)
        for loop in loops
        if any(isinstance(part, NextRow) for part in flatten(loop))
        for part in flatten(loop)
        if isinstance(part, Assign)
    )
