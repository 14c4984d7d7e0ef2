"""Write conflicts whose order is fixed, and how any write conflict is shown."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.routes import Route
from knockon.checks.questions import intent, wording
from knockon.checks.questions.inquiry import (
    SPENT,
    Answers,
    Evidence,
    Inquiry,
    answers_of,
    establish,
    left_open,
)
from knockon.checks.questions.overwrites import Overwrite, overwrites
from knockon.checks.questions.replays import Clash, clash_in
from knockon.ir.actions import Witness
from knockon.ir.expressions import CURRENT
from knockon.ir.findings import Finding, Place, Severity, Undecided, Verdict
from knockon.ir.outcomes import Outcome
from knockon.ir.rules import Phase, Rule
from knockon.solver.execution.actions import Performed, Root
from knockon.solver.execution.cascade import SEARCH_LIMITS, Execution
from knockon.solver.logic.terms import Term, or_
from knockon.solver.plans import Plan, leaves_writes_unsaved
from knockon.solver.problem import Problem

CODE = "write-conflict"
# The subject of a finding in which the value that is lost is the action's own.
BY_ACTION = "action"
# A pair of rules can meet in many places of one cascade. The nearest few stand for them.
_PLACES_TRIED, _PLACES_REPLAYED = 6, 2
# A conflict whose witnesses fail by this many chains stays possible.
_CHAINS_REPLAYED = 2


# An action, fields, and the routes to their writers as sys_ids.
Contested = tuple[Root, Sequence[FieldKey], Sequence[Sequence[str]]]


def ask_fixed_conflicts(inquiry: Inquiry, contests: Sequence[Contested]) -> Answers:
    problem = Problem(inquiry.footprints, inquiry.state, SEARCH_LIMITS)
    found: dict[object, Finding] = {}
    undecided: list[Undecided] = []
    unconfirmed: Counter[object] = Counter()
    for root, keys, named in sorted(contests, key=lambda contest: max(map(len, contest[2]))):
        routes = [tuple(map(inquiry.program.by_id.__getitem__, ids)) for ids in named]
        routes += [longer for route in routes for longer in _through_a_resave(inquiry, root, route)]
        settled = {identity for identity, finding in found.items() if finding.verdict is Verdict.CONFIRMED}
        settled.update(identity for identity, tries in unconfirmed.items() if tries >= _CHAINS_REPLAYED)
        problem.renew_allowance()
        for plan in inquiry.plans(root, routes, keys):
            if max(map(len, named)) > 1 and not plan.is_lean and problem.is_spent_on(root.table):
                break
            answers = list(_ask_contest(inquiry, problem, root, plan, keys, {route[-1] for route in routes}, settled))
            for overwrite, evidence in answers:
                unconfirmed[overwrite.identity] += bool(evidence and not (evidence.seen or plan.is_lean))
                if evidence and (evidence.seen or not (plan.is_lean or overwrite.identity in found)):
                    found[overwrite.identity] = conflict_finding(inquiry, overwrite, evidence)
                    settled.update([overwrite.identity] if evidence.seen else ())
                elif evidence is None and not plan.is_lean:
                    undecided.append(open_question(overwrite, root))
            if settled.issuperset(overwrite.identity for overwrite, _ in answers):
                break
    return answers_of(problem, CODE, found.values(), undecided)


def _through_a_resave(inquiry: Inquiry, root: Root, route: Route) -> Iterator[Route]:
    """What an after rule assigns to `current` is stored after all, if it ran in a before rule's `current.update()`."""
    (*way, writer), overlap = route, inquiry.schema.overlap
    if writer.trigger.phase < Phase.ASYNC and leaves_writes_unsaved(inquiry.footprints, [writer]):
        for rule in inquiry.footprints.routes.successors(way[-1]) if way else inquiry.own_rules(root):
            resaves = inquiry.graph.accesses(rule).saves_current
            if resaves and rule.trigger.phase.is_before_write and overlap(rule.trigger.table, writer.trigger.table):
                yield *way, rule, writer


def _ask_contest(
    inquiry: Inquiry,
    problem: Problem,
    root: Root,
    plan: Plan,
    keys: Collection[FieldKey],
    writers: set[Rule],
    settled: Collection[object],
) -> Iterator[tuple[Overwrite, Evidence[Clash] | None]]:
    """An answer for each pair of the writers that is not ruled out."""
    execution, performed = problem.run(root, plan)
    groups = grouped(
        overwrite
        for overwrite in overwrites(execution, performed, keys, writers)
        if not (overwrite.tie or overwrite.is_transition or overwrite.identity in settled)
    )
    for places in problem.possible_among(list(groups.values()), _any_happens, len(groups)):
        if depth(places[0]) > 2 and not plan.is_lean and problem.is_spent_on(root.table):
            continue
        overwrite, evidence = first_shown(inquiry, problem, execution, performed, places, inquiry.reached(root))
        if not isinstance(evidence, bool):
            yield overwrite, evidence


def leave_open(_inquiry: Inquiry, table: str) -> Answers:
    return Answers(undecided=[left_open(CODE, table)])


def _any_happens(places: Sequence[Overwrite]) -> Term:
    return or_(*(overwrite.happens for overwrite in places))


def grouped(candidates: Iterable[Overwrite]) -> dict[object, list[Overwrite]]:
    groups: dict[object, list[Overwrite]] = {}
    for overwrite in candidates:
        groups.setdefault(overwrite.identity, []).append(overwrite)
    return groups


def depth(overwrite: Overwrite) -> int:
    return sum(len(write.run.chain()) for write in (overwrite.first, overwrite.second) if write)


def clash_of(outcome: Outcome, overwrite: Overwrite) -> Clash | None:
    first = overwrite.first.run.rule.sys_id if overwrite.first else None
    return clash_in(outcome, overwrite.second.key[1], first, overwrite.second.run.rule.sys_id)


