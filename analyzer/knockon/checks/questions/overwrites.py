"""Finds, in a symbolic cascade, the places where one rule's write can replace another's."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from knockon.analysis.footprints import Footprints
from knockon.analysis.graph.accesses import FieldKey, FieldWrite
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.ir.rules import PROCESS_KINDS, Operation, Rule, RuleKind
from knockon.ir.schema import SYSTEM_COLUMNS
from knockon.servicenow.order import position
from knockon.solver.execution.actions import Performed
from knockon.solver.execution.cascade import Execution
from knockon.solver.execution.replacements import Replacements
from knockon.solver.execution.trace import Assignment, Run
from knockon.solver.logic import text
from knockon.solver.logic.terms import FALSE, Term, and_, const, not_

ROW_OWNERS = (RuleKind.SLA, RuleKind.APPROVAL, RuleKind.OTHER)


@dataclass(frozen=True, slots=True)
class Overwrite:
    # None when it is the action's own value that is replaced.
    first: Assignment | None
    second: Assignment
    # Both are stored, on one row, with different values and no other write between them.
    happens: Term
    # The two rules whose open order decides which write comes first, if the order is open.
    tie: frozenset[Rule] | None
    # The second rule tests for the value that it replaces.
    is_transition: bool

    @property
    def rules(self) -> list[Rule]:
        return [write.run.rule for write in (self.first, self.second) if write]

    @property
    def identity(self) -> tuple[FieldKey, frozenset[Rule]]:
        return self.second.key, frozenset(self.rules)


def origin(rule: Rule) -> str:
    """Rules of one origin do not conflict: the steps of one workflow or flow, or engines with rows of their own."""
    return rule.kind if rule.kind in ROW_OWNERS else rule.process


def resumes(rule: Rule) -> bool:
    """Whether a rule is the rest of a workflow or flow, after a wait."""
    return rule.kind in PROCESS_KINDS and origin(rule) != rule.sys_id


def are_rivals(first: Rule, second: Rule) -> bool:
    """Two suspended workflows or flows are not: nothing says that both can have started on one record."""
    return origin(first) != origin(second) and not (resumes(first) and resumes(second))


def is_contestable(footprints: Footprints, key: FieldKey) -> bool:
    return not (key[0] in BOOKKEEPING_TABLES or key[1] in SYSTEM_COLUMNS or footprints.is_journal(key))


def counted_writes(footprints: Footprints, rule: Rule) -> list[FieldWrite]:
    writes = () if rule.kind is RuleKind.DICTIONARY else footprints.graph.accesses(rule).writes
    return [write for write in writes if not write.accumulates and is_contestable(footprints, write.key)]


def _diverging(first: Run, second: Run) -> tuple[int, list[Run], list[Run]]:
    """How many runs two chains share, and the rest of each."""
    one, other = first.chain(), second.chain()
    shared = next(
        (depth for depth, (a, b) in enumerate(zip(one, other, strict=False)) if a is not b), min(len(one), len(other))
    )
    return shared, one[shared:], other[shared:]


def tie_between(first: Run, second: Run) -> frozenset[Rule] | None:
    _, one, other = _diverging(first, second)
    if not one or not other:
        return None
    if one[0].occasion is other[0].occasion and position(one[0].rule) != position(other[0].rule) and one[0].is_job:
        return None
    jobs = [next((run.rule for run in rest if run.is_job), None) for rest in (one, other)]
    if jobs[0] or jobs[1]:
        return frozenset((jobs[0], jobs[1])) if jobs[0] and jobs[1] and jobs[0] is not jobs[1] else None
    is_tied = one[0].occasion is other[0].occasion and position(one[0].rule) == position(other[0].rule)
    return frozenset((one[0].rule, other[0].rule)) if is_tied and one[0].rule is not other[0].rule else None


def overwrites(
    execution: Execution, performed: Performed, keys: Collection[FieldKey], writers: Collection[Rule]
) -> Iterator[Overwrite]:
    """Those between two of the `writers`, or between the action and one of them."""
    by_field: dict[FieldKey, list[Assignment]] = {}
    for write in execution.trace.assignments:
        if write.saved is not FALSE and write.key in keys:
            by_field.setdefault(write.key, []).append(write)
    counted = {id(write.statement): write for rule in writers for write in counted_writes(execution.footprints, rule)}
    for key, writes in sorted(by_field.items()):
        replacements = Replacements(writes)
        for first in (None, *writes):
            if first is None:
                start = _by_action(execution, performed, key) if any(write.run.cause for write in writes) else None
                replacing = replacements.of_value(*start) if start else iter(())
            elif id(first.statement) in counted:
                replacing = replacements.of_write(first)
            else:
                continue
            for second, happens in replacing:
                if id(second.statement) not in counted or (first and not are_rivals(first.run.rule, second.run.rule)):
                    continue
                if first is None:
                    happens = and_(happens, not_(text.same(second.run.row, performed.row)))
                if happens is not FALSE:
                    tie = tie_between(first.run, second.run) if first else None
                    yield Overwrite(first, second, happens, tie, counted[id(second.statement)].tests_replaced)


def _by_action(execution: Execution, performed: Performed, key: FieldKey) -> tuple[Term, Term, Term] | None:
    action = performed.action
    if action.operation is Operation.DELETE or not execution.schema.overlap(action.table, key[0]):
        return None
    value = performed.entered(key[1])
    is_set = not_(text.same(value, performed.before(key[1])))
    if action.operation is Operation.INSERT:
        is_set = and_(is_set, not_(text.same(value, const(execution.schema.column(action.table, key[1]).default))))
    return performed.row, value, and_(performed.done, is_set)
