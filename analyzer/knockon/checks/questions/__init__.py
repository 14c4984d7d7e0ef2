"""The questions that are put to the solver, and replayed in the simulator."""

import os
from collections.abc import Callable, Iterable, Sequence

from knockon.checks.questions import conflicts, proofs, survivors
from knockon.checks.questions import invariants as invariant_questions
from knockon.checks.questions.agenda import Job, agenda, roots_of
from knockon.checks.questions.grounds import Answered, Grounds
from knockon.checks.questions.inquiry import Answers, Inquiry
from knockon.errors import KnockonError
from knockon.ir.actions import Action, State
from knockon.ir.findings import Coverage, Finding, InvariantResult, Report, Undecided, Verdict
from knockon.ir.formulas import Invariant
from knockon.ir.program import Program
from knockon.runtime.cache import Stage
from knockon.runtime.collector import collector_paused
from knockon.runtime.exhaustion import is_out_of_callers_stack


def ask(
    program: Program,
    *,
    actions: Sequence[Action] = (),
    state: State | None = None,
    invariants: Sequence[Invariant] = (),
    only_rules: frozenset[str] | None = None,
    shard: tuple[int, int] = (1, 1),
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """`only_rules` keeps to the saves whose cascade can reach those sys_ids. It does not narrow the invariants."""
    program = program.with_workers(workers)
    inquiry = Inquiry(program, state, invariants)
    faults = inquiry.graph.prepare()
    given = roots_of(inquiry, actions)
    with collector_paused():
        jobs = _share(list(agenda(inquiry, given, only_rules)), *shard)
    answers = [each.answers for each in _ANSWERING.run(Grounds(inquiry), jobs, program.settings, progress)]
    results = [result for each in answers for result in each.invariants]
    asked = [each for index, each in enumerate(invariants) if index % shard[1] == shard[0] - 1]
    declared = proofs.declarations(inquiry, given) if asked else ()
    return Report(
        findings=tuple(_distinct(program, (finding for each in answers for finding in each.findings))),
        invariants=tuple(
            invariant_questions.combine(each, [result for result in results if result.name == each.name], declared)
            for each in asked
        ),
        undecided=tuple(dict.fromkeys(question for each in answers for question in each.undecided)),
        coverage=Coverage(gaps=faults),
        questions=sum(each.questions for each in answers),
    )


def _share(jobs: list[Job], shard: int, shards: int) -> list[Job]:
    """An invariant's jobs stay together, since its verdict needs them all."""
    return [
        job
        for index, job in enumerate(jobs)
        if (index if job.invariant is None else job.invariant) % shards == shard - 1
    ]


def _answer(grounds: Grounds, job: Job) -> Answered:
    try:
        return grounds.answer(job)
    except KnockonError:
        raise
    except Exception as fault:
        if is_out_of_callers_stack(fault) or os.environ.get("KNOCKON_DEBUG"):
            raise
        return Answered(_failed(grounds.inquiry, job, f"the analysis failed ({type(fault).__name__}: {fault})"), None)


def _failed(inquiry: Inquiry, job: Job, reason: str) -> Answers:
    undecided = [Undecided(f"Are there {job.topic}?", reason, is_unfinished=True)]
    if job.invariant is None:
        return Answers(undecided=undecided)
    name = inquiry.invariants[job.invariant].name
    return Answers([], undecided, [InvariantResult(name, invariant_questions.UNKNOWN, reason=reason)])


_ANSWERING = Stage("answers", _answer, Grounds.key, Grounds.stamp, has_long_jobs=True)


def _distinct(program: Program, findings: Iterable[Finding]) -> list[Finding]:
    """One finding a root cause: of those that several actions reach, the best founded and most general."""

    def merit(finding: Finding) -> tuple[object, ...]:
        is_direct = invariant_questions.BY_ACTION in finding.details
        generality = len(program.schema.chain(finding.witness.actions[0].table)) if finding.witness else 0
        return finding.verdict is Verdict.POSSIBLE, finding.severity.rank, is_direct, len(finding.places), generality

    best: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        key = (finding.code, finding.subject, *_about(finding))
        if key not in best or merit(finding) < merit(best[key]):
            best[key] = finding
    loops = [set(finding.rules) for finding in best.values() if finding.code == "cycle"]
    return [
        finding
        for finding in best.values()
        if finding.code != "cycle" or not any(loop < set(finding.rules) for loop in loops)
    ]


def _about(finding: Finding) -> tuple[object, ...]:
    records = [rule.process for rule in finding.rules]
    if finding.code == invariant_questions.CODE:
        return ()
    if finding.code == survivors.CODE:
        return (records[0],)
    if finding.subject == conflicts.BY_ACTION:
        return records[-1], finding.field
    return frozenset(records), finding.field if finding.code == conflicts.CODE else ""