def first_shown(
    inquiry: Inquiry,
    problem: Problem,
    execution: Execution,
    performed: Performed,
    places: list[Overwrite],
    reached: Collection[Rule],
) -> tuple[Overwrite, Evidence[Clash] | bool | None]:
    """The best answer over the places where one pair of rules meets."""
    best: tuple[Overwrite, Evidence[Clash] | bool | None] = (places[0], False)
    tries = 1 if execution.plan and execution.plan.is_lean else _PLACES_REPLAYED
    for overwrite in problem.possible_among(sorted(places, key=depth), lambda each: each.happens, _PLACES_TRIED):

        def judge(witness: Witness, overwrite: Overwrite = overwrite) -> tuple[Clash | None, Outcome]:
            outcome = inquiry.replay(witness)
            return clash_of(outcome, overwrite), outcome

        evidence = establish(problem, execution, [performed], overwrite.happens, reached, judge)
        if isinstance(evidence, Evidence) and (evidence.seen or evidence.gaps):
            return overwrite, evidence
        if evidence is not False:
            best = best if best[1] else (overwrite, evidence)
            if not (tries := tries - 1):
                break
    return best


def open_question(overwrite: Overwrite, root: Root) -> Undecided:
    rules = overwrite.rules
    question = f"Can {wording.quoted(rules)} conflict on {overwrite.second.key[1]} in {wording.naming(root)}?"
    return Undecided(question, SPENT, CODE, tuple(rule.ref for rule in rules))


def conflict_finding(
    inquiry: Inquiry, overwrite: Overwrite, evidence: Evidence[Clash], open_between: Rule | None = None
) -> Finding:
    """`open_between` is one of the tied rules, when their order decides the stored value."""
    first, second, clash, schema = overwrite.first, overwrite.second, evidence.seen, inquiry.schema
    writes = [write for write in (first, second) if write]
    name = second.key[1]
    table = max((second.key[0], *(write.table for write in writes)), key=lambda each: len(schema.chain(each)))
    if len(tables := {write.table for write in writes}) == 1 and not schema.find(table, name):
        table = tables.pop()
    column = schema.column(table, name)
    values = [wording.shown(column, write.new) for write in (clash.first, clash.second)] if clash else []
    values = values[-len(writes) :] or ["another value" if write is second else "a value" for write in writes]
    places = [
        Place(write.statement.span, f"{wording.timing(write.run.rule)}: sets {name} to {value}", write.run.rule.ref)
        for write, value in zip(writes, values, strict=True)
    ]
    places += dict.fromkeys(place for write in writes for place in wording.steps_to(write.run))
    can = "" if clash else "may "
    writer = wording.quoted([second.run.rule])
    if first is None:
        rules = [run.rule for run in second.run.chain()]
        verb = "writes" if clash else "may write"
        message = f"{writer} {verb} back over the value of {table}.{name} that the action has just saved."
        details = [f"The action sets off {wording.chain_of(rules)}."]
        fix = f"Let {writer} leave {name} alone when it is already filled, or stop the chain where it begins."
    elif open_between:
        rules = [first.run.rule, second.run.rule]
        message = f"{wording.quoted(rules)} {can}write different values to {table}.{name}, and either can win."
        tied = sorted(overwrite.tie or rules, key=lambda rule: rule.ref)
        details = [] if set(tied) == set(rules) else [f"The two writes follow from {wording.quoted(tied)}."]
        details.append(f"{wording.why_open(open_between)}, and the last to run wins.")
        fix = "Make their conditions exclude each other, or set the field in one place. An order only picks the winner."
    else:
        rules = [first.run.rule, second.run.rule]
        verb = "overwrites" if clash else "may overwrite"
        message = f"{writer} {verb} the value that {wording.quoted(rules[:1])} gives {table}.{name}."
        details = []
        fix = "Narrow one of the conditions so that both cannot hold, or set the field in a single rule."
    if clash and not open_between:
        winner = wording.quoted([clash.last.rule]) if clash.last.rule else "The action"
        ending = "wins" if clash.last.rule == second.run.rule.ref else "sets it again after that, and wins"
        details.append(f"{winner} {ending} in the end: {name} is stored as {wording.shown(column, clash.last.new)}.")
    guesses = _guessed_parents(inquiry, rules)
    finding = Finding(
        CODE,
        Severity.ERROR if open_between and not guesses else Severity.WARNING,
        message,
        table,
        name,
        tuple(dict.fromkeys(rule.ref for rule in rules)),
        tuple(places),
        tuple(details),
        fix,
        assumptions=guesses,
        subject="" if first else BY_ACTION,
    )
    # Where unknown code helps to pick both rows, nothing suggests that they are one row.
    picks_both = len(writes) > 1 and all(write.statement.record != CURRENT for write in writes)
    finding = replace(evidence, is_guesswork=evidence.is_guesswork and not picks_both).graded(finding)
    if open_between:
        reasons = [intent.needs_a_named_record(rules)]
    else:
        reasons = [intent.by_design(inquiry, first, second), intent.needs_own_ancestor(evidence.witness)]
    return intent.excused(finding, *reasons, intent.may_be_one_record(inquiry, writes))


def _guessed_parents(inquiry: Inquiry, rules: Sequence[Rule]) -> tuple[str, ...]:
    """Rules of two tables meet in one save only if one table extends the other."""
    schema, tables = inquiry.schema, {rule.trigger.table for rule in rules}
    return tuple(
        f"{name} is taken to extend {schema.table(name).parent}, which the export does not say."
        for table in sorted(tables)
        for name in schema.chain(table)
        if schema.table(name).parent_guessed and tables.intersection(schema.chain(name)[1:])
    )
