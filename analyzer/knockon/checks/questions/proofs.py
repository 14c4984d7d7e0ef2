"""What it takes to say that something never happens, and how to say why that cannot be said."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from knockon.analysis.footprints import Footprint
from knockon.checks.questions import slices
from knockon.checks.questions.inquiry import SPENT, Inquiry, gap_clause
from knockon.ir import formulas
from knockon.ir.actions import Action
from knockon.ir.expressions import Pure, Unknown, subexpressions
from knockon.ir.formulas import Formula
from knockon.ir.remarks import RemarkKind
from knockon.ir.rules import Operation, Rule
from knockon.ir.source import Gap
from knockon.ir.statements import expressions_of, flatten
from knockon.servicenow.assumptions import describe
from knockon.servicenow.order import position
from knockon.solver.execution.actions import Root
from knockon.solver.execution.cascade import Execution, Limits
from knockon.solver.formulas import Evaluator
from knockon.solver.logic.terms import Term, and_, or_
from knockon.solver.problem import Problem

_MOST_ROWS = 6
_MOST_NAMED = 25
# P24
_SHARED_NAMES = (RemarkKind.TOP_LEVEL_VARIABLE, RemarkKind.IMPLICIT_GLOBAL)
_NO_MEMORY = "Script includes keep no values from one rule to the next."
_NO_THROW = "Built-in calls such as JSON.parse() throw only inside a try."


def limits_for(rows: int, *about: Formula) -> Limits:
    """Follows loops one row further than any count that is spoken of: "at most 3" looks at 4."""
    parts = list(formulas.parts(*about))
    compared = (
        int(side.value) + 1
        for part in parts
        if isinstance(part, formulas.Binary) and any(isinstance(side, formulas.Sum) for side in formulas.operands(part))
        for side in formulas.operands(part)
        if isinstance(side, formulas.Constant) and isinstance(side.value, Fraction)
    )
    found = rows + sum(isinstance(part, formulas.Exists) for part in parts)
    return Limits(rows=min(max(2, found, *compared), _MOST_ROWS), nested_rows=min(max(found, 1), 2))


def bounds_of(limits: Limits) -> dict[str, int]:
    return {"loop_rows": limits.rows, "nested_loop_rows": limits.nested_rows, "cascade_depth": limits.depth}


def roots_affecting(inquiry: Inquiry, wanted: Footprint, about: Iterable[str]) -> list[Root]:
    """Every insert, update and delete that could change what is wanted. `about` are the tables spoken of."""
    schema = inquiry.schema
    spoken_of = {member for table in about for member in schema.family(table)}
    targets = {column.reference for column in (schema.column(*key) for key in wanted.reads) if column.reference}
    tables = {
        *spoken_of,
        *(member for table in (*inquiry.graph.schedule.tables, *targets) for member in schema.family(table)),
    }
    roots = [Root(Action(operation, table), True) for table in sorted(tables) for operation in Operation]
    roots += (Root(Action(Operation.DELETE, table), True) for table in sorted(schema.tables.keys() - tables))

    def affects(root: Root) -> bool:
        if root.table in spoken_of:
            return True
        if root.operation is Operation.DELETE:
            gone = [root.table, *inquiry.graph.deleted_with([root.table])]
            if spoken_of.intersection(gone) or any(targets.intersection(schema.chain(table)) for table in gone):
                return True
        reached = inquiry.reached(root)
        cascade = inquiry.footprints.of(reached)
        return cascade.is_opaque or cascade.feeds(slices.widened(inquiry, wanted, (), reached))

    return list(filter(affects, roots))


def obstacles(
    inquiry: Inquiry, problem: Problem, execution: Execution, evaluator: Evaluator, assumed: Term, goal: Term
) -> tuple[str, list[Gap]]:
    """Why the goal cannot be ruled out, with the gaps in the way. No reason means that it is ruled out."""
    doubts = problem.open_doubts(execution)
    assumed = and_(assumed, problem.followed(execution, evaluator.subjects))
    possible = problem.is_possible(and_(assumed, or_(goal, *(doubt.guard for doubt in doubts))))
    if possible is None:
        return SPENT, []
    gaps = list(inquiry.program.gaps)
    if possible:
        guards: dict[Gap, Term] = {}
        for doubt in doubts:
            guards[doubt.gap] = or_(doubt.guard, guards.get(doubt.gap, doubt.guard))
        reachable = (gap for gap, guard in guards.items() if problem.is_possible(and_(assumed, guard)) is not False)
        gaps += [gap for gap, _ in zip(reachable, range(_MOST_NAMED), strict=False)] or problem.guesses_in(goal)
        if not gaps:
            return "it depends on a value that the solver does not track, or on rows beyond its bounds", []
    return reason_from(gaps), gaps


def reason_from(gaps: Sequence[Gap]) -> str:
    clauses = list(dict.fromkeys(map(gap_clause, gaps)))
    return "; ".join(clauses[:3]) + (f"; and {len(clauses) - 3} more" if len(clauses) > 3 else "")


def assumptions_of(inquiry: Inquiry, execution: Execution, tables: Iterable[str]) -> list[str]:
    """What a proof takes for granted."""
    schema, rules = inquiry.schema, [run.rule for run in execution.trace.runs]
    saved = {*tables, *(entry.table for entry in execution.store.log)}
    partial = sorted({name for table in saved for name in schema.chain(table) if not schema.table(name).complete})
    return [
        *(f"{table} has no rules but those in the export." for table in partial),
        *inquiry.guessed_types(execution.store.fields_read),
        *map(describe, _defaults_met(execution, rules)),
        *(
            f"No other script sets the top-level variables of {rule.name}."
            for rule in dict.fromkeys(rules)
            if any(remark.kind in _SHARED_NAMES for remark in rule.code.remarks)
        ),
        *([_NO_MEMORY] if any(rule.code.includes for rule in rules) else []),
        *([_NO_THROW] if any(map(_calls_untracked, set(rules))) else []),
    ]


def _calls_untracked(rule: Rule) -> bool:
    code = rule.code
    wholes = (code.fires, *(each for part in flatten(code.test + code.body) for each in expressions_of(part)))
    return any(isinstance(part, Pure | Unknown) for whole in wholes for part in subexpressions(whole))


def declarations(inquiry: Inquiry, given: Sequence[Root]) -> tuple[str, ...]:
    """The declared calls that these actions, or else any, can reach. A proof rests on those that it never ran too."""
    if not inquiry.program.settings.calls:
        return ()
    rules = {rule for root in given for rule in inquiry.reached(root)} if given else inquiry.program.rules
    calls = {
        call.gap.call: call.writes for rule in rules for call in inquiry.graph.accesses(rule).opaque if call.declared
    }
    return tuple(
        f"{call} writes {'only ' + ', '.join(writes) if writes else 'nothing'}, as declared."
        for call, writes in sorted(calls.items())
    )


def _defaults_met(execution: Execution, rules: Sequence[Rule]) -> list[str]:
    accesses = [execution.graph.accesses(rule) for rule in set(rules)]
    met = {
        "P17": len({position(rule) for rule in rules}) > 1,
        "P13": any(run.is_job for run in execution.trace.runs),
        "P20": any(rule.template and rule.script for rule in rules),
        "P35": any(each.saves for each in accesses),
        "P41": bool(execution.trace.reentries),
        "P46": bool(execution.trace.aborts),
    }
    return [key for key, is_met in met.items() if is_met]
