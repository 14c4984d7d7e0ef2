"""Saves that are always refused, and writes that outlive a refused save (P47)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from knockon.checks.questions import intent, wording
from knockon.checks.questions.inquiry import SPENT, Answers, Evidence, Inquiry, establish, gap_clause
from knockon.checks.questions.replays import chain_to
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.ir.actions import Action, Witness
from knockon.ir.findings import Finding, Place, Severity, Undecided, Verdict
from knockon.ir.outcomes import Change, Outcome
from knockon.ir.rules import Operation, Rule, RuleKind
from knockon.ir.statements import Abort, flatten
from knockon.solver import text
from knockon.solver.actions import Performed, Root
from knockon.solver.execution import USUAL_LIMITS, Execution
from knockon.solver.plans import full_plan
from knockon.solver.problem import Problem
from knockon.solver.terms import FALSE, TRUE, Term, and_, not_, or_

ALWAYS, SURVIVES = "always-aborts", "write-survives-abort"


def before_rules(inquiry: Inquiry, root: Root) -> list[Rule]:
    ties, reached = inquiry.graph.schedule.save(root.table, root.operation), inquiry.reached(root)
    return [rule for tie in ties for rule in tie if rule.trigger.phase.is_before_write and rule in reached]


def ask_aborts(inquiry: Inquiry, roots: Sequence[Root]) -> Answers:
    answers, questions = Answers(), 0
    for ask, state in ((_ask_always, None), (_ask_survivors, inquiry.state)):
        problem = Problem(inquiry.footprints, state, replace(USUAL_LIMITS, has_loops=ask is _ask_always))
        ask(inquiry, problem, roots, answers)
        questions += problem.questions
    return Answers(answers.findings, answers.undecided, questions=questions)


def abort_place(rule: Rule) -> Place:
    spans = (part.span for part in flatten(rule.code.body) if isinstance(part, Abort))
    label = "has Abort action ticked" if rule.aborts else "refuses the save"
    return Place(next(spans, rule.span), f"{wording.timing(rule)}: {label}", rule.ref)


def _own_aborts(execution: Execution) -> dict[Rule, Term]:
    found: dict[Rule, Term] = {}
    for run, guard in execution.trace.aborts:
        if run.cause is None and run.rule.trigger.phase.is_before_write and guard is not FALSE:
            found[run.rule] = or_(found.get(run.rule, FALSE), guard)
    return found


def _ask_always(inquiry: Inquiry, problem: Problem, roots: Sequence[Root], answers: Answers) -> None:
    refused: dict[tuple[tuple[Rule, ...], str], list[Operation]] = {}
    for root in (Root(Action(each.operation, each.table), True) for each in roots):
        before = before_rules(inquiry, root)
        if problem.is_possible(problem.run(root, inquiry.footprints.slice(before, saved=[root.table]))[1].done):
            continue
        candidates = inquiry.graph.cascade(before) & inquiry.reached(root)
        execution, performed = problem.run(
            root, inquiry.footprints.slice(candidates, saved=[root.table], opaque=True), None, for_proof=True
        )
        if (possible := problem.is_possible(performed.done)) is None:
            answers.undecided.append(Undecided(f"Can {wording.naming(root)} go through?", SPENT, ALWAYS))
        elif not possible and (rules := _refusing(problem, execution, performed)):
            doubts = (
                each.gap
                for each in problem.open_doubts(execution)
                if each.fields is None and problem.is_possible(each.guard)
            )
            refused.setdefault((rules, next(map(gap_clause, doubts), "")), []).append(root.operation)
    answers.findings.extend(_always_finding(inquiry, *key, operations) for key, operations in refused.items())


def _refusing(problem: Problem, execution: Execution, performed: Performed) -> tuple[Rule, ...]:
    """A smallest set of rules that between them refuse every save."""
    aborts = _own_aborts(execution)
    for rule in reversed(list(aborts)):
        rest = {other: guard for other, guard in aborts.items() if other is not rule}
        if rest and problem.is_possible(and_(performed.guard, not_(or_(*rest.values())))) is False:
            aborts = rest
    return tuple(aborts)


def _always_finding(inquiry: Inquiry, rules: tuple[Rule, ...], doubt: str, operations: list[Operation]) -> Finding:
    table = max((rule.trigger.table for rule in rules), key=lambda name: len(inquiry.schema.chain(name)))
    refused = wording.listed(sorted(operations, key=list(Operation).index))
    details = [f"It is only possible: {doubt}, which could take the abort back."] if doubt else []
    if any(rule.aborts and rule.script and rule.code.remarks for rule in rules):
        details.insert(0, "With Abort action ticked, a rule's script does not run, so no test in it applies.")
    return Finding(
        ALWAYS,
        Severity.WARNING,
        f"Every {refused} of {table} is refused, by {wording.quoted(rules)}.",
        table,
        rules=tuple(rule.ref for rule in rules),
        places=tuple(map(abort_place, rules)),
        details=tuple(details),
        fix="Give the rule a condition that says which saves to refuse. If none is meant to go through, use an ACL.",
        verdict=Verdict.POSSIBLE if doubt else Verdict.PROVED,
    )


def _side_writes(execution: Execution, performed: Performed) -> Iterator[tuple[Rule, Term]]:
    """For each stored change to another row, the before rule that it comes from, and when it happens."""
    for entry, cause in execution.trace.saves:
        first = cause.chain()[0] if cause else None
        if first and first.rule.trigger.phase.is_before_write and entry.table not in BOOKKEEPING_TABLES:
            is_update = entry.operation is Operation.UPDATE
            changes = or_(*(entry.sets(name)[0] for name in entry.fields)) if is_update else TRUE
            yield first.rule, and_(entry.guard, changes, not_(text.same(entry.row, performed.row)))


def _ask_survivors(inquiry: Inquiry, problem: Problem, roots: Sequence[Root], answers: Answers) -> None:
    found: dict[Rule, Finding] = {}
    for root in roots:
        before, reached = before_rules(inquiry, root), inquiry.reached(root)
        writers = [
            rule for rule in before if rule.kind is RuleKind.BUSINESS_RULE and inquiry.graph.accesses(rule).saves
        ]
        if not writers:
            continue
        execution, performed = problem.run(root, full_plan(inquiry.footprints, ((rule,) for rule in writers), reached))
        aborts, writes = _own_aborts(execution), list(_side_writes(execution, performed))
        for writer in (rule for rule in writers if rule not in found or found[rule].verdict is not Verdict.CONFIRMED):
            written = and_(
                or_(*(when for rule, when in writes if rule is writer)), performed.guard, not_(performed.done)
            )
            for refuser in problem.possible_among(list(aborts), lambda rule: and_(written, aborts[rule]), 4):  # noqa: B023

                def judge(
                    witness: Witness, pair: tuple[Rule, Rule] = (writer, refuser)
                ) -> tuple[Change | None, Outcome]:
                    outcome = inquiry.replay(witness)
                    return _survivor(outcome, *pair), outcome

                evidence = establish(problem, execution, [performed], and_(written, aborts[refuser]), reached, judge)
                if evidence is None:
                    question = f"Can a write by {wording.quoted([writer])} outlive a refused save?"
                    answers.undecided.append(Undecided(question, SPENT, SURVIVES, (writer.ref, refuser.ref)))
                elif isinstance(evidence, Evidence) and (evidence.seen or writer not in found):
                    found[writer] = _survivor_finding(inquiry, writer, refuser, evidence)
                    if evidence.seen:
                        break
    answers.findings.extend(found.values())


def _survivor(outcome: Outcome, writer: Rule, refuser: Rule) -> Change | None:
    is_sure = not any(gap.rule == refuser.ref for gap in outcome.gaps)
    if not (outcome.aborted and is_sure and any(firing.rule == refuser.ref for firing in outcome.fired)):
        return None
    return next(_written_by(outcome, writer), None)


def _written_by(outcome: Outcome, writer: Rule) -> Iterator[Change]:
    elsewhere = (change for change in outcome.changes if change.sys_id != outcome.action.record)
    return (change for change in elsewhere if chain_to(outcome, change)[:1] == [writer.ref])


def _survivor_finding(inquiry: Inquiry, writer: Rule, refuser: Rule, evidence: Evidence[Change]) -> Finding:
    saves = [save for save in inquiry.graph.accesses(writer).saves if not save.on_current] or inquiry.graph.accesses(
        writer
    ).saves
    seen = [save for save in saves if evidence.seen and inquiry.schema.overlap(save.table, evidence.seen.table)]
    save = (seen or saves)[0]
    table = max(writer.trigger.table, refuser.trigger.table, key=lambda name: len(inquiry.schema.chain(name)))
    who = "it then" if refuser is writer else wording.quoted([refuser])
    finding = Finding(
        SURVIVES,
        Severity.WARNING,
        f"{wording.quoted([writer])} writes to {save.table} before the save, "
        f"and that write stays when {who} refuses the save.",
        table,
        rules=tuple(dict.fromkeys((writer.ref, refuser.ref))),
        places=(
            Place(save.span, f"{wording.timing(writer)}: writes to {save.table}", writer.ref),
            abort_place(refuser),
        ),
        details=("The platform rolls nothing back when a save is aborted.",),
        fix="Move the write to an after rule, which runs only when the save has gone through.",
    )
    is_reused = evidence.seen and _is_found_next_time(inquiry, evidence.witness, writer, refuser)
    return intent.excused(
        evidence.graded(finding),
        "it only adds a row that the next try finds and uses" if is_reused else "",
        intent.needs_a_named_record((writer, refuser)),
    )


def _is_found_next_time(inquiry: Inquiry, witness: Witness, writer: Rule, refuser: Rule) -> bool:
    first, after = inquiry.simulator.step(witness.state, witness.actions[0])
    second = inquiry.simulator.step(after, witness.actions[0])[0]
    only_adds = all(change.sys_id in first.inserted for change in _written_by(first, writer))
    return only_adds and second.aborted and _survivor(second, writer, refuser) is None
