"""Actions on which two versions of a program store different values, or only one refuses the save.

With ties, one save can end in several ways, so what is compared is all the ways in which it can leave a
field. The solver looks for an order of ties in one version whose result the other misses; the simulator
tries the other's orders, and an order that does match is added to the question before it is asked again.
"""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from knockon.analysis.footprints import Footprint
from knockon.analysis.graph.accesses import FieldKey
from knockon.checks.questions import wording
from knockon.checks.questions.agenda import every_save
from knockon.checks.questions.inquiry import CUT_SHORT, SPENT, Inquiry, gap_clause
from knockon.errors import KnockonError
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.gating.endings import REFUSAL, described, ending, is_exact
from knockon.gating.rewrites import rewritten_rules
from knockon.ir.actions import Action, Witness
from knockon.ir.findings import BehaviourChange, Undecided, Verdict
from knockon.ir.outcomes import Outcome
from knockon.ir.program import Program
from knockon.ir.rules import Operation, Rule
from knockon.ir.schema import Schema
from knockon.ir.source import Gap, GapKind
from knockon.runtime.exhaustion import pass_on_exhaustion
from knockon.runtime.workers import run_jobs
from knockon.solver.database.store import Store
from knockon.solver.differences import ROWS, changed_fields, differs
from knockon.solver.execution.actions import Performed, Root, perform
from knockon.solver.execution.bounds import rows_counted_by
from knockon.solver.execution.cascade import USUAL_LIMITS, Execution
from knockon.solver.logic import terms
from knockon.solver.logic.terms import FALSE, Term, and_, eq, not_, reachable
from knockon.solver.problem import Problem

_ORDERS_TRIED = 24
_ROUNDS = 4
_LONGER_LOOP = "the versions agree on the passes of a loop that were followed, but it may go on"
_UNTRACKED = "it rests on a value that the solver does not track, in a script that has changed"
_UNREPLAYED = "the solver could not rule a difference out among tied rules, and no replay showed one"
_LIMITS = replace(USUAL_LIMITS, rows=2, repeats=1, terms=30_000, follows_inputs=True)

Attempt = tuple[Execution, Performed]


@dataclass(frozen=True, slots=True)
class _Versions:
    base: Inquiry
    head: Inquiry
    changed: frozenset[str]
    rewritten: frozenset[str]


