"""Signs that what a finding describes is meant, or needs a record that should not exist. Each gives a caveat."""

from collections.abc import Iterable, Mapping, Sequence

from knockon.analysis.code.values import Definitions
from knockon.checks.cascade import wording
from knockon.checks.cascade.overwrites import Writer
from knockon.checks.cascade.rival_writes import resumes
from knockon.ir.actions import Row, Witness
from knockon.ir.expressions import About, Aggregate, Fact, Form, Read, Var
from knockon.ir.queries import Operator
from knockon.ir.rules import RUNNABLE_KINDS, Operation, Rule, RuleKind
from knockon.ir.schema import Column, Origin, Schema
from knockon.ir.statements import Assign, Filter, Loop, NextRow, flatten
from knockon.search.caveats import Caveat, Reason
from knockon.search.inquiry import Inquiry
from knockon.solver.plans import watched_by


def by_design(inquiry: Inquiry, first: Writer | None, second: Writer) -> Reason | None:
    """For a write that always comes after another, or after the action's."""
    name, writer = second.write.key[1], wording.quoted([second.rule])
    if _is_total(second) and not (first and _is_total(first)):
        return Caveat.ROLL_UP, f"{writer} works {name} out from other rows, as a roll-up should"
    if first and _hands_down(first) and _hands_down(second):
        return Caveat.COPIED_FIELD, f"both copy {name} from another record, so they differ only where those records do"
    is_by_engine = first and first.rule.kind is not RuleKind.BUSINESS_RULE and first.rule not in second.route
    if first and is_by_engine and inquiry.footprints.only_inserts(first.rule, first.write):
        return Caveat.OPENING_VALUE, f"the first value is what a new row starts with, and {writer} moves it on"
    rules = [rule for each in (first, second) if each for rule in each.route]
    if waiting := [wording.quoted([rule]) for rule in rules if resumes(rule)]:
        return (
            Caveat.WAITING_PROCESS,
            f"it takes a run of {waiting[0]} that waits on such a record, and none may ever do so",
        )
    return through_an_sla(rules)


def may_be_one_record(inquiry: Inquiry, writes: Sequence[Writer]) -> Reason | None:
    """The model stores what a script assigns, where the platform may look a name up."""
    values = [Definitions(each.rule.code.body).origin(each.write.statement.value) for each in writes]
    forms = [value.form for value in values if isinstance(value, Read)]
    if len(forms) > 1 and forms.count(Form.DISPLAY) == 1 and inquiry.schema.column(*writes[0].write.key).reference:
        naming = wording.quoted([writes[forms.index(Form.DISPLAY)].rule])
        return Caveat.DISPLAY_NAME, f"{naming} gives the reference a display name, which may well be of the same record"
    return None


def through_an_sla(rules: Iterable[Rule]) -> Reason | None:
    for sla in (wording.quoted([rule]) for rule in rules if rule.kind is RuleKind.SLA):
        return Caveat.THROUGH_SLA, f"it follows the SLA {sla}, which is worked out afresh on every save"
    return None


def needs_own_ancestor(inquiry: Inquiry, witness: Witness | None) -> Reason | None:
    assert witness
    action, listed = witness.actions[0], witness.state.tables.items()
    before = {row.get("sys_id", ""): {"sys_class_name": table, **row} for table, rows in listed for row in rows}
    entered = {name: value or "" for name, value in (action.fields or {}).items()}
    after = before | {action.record: {"sys_class_name": action.table, **before.get(action.record, {}), **entered}}
    name = _looping_field(inquiry, before) or _looping_field(inquiry, after)
    return (Caveat.OWN_ANCESTOR, f"it takes a record whose {name} leads back to itself") if name else None


def _looping_field(inquiry: Inquiry, rows: Mapping[str, Row]) -> str:
    for start, row in rows.items():
        for name in sorted(name for name in row.keys() - {"sys_id"} if row[name] in rows):
            # Two records may well name each other as twins or partners, but not as parents.
            above, is_hierarchy = row[name], _has_many(inquiry, inquiry.schema.column(row["sys_class_name"], name))
            for _ in range(len(rows) if is_hierarchy else 1):
                if start and above == start:
                    return name
                above = rows.get(above, {}).get(name, "")
    return ""


def _has_many(inquiry: Inquiry, column: Column) -> bool:
    """Whether many rows can point at one through a reference: it is the platform's own, or a rule lists them."""
    automation = (rule for rule in inquiry.program.rules if rule.kind not in RUNNABLE_KINDS)
    rules = (rule for rule in automation if column.key in inquiry.graph.accesses(rule).stored_reads)
    queries = (part.query for rule in rules for part in flatten(rule.code.body) if isinstance(part, Filter))
    return column.origin is Origin.BASE or any(term.path == (column.name,) for each in queries for term in each.terms())


def needs_a_named_record(rules: Sequence[Rule]) -> Reason | None:
    """The solver gives such a record whatever values suit it, where the real one has its own."""
    named = [r for r in rules if any(t.path == ("sys_id",) and t.operator is Operator.EQUALS for t in r.filter.terms())]
    if named and any(rule not in named and (rule.condition or rule.filter.alternatives) for rule in rules):
        clause = f"{wording.quoted(named[:1])} is for one record, which would have to meet the other's conditions too"
        return Caveat.NAMED_RECORD, clause
    return None


def needs_two_changes(pair: Sequence[Rule], witness: Witness) -> Reason | None:
    """For two rules that each wait for a change of their own."""
    action = witness.actions[0]
    one, other = (sorted(watched_by(rule).intersection(action.fields or ())) for rule in pair)
    if action.operation is Operation.UPDATE and one and other and set(one).isdisjoint(other):
        return (
            Caveat.TWO_CHANGES,
            f"it takes one save that changes both {one[0]} and {other[0]}, and only other records differ",
        )
    return None


def guessed_parents(schema: Schema, rules: Sequence[Rule]) -> tuple[str, ...]:
    """Rules of two tables meet in one save only if one table extends the other."""
    tables = {rule.trigger.table for rule in rules}
    return tuple(
        f"{name} is taken to extend {schema.table(name).parent}, which the export does not say."
        for table in sorted(tables)
        for name in schema.chain(table)
        if schema.table(name).parent_guessed and tables.intersection(schema.chain(name)[1:])
    )


def _hands_down(writer: Writer) -> bool:
    value, statement = writer.write.statement.value, writer.write.statement
    return (
        isinstance(value, Read)
        and value.path[-1] == statement.field
        and (value.record != statement.record or len(value.path) > 1)
    )


def _is_total(writer: Writer) -> bool:
    """Whether the value comes from an aggregate, a row count, or a variable that grows in a loop over rows."""
    body = writer.rule.code.body
    made_from = set(Definitions(body).ingredients(writer.write.statement.value))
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
