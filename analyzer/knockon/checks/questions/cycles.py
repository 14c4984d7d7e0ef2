"""Chains of rules that come back to where they began, or that insert without end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise, starmap

from knockon.analysis.routes import LONGEST_ROUTE, Route, by_length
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
from knockon.checks.questions.overwrites import origin, resumes
from knockon.checks.questions.replays import causes_of
from knockon.ir.actions import Action, Witness
from knockon.ir.findings import Finding, Place, Severity, Undecided, Verdict
from knockon.ir.outcomes import Outcome
from knockon.ir.rules import PROCESS_KINDS, Operation, Phase, Rule, RuleKind
from knockon.ir.source import Span
from knockon.solver.execution.actions import Root
from knockon.solver.execution.cascade import SEARCH_LIMITS, Execution
from knockon.solver.execution.trace import Run
from knockon.solver.logic.axioms import BARE
from knockon.solver.logic.terms import FALSE, Op, Term
from knockon.solver.plans import Plan, lean_plan
from knockon.solver.problem import Problem

CODE = "cycle"
_PLACES_TRIED = 4
_LAPS_TRIED = 24


@dataclass(frozen=True, slots=True)
class Lap:
    """From a run of a rule to the next run of that rule."""

    runs: tuple[Run, ...]
    happens: Term
    # Each lap is on a row that the last one inserted.
    inserts: bool

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(dict.fromkeys(run.rule for run in self.runs))


def laps_from(inquiry: Inquiry, root: Root) -> list[tuple[Route, Route]]:
    """The loops of the graph that are this action's to ask about, each with the way to its first rule.

    One that begins in a save further down belongs to that table.
    """
    routes, found = inquiry.footprints.routes, dict[Route, Route]()
    for start in inquiry.own_rules(root):
        for first, ways in routes.starting_at(start).items():
            if first is start or first.trigger.event or not root.is_exact:
                for lap in filter(partial(_is_a_chain, inquiry), routes.laps(first)):
                    found[lap] = min(ways[0][:-1], found.get(lap, ways[0]), key=len)
    return sorted(((way, lap) for lap, way in found.items()), key=lambda pair: by_length(pair[1]))


def _is_a_chain(inquiry: Inquiry, lap: Route) -> bool:
    """A workflow or flow that moves its own record on is doing its job, and a rule may just save `current`."""
    accesses = [inquiry.graph.accesses(rule) for rule in lap]
    only_resaves = all(save.on_current for each in accesses for save in each.saves) and not any(
        each.events for each in accesses
    )
    # Each time that a run resumes it has used up a wait, so it is making progress.
    if only_resaves or any(map(resumes, lap)):
        return False
    return not (lap[0].kind in PROCESS_KINDS and len(set(map(origin, lap))) == 1)


def ask_cycles(inquiry: Inquiry, roots: Sequence[Root]) -> Answers:
    problem = Problem(inquiry.footprints, inquiry.state, replace(SEARCH_LIMITS, depth=3 * LONGEST_ROUTE))
    found: dict[frozenset[Rule], Finding] = {}
    undecided: list[Undecided] = []
    sets_off = cache(partial(_can_set_off, inquiry, problem))
    for root in roots:
        laps = laps_from(inquiry, root)
        # A loop is asked about from each of its tables, so each needs to try only its shortest.
        if len(laps) > _LAPS_TRIED:
            undecided.append(left_open(CODE, root.table))
        for way, rules in laps[:_LAPS_TRIED]:
            if any(smaller <= set(rules) for smaller in found) or not all(
                starmap(sets_off, pairwise((*rules, rules[0])))
            ):
                continue
            problem.renew_allowance()
            answer = _ask_lap(inquiry, problem, root, way, rules)
            if answer is None:
                question = f"Can {wording.chain_of((*rules, rules[0]))} go round?"
                undecided.append(Undecided(question, SPENT, CODE, tuple(rule.ref for rule in rules)))
            elif isinstance(answer, Finding):
                found[frozenset(rules)] = answer
    return answers_of(problem, CODE, found.values(), undecided)


def _can_set_off(inquiry: Inquiry, problem: Problem, first: Rule, second: Rule) -> bool:
    """On any record at all. Many loops share a step, so one that cannot be taken rules them all out."""
    trigger, route = first.trigger, (first, second)
    if trigger.event or inquiry.state:
        return True
    for operation in sorted(trigger.operations):
        root = Root(Action(operation, trigger.table))
        plan = lean_plan(inquiry.footprints, [route], inquiry.reached(root), is_alone=True)
        execution, _ = problem.run(root, replace(plan, skips_scripts=True))
        if problem.is_possible(execution.trace.reaches([route]), BARE) is not False:
            return True
    return False


def _ask_lap(inquiry: Inquiry, problem: Problem, root: Root, way: Route, rules: Route) -> Finding | bool | None:
    saves = [save for rule in rules for save in inquiry.graph.accesses(rule).saves]
    inserts = any(
        save.operation is Operation.INSERT
        and not save.fallback
        and inquiry.schema.overlap(save.table, rules[0].trigger.table)
        for save in saves
    )
    # Endless inserts take two laps to tell from a single one.
    answer = _ask_route(inquiry, problem, root, way, rules, turns=1 + inserts)
    # A rule that saves other rows of its own table comes back by way of one of them.
    if answer is False and len(rules) == 1 and not inserts and not all(save.on_current for save in saves):
        return _ask_route(inquiry, problem, root, way, rules, turns=2)
    return answer


def _ask_route(
    inquiry: Inquiry, problem: Problem, root: Root, way: Route, rules: Route, turns: int
) -> Finding | bool | None:
    answer: Finding | bool | None = False
    for plan in inquiry.plans(root, [(*way, *rules * turns, rules[0])]):
        answer = _ask_plan(inquiry, problem, root, replace(plan, skips_scripts=True), way, rules)
        if answer is False or (isinstance(answer, Finding) and answer.verdict is Verdict.CONFIRMED):
            break
    return answer


def _ask_plan(
    inquiry: Inquiry, problem: Problem, root: Root, plan: Plan, way: Route, rules: Route
) -> Finding | bool | None:
    reached = inquiry.reached(root)
    execution, performed = problem.run(root, plan)
    answer: bool | None = False
    for lap in problem.possible_among(list(_laps(execution, way, rules)), lambda each: each.happens, _PLACES_TRIED):

        def judge(witness: Witness, lap: Lap = lap) -> tuple[Outcome | None, Outcome]:
            outcome = inquiry.replay(witness)
            is_shown = _went_round(outcome, lap) and not _reads_a_made_up_value(inquiry, outcome, lap)
            return outcome if is_shown else None, outcome

        evidence = establish(problem, execution, [performed], lap.happens, reached, judge)
        # A chain of inserts that the simulator ran to its end is only a long one.
        if isinstance(evidence, Evidence) and (evidence.seen or evidence.gaps or not lap.inserts):
            return _finding(inquiry, lap, evidence)
        answer = None if evidence is None else answer
    return answer


def _laps(execution: Execution, way: Route, rules: Route) -> Iterator[Lap]:
    routes = [(*way, *rules * turns, rules[0]) for turns in (1, 2)]
    for reentry in execution.trace.reentries:
        runs = tuple(reentry.again.chain()[len(way) :])
        is_round = reentry.again.route in routes and reentry.first is runs[0]
        if is_round and reentry.guard is not FALSE and not all(run.via_current for run in runs[1:]):
            yield Lap(runs, reentry.guard, inserts=False)
    for run in execution.trace.runs:
        if run.route == (*way, *rules, *rules, rules[0]) and run.row.op is Op.NEW_ID:
            yield Lap(tuple(run.chain()[-len(rules) - 1 :]), run.guard, inserts=True)


def _went_round(outcome: Outcome, lap: Lap) -> bool:
    wanted = {rule.ref for rule in lap.rules}
    if not wanted <= {firing.rule for firing in outcome.fired}:
        return False
    if lap.inserts:
        return outcome.runaway
    for firing in (*outcome.reentries, *outcome.fired):
        if firing.rule in wanted:
            chain = causes_of(outcome, firing)
            for index, earlier in enumerate(chain[:-1]):
                is_same = (earlier.rule, earlier.sys_id) == (firing.rule, firing.sys_id)
                if is_same and wanted <= {each.rule for each in chain[index:]}:
                    return True
    return False


def _reads_a_made_up_value(inquiry: Inquiry, outcome: Outcome, lap: Lap) -> bool:
    """The simulator stands something in for the answer of a web service, say, and the real one may end the loop."""
    inexact = (write for write in outcome.writes if write.saved and not write.exact)
    made_up = {inquiry.schema.column(write.table, write.field).key for write in inexact}
    return any(made_up & inquiry.graph.accesses(rule).current_reads for rule in lap.rules)


def _link(inquiry: Inquiry, run: Run, following: Run) -> Span:
    """Where a rule does what sets off the next."""
    saves = inquiry.graph.accesses(run.rule).saves
    matching = (
        save.span
        for save in saves
        if save.operation is following.operation and inquiry.schema.overlap(save.table, following.rule.trigger.table)
    )
    return next(matching, run.rule.span)


def _finding(inquiry: Inquiry, lap: Lap, evidence: Evidence[Outcome]) -> Finding:
    witness, first = evidence.witness, lap.runs[0].rule
    path = wording.chain_of(run.rule for run in lap.runs)
    is_endless = bool(evidence.seen) and inquiry.unguarded_simulator.step(witness.state, witness.actions[0])[0].runaway
    if lap.inserts:
        verb = "keeps" if evidence.seen else "may keep"
        message = f"{wording.quoted([first])} {verb} inserting rows that set it off again: {path}."
        details = ["Each lap is on a new row, so the platform's recursion guard does not stop it."]
    else:
        verb = "comes" if evidence.seen else "may come"
        message = f"A chain of rules {verb} back to {wording.quoted([first])} on the same record: {path}."
        if any(run.is_job for run in lap.runs[1:]):
            details = ["It passes through the job queue, where no recursion guard applies."]
            details += ["It never ends."] if evidence.seen and evidence.seen.runaway else []
        elif is_endless:
            details = [
                "Only the platform's recursion guard ends it, by skipping the rule, "
                "so the records are left out of step."
            ]
        else:
            details = ["The platform's recursion guard skips the rule the second time."]
        details += ["The values would settle by themselves."] if evidence.seen and not is_endless else []
    places = (
        Place(
            _link(inquiry, run, following),
            f"{wording.timing(run.rule)}: sets off {wording.quoted([following.rule])}",
            run.rule.ref,
        )
        for run, following in pairwise(lap.runs)
    )
    finding = Finding(
        CODE,
        Severity.ERROR if is_endless else Severity.WARNING,
        message,
        min(rule.trigger.table for rule in lap.rules),
        rules=tuple(rule.ref for rule in lap.rules),
        places=tuple(dict.fromkeys(places)),
        details=tuple(details),
        fix="Break the chain: add a condition that is false the second time round, "
        "or call setWorkflow(false) before one of these saves.",
    )
    if is_endless:
        return evidence.graded(finding)
    saves = inquiry.graph.accesses(first).saves
    resaves = saves and first.kind is RuleKind.BUSINESS_RULE and all(save.on_current for save in saves)
    return intent.excused(
        evidence.graded(finding),
        intent.needs_own_ancestor(witness),
        intent.through_an_sla(lap.rules),
        "it begins with current.update(), which is reported by itself"
        if resaves and first.trigger.phase < Phase.ASYNC
        else "",
    )