def behaviour_changes(
    base: Program,
    head: Program,
    changed: frozenset[str],
    *,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[list[BehaviourChange], list[Undecided]]:
    versions = _Versions(Inquiry(base), Inquiry(head), changed, rewritten_rules(base, head, changed))
    for inquiry in (versions.base, versions.head):
        inquiry.graph.prepare()
    redefined = _redefined_defaults(base.schema, head.schema)
    roots = {
        (root.table, root.operation): root
        for inquiry in (versions.base, versions.head)
        for root in every_save(inquiry)
        if any(rule.sys_id in changed for rule in inquiry.reached(root))
    }
    roots |= {(table, Operation.INSERT): Root(Action(Operation.INSERT, table), True) for table, _ in redefined}
    ordered = sorted(
        roots.values(), key=lambda root: (len(head.schema.chain(root.table)), root.table, root.operation != "update")
    )
    answers = run_jobs(_compare, versions, ordered, workers=head.settings.workers, progress=progress)
    best: dict[Hashable, BehaviourChange] = {}
    found = (change for changes, _ in answers for change in changes)
    for change in sorted(
        found, key=lambda each: (each.verdict is Verdict.POSSIBLE, len(head.schema.chain(each.table)), len(each.rules))
    ):
        if not any((table, change.field) in best for table in head.schema.chain(change.table)):
            best[change.table, change.field] = change
    undecided = dict.fromkeys(each for _, open_ones in answers for each in open_ones)
    return sorted(best.values(), key=lambda each: (each.table, each.field)), list(undecided)


def _redefined_defaults(base: Schema, head: Schema) -> list[FieldKey]:
    return [
        (name, field)
        for name, table in head.tables.items()
        if name in base.tables and table != base.tables[name]
        for field, column in head.columns(name).items()
        if column.default != base.column(name, field).default
    ]


def _compare(versions: _Versions, root: Root) -> tuple[list[BehaviourChange], list[Undecided]]:
    try:
        return _Comparison(versions, root).run()
    except Exception as fault:
        pass_on_exhaustion(fault)
        if isinstance(fault, KnockonError) or os.environ.get("KNOCKON_DEBUG"):
            raise
        return [], [Undecided(_question(root, ()), f"the analysis failed ({type(fault).__name__}: {fault})")]
    finally:
        terms.forget()


def _question(root: Root, keys: Sequence[FieldKey]) -> str:
    fields = ", ".join(f"{table}.{field}" for table, field in keys if field)
    return f"Does {wording.naming(root)} behave differently" + (f" on {fields}?" if fields else "?")


class _Comparison:
    def __init__(self, versions: _Versions, root: Root) -> None:
        self._sides, self._root = (versions.base, versions.head), root
        self._changed, self._rewritten = versions.changed, versions.rewritten
        reached = [side.reached(root) for side in self._sides]
        # Both versions must follow as many rows as either counts to.
        counted = (rows_counted_by(rule) for rules in reached for rule in rules if rule.sys_id in versions.changed)
        limits = replace(_LIMITS, rows=max((_LIMITS.rows, *counted)))
        self._problem = Problem(versions.head.footprints, limits=limits)
        self._problem.session.pin_properties(side.program for side in self._sides)
        affected = [_affected(side, rules, versions.changed) for side, rules in zip(self._sides, reached, strict=True)]
        self._wanted = _wanted(self._sides, affected)
        names = {
            rule.sys_id
            for side, rules, seeds in zip(self._sides, reached, affected, strict=True)
            for rule in side.footprints.slice(rules, self._wanted, seeds)
        }
        self._rules = [frozenset(rule for rule in rules if rule.sys_id in names) for rules in reached]
        self._reached = reached
        # What may differ although no witness shows it, and why.
        self._doubts: dict[FieldKey, str] = {}

    def _attempt(self, side: int, order: tuple[str, ...] | None) -> Attempt:
        execution = Execution(
            self._problem.session, self._sides[side].footprints, self._rules[side], order, limits=self._problem.limits
        )
        return execution, perform(execution, self._root)

    def run(self) -> tuple[list[BehaviourChange], list[Undecided]]:
        attempts = [self._attempt(side, None) for side in (0, 1)]
        changes: list[BehaviourChange] = []
        # By table and reason.
        left_open: dict[tuple[str, str], list[FieldKey]] = {}
        if any(execution.trace.is_cut_short for execution, _ in attempts):
            left_open["", CUT_SHORT] = []
        for key in (REFUSAL, *self._keys(attempts)):
            answer = self._ask(key, attempts)
            if isinstance(answer, BehaviourChange):
                changes.append(answer)
            elif reason := SPENT if answer is None else self._doubts.get(key) or self._untracked_in(key, attempts):
                left_open.setdefault((key[0], reason), []).append(key)
        undecided = [Undecided(_question(self._root, keys), reason) for (_, reason), keys in left_open.items()]
        return changes, [*undecided, *self._unseen()]

    def _keys(self, attempts: Sequence[Attempt]) -> list[FieldKey]:
        base, head = (side.schema for side in self._sides)
        stores = [execution.store for execution, _ in attempts]
        inserted = {entry.table for store in stores for entry in store.log if entry.operation is Operation.INSERT}
        defaults = {
            head.column(table, name).key for table, name in _redefined_defaults(base, head) if table in inserted
        }
        keys = (key for key in changed_fields(*stores) if head.column(*key).key in self._wanted.reads or key[1] == ROWS)
        return sorted(key for key in {*keys, *defaults} if key[0] not in BOOKKEEPING_TABLES)

    def _untracked_in(self, key: FieldKey, attempts: Sequence[Attempt]) -> str:
        """Both versions give such values the same names, which says nothing of a script that was rewritten."""
        world = self._problem.world
        for execution, performed in attempts:
            if suspects := {term for term, rule in execution.trace.untracked.items() if rule.sys_id in self._rewritten}:
                end = performed.done if key == REFUSAL else differs(execution.store, Store(world), key, performed.row)
                if gaps := [world.guesses.get(term) for term in suspects.intersection(reachable([end], set()))]:
                    return _LONGER_LOOP if all(gap and gap.kind is GapKind.LIMIT for gap in gaps) else _UNTRACKED
        return ""

    def _unseen(self) -> Iterator[Undecided]:
        """A changed rule may differ in what was not understood of it."""
        calls = [
            {
                (gap.call or gap.reason, gap.span.excerpt): gap
                for rule in rules
                if rule.sys_id in self._changed and self._is_own(rule)
                for gap in rule.gaps
            }
            for rules in self._reached
        ]
        gaps = [(calls[0] | calls[1])[key] for key in sorted(calls[0].keys() ^ calls[1].keys())]
        named = {gap.rule.sys_id for gap in gaps if gap.rule}
        for gap in (*gaps, *self._calls_kept(self._changed - named)):
            yield Undecided(
                "Does the change behave differently in code that was not understood?",
                gap_clause(gap),
                rules=(gap.rule,) if gap.rule else (),
            )

    def _calls_kept(self, sys_ids: frozenset[str]) -> Iterator[Gap]:
        """For each rule, a call that both versions make, but perhaps on other occasions or with other arguments."""
        base, head = self._sides
        for sys_id in sorted(sys_ids & base.program.by_id.keys() & head.program.by_id.keys()):
            old, new = base.program.by_id[sys_id], head.program.by_id[sys_id]
            is_edited = sys_id in self._rewritten or _occasions(old) != _occasions(new)
            if is_edited and new in self._reached[1] and self._is_own(new):
                yield from [call.gap for call in head.graph.accesses(new).opaque if call.writes is None][:1]

    def _is_own(self, rule: Rule) -> bool:
        return rule.trigger.table == self._root.table or bool(rule.trigger.event)

    def _differs(self, key: FieldKey, one: Attempt, other: Attempt) -> Term:
        same_fate = eq(one[1].done, other[1].done)
        if key == REFUSAL:
            return and_(one[1].guard, not_(same_fate))
        return and_(one[1].guard, same_fate, differs(one[0].store, other[0].store, key, one[1].row))

    def _ask(self, key: FieldKey, attempts: Sequence[Attempt]) -> BehaviourChange | bool | None:
        problem, unconfirmed = self._problem, None
        if self._differs(key, *attempts) is FALSE and not any(execution.priorities for execution, _ in attempts):
            return False
        for side in (1, 0):
            own, other = attempts[side], attempts[1 - side]
            goal = self._differs(key, own, other)
            for _ in range(_ROUNDS):
                solution = problem.solve(goal)
                if not solution.model:
                    if solution.possible is None:
                        return unconfirmed
                    break
                own[1].open_values.update(other[1].open_values)
                own[0].store.tables_read.update(
                    table
                    for rule in self._reached[1 - side]
                    for table in self._sides[1 - side].graph.accesses(rule).queried
                )
                witness = problem.witness(own[0], [own[1]], solution, self._reached[side])
                ends = [self._ends(index, key, witness) for index in (0, 1)]
                if guesses := [gap for gap in problem.guesses_in(goal) if gap.kind is not GapKind.LIMIT]:
                    unconfirmed = unconfirmed or self._change(
                        key, witness, ends, "; ".join(map(gap_clause, guesses[:2]))
                    )
                if ends[0].keys() != ends[1].keys() and all(
                    is_exact(outcome, key) for each in ends for _, outcome in each.values()
                ):
                    return self._change(key, witness, ends)
                cut_loops = [guard for execution, _ in attempts for guard in execution.trace.cut_loops]
                if not guesses and any(map(solution.model.holds, cut_loops)):
                    goal = and_(goal, *map(not_, cut_loops))
                    self._doubts[key] = _LONGER_LOOP
                    continue
                matching = ends[1 - side].get(ending(self._sides[side].replay(witness), key, witness))
                if guesses or matching is None or not other[0].priorities:
                    if own[0].priorities:
                        self._doubts.setdefault(key, _UNREPLAYED)
                    elif not unconfirmed:
                        unconfirmed = self._change(key, witness, ends, "a value that the solver does not track")
                    break
                goal = and_(goal, self._differs(key, own, self._attempt(1 - side, matching[0])))
            else:
                if problem.is_possible(goal) is not False:
                    self._doubts.setdefault(key, _UNREPLAYED)
            if not any(execution.priorities for execution, _ in attempts):
                break
        return unconfirmed or False

    def _ends(self, side: int, key: FieldKey, witness: Witness) -> dict[Hashable, tuple[tuple[str, ...], Outcome]]:
        """Each way in which a version can leave the field, with an order of ties that does."""
        inquiry = self._sides[side]
        own = (witness.state.session.order, inquiry.replay(witness))
        outcomes = (own, *inquiry.simulator.tie_orders(witness.state, witness.actions[0], _ORDERS_TRIED))
        return {ending(outcome, key, witness): (order, outcome) for order, outcome in outcomes}

    def _change(
        self,
        key: FieldKey,
        witness: Witness,
        ends: Sequence[dict[Hashable, tuple[tuple[str, ...], Outcome]]],
        doubt: str = "",
    ) -> BehaviourChange:
        outcomes = [[outcome for _, outcome in each.values()] for each in ends]
        before, after = (tuple(sorted({described(outcome, key, witness) for outcome in each})) for each in outcomes)
        fired = dict.fromkeys(
            firing.rule for each in reversed(outcomes) for outcome in each for firing in outcome.fired
        )
        rules = tuple({rule.sys_id: rule for rule in reversed(fired) if rule.sys_id in self._changed}.values())
        table, action = self._table(key), wording.naming(self._root).capitalize()
        what = (
            "is refused by only one version"
            if key == REFUSAL
            else f"leaves different rows in {table}"
            if key[1] == ROWS
            else f"leaves {table}.{key[1]} with a different value"
        )
        message = f"{action} {what}, possibly: it rests on {doubt}." if doubt else f"{action} {what}."
        return BehaviourChange(
            table, key[1], message, witness, before, after, Verdict.POSSIBLE if doubt else Verdict.CONFIRMED, rules
        )

    def _table(self, key: FieldKey) -> str:
        """The declaring table, unless every rule that writes the field keeps to one of its children."""
        if key == REFUSAL:
            return self._root.table
        schema = self._sides[1].schema
        if schema.extends(self._root.table, key[0]):
            return self._root.table
        writers = (
            write.table
            for side, rules in zip(self._sides, self._rules, strict=True)
            for rule in rules
            for write in side.graph.accesses(rule).writes
            if write.key == key
        )
        return min(writers, key=lambda table: (len(schema.chain(table)), table), default=key[0])


def _occasions(rule: Rule) -> Hashable:
    return rule.trigger, rule.filter, rule.roles


def _affected(inquiry: Inquiry, reached: frozenset[Rule], changed: frozenset[str]) -> frozenset[Rule]:
    """The changed rules, and those that may do something else because of them."""
    footprints, affected = inquiry.footprints, {rule for rule in reached if rule.sys_id in changed}
    while True:
        affected |= inquiry.graph.cascade(affected) & reached
        steers = any(inquiry.graph.accesses(rule).switches_rules for rule in affected)
        written = footprints.of(affected)
        if not (more := [rule for rule in reached - affected if steers or written.feeds(footprints.own(rule))]):
            return frozenset(affected)
        affected.update(more)


def _wanted(sides: Sequence[Inquiry], affected: Sequence[frozenset[Rule]]) -> Footprint:
    written = [side.footprints.of(rules) for side, rules in zip(sides, affected, strict=True)]
    return Footprint(written[0].writes | written[1].writes, queried=written[0].resized | written[1].resized)
