"""Chains of rules that come back to where they began, or that insert without end."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from knockon.checks.questions import wording
from knockon.checks.questions.inquiry import CUT_SHORT, SPENT, Answers, Evidence, Inquiry, establish
from knockon.checks.questions.overwrites import origin
from knockon.checks.questions.replays import causes_of
from knockon.ir.actions import Witness
from knockon.ir.findings import Finding, Place, Severity, Undecided
from knockon.ir.outcomes import Outcome
from knockon.ir.rules import Phase, Rule
from knockon.ir.source import Span
from knockon.solver.actions import Root
from knockon.solver.execution import SELF_LIMITING, Execution
from knockon.solver.problem import Problem
from knockon.solver.terms import FALSE, Op, Term
from knockon.solver.trace import Run

CODE = "cycle"
_PLACES_TRIED = 4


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


def starts_on(inquiry: Inquiry, root: Root, looping: Collection[str]) -> bool:
    """Whether a loop of the graph is this action's to ask about. One further down belongs to its own table."""
    own = {rule for tie in inquiry.graph.schedule.save(root.table, root.operation) for rule in tie}
    return any(
        rule.sys_id in looping and (not root.is_exact or rule in own or rule.trigger.phase is Phase.EVENT)
        for rule in inquiry.reached(root)
    )


def ask_cycles(inquiry: Inquiry, roots: Sequence[Root], looping: Collection[str]) -> Answers:
    """`looping` holds the sys_ids of the rules that lie on a loop of the graph."""
    problem = Problem(inquiry.footprints, inquiry.state)
    found: dict[frozenset[Rule], Finding] = {}
    undecided: list[Undecided] = []
    for root in roots:
        reached = inquiry.reached(root)
        rules = inquiry.footprints.slice(reached, keep=(rule for rule in reached if rule.sys_id in looping))
        execution, performed = problem.run(root, rules)
        if execution.trace.is_cut_short:
            undecided.append(Undecided(f"Can {wording.naming(root)} start a cycle?", CUT_SHORT, CODE))
        groups: dict[frozenset[Rule], list[Lap]] = {}
        for lap in sorted(_laps(execution, root), key=lambda lap: (len(lap.rules), len(lap.runs))):
            groups.setdefault(frozenset(lap.rules), []).append(lap)
        for members, laps in groups.items():
            if any(smaller <= members for smaller in found):
                continue
            for lap in problem.possible_among(laps, lambda each: each.happens, _PLACES_TRIED):

                def judge(witness: Witness, lap: Lap = lap) -> tuple[Outcome | None, Outcome]:
                    outcome = inquiry.replay(witness)
                    return outcome if _went_round(outcome, lap) else None, outcome

                evidence = establish(problem, execution, [performed], lap.happens, reached, judge)
                if evidence is None:
                    question = f"Can {wording.chain_of(run.rule for run in lap.runs)} go round?"
                    undecided.append(Undecided(question, SPENT, CODE, tuple(rule.ref for rule in lap.rules)))
                # A chain of inserts that the simulator ran to its end is only a long one.
                elif isinstance(evidence, Evidence) and (evidence.seen or evidence.gaps or not lap.inserts):
                    found[members] = _finding(inquiry, lap, evidence)
                    break
    return Answers(list(found.values()), undecided, questions=problem.questions)


def _laps(execution: Execution, root: Root) -> Iterator[Lap]:
    def starts_here(run: Run) -> bool:
        return not root.is_exact or run.cause is None or run.rule.trigger.phase is Phase.EVENT

    for reentry in execution.trace.reentries:
        chain = reentry.again.chain()
        runs = tuple(chain[len(reentry.first.chain()) - 1 :])
        # A workflow or flow that moves its own record on is doing its job.
        is_one_flow = runs[0].rule.kind in SELF_LIMITING and len({origin(run.rule) for run in runs}) == 1
        only_resaves = all(run.via_current for run in runs[1:])
        if reentry.guard is not FALSE and starts_here(reentry.first) and not (is_one_flow or only_resaves):
            yield Lap(runs, reentry.guard, inserts=False)
    for run in execution.trace.runs:
        chain = run.chain()
        turns = [index for index, other in enumerate(chain) if other.rule is run.rule]
        rows = {chain[index].row for index in turns}
        if len(rows) == len(turns) > 2 and run.row.op is Op.NEW_ID and starts_here(chain[turns[0]]):
            yield Lap(tuple(chain[turns[-2] :]), run.guard, inserts=True)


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
        message = f"{wording.quoted([first])} {'keeps' if evidence.seen else 'may keep'} inserting rows that set it off again: {path}."
        details = ["Each lap is on a new row, so the platform's recursion guard does not stop it."]
    else:
        message = f"A chain of rules {'comes' if evidence.seen else 'may come'} back to {wording.quoted([first])} on the same record: {path}."
        if any(run.is_job for run in lap.runs[1:]):
            details = ["It passes through the job queue, where no recursion guard applies."]
            details += ["It never ends."] if evidence.seen and evidence.seen.runaway else []
        elif is_endless:
            details = [
                "Only the platform's recursion guard ends it, by skipping the rule, so the records are left out of step."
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
        fix="Break the chain: add a condition that is false the second time round, or call setWorkflow(false) before one of these saves.",
    )
    return evidence.graded(finding)
