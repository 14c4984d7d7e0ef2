"""A plan as text and as JSON."""

from collections.abc import Iterator, Sequence

from knockon.planning.plan import Plan
from knockon.planning.plan_search import Attempt
from knockon.planning.plan_steps import SAFE, UNSAFE, Problem, Trouble
from knockon.report.documents import Document, rule_json
from knockon.report.terminal import one_line
from knockon.report.witness import action_text
from knockon.report.wording import noted

_ATTEMPTS_SHOWN = 12


def plan_json(plan: Plan) -> Document:
    return {
        "verdict": plan.verdict,
        "order": plan.order and list(plan.order),
        "likely_order": plan.likely_order and list(plan.likely_order),
        "reason": plan.reason,
        "attempts": [
            {"order": list(attempt.order), "problems": [problem_json(problem) for problem in attempt.problems]}
            for attempt in plan.attempts
        ],
        "assumptions": list(plan.assumptions),
        "notes": list(plan.notes),
    }


def problem_json(problem: Problem) -> Document:
    return {"kind": problem.kind, "message": problem.message, "rules": [rule_json(rule) for rule in problem.rules]}


def plan_text(plan: Plan) -> str:
    return "\n".join(map(one_line, _lines(plan)))


def _lines(plan: Plan) -> Iterator[str]:
    if plan.verdict == SAFE:
        yield "A safe order:"
    elif plan.verdict == UNSAFE:
        yield "No order of these actions is safe:"
    else:
        yield f"Unknown: {plan.reason}."
        yield "Nothing was seen to go wrong in this order:" if plan.likely_order else "The actions:"
    for index in plan.order or plan.likely_order or range(len(plan.actions)):
        yield f"  #{index + 1}  {'; '.join(map(action_text, plan.actions[index])) or '(saves nothing)'}"
    for attempt in plan.attempts[:_ATTEMPTS_SHOWN]:
        yield ""
        yield from _attempt_lines(attempt)
    if (further := len(plan.attempts) - _ATTEMPTS_SHOWN) > 0:
        yield from ("", f"--format json lists {further:,} more.")
    remarks = [*noted(plan.notes), *(f"Assumes: {each}" for each in plan.assumptions)]
    yield from ["", *remarks] if remarks else ()


def _attempt_lines(attempt: Attempt) -> Iterator[str]:
    *before, last = attempt.order
    yield f"#{last + 1} after {_numbers(before)}:" if before else f"#{last + 1} first:"
    for problem in attempt.problems:
        yield f"  {problem.kind}: {problem.message}"
        for depth, rule in enumerate(problem.rules if problem.kind is not Trouble.GAP else ()):
            link = "sets off " if depth and problem.kind is not Trouble.TIE else ""
            yield f'    {link}"{rule.name}"  {rule.path}:{rule.line}'


def _numbers(indexes: Sequence[int]) -> str:
    return ", ".join(f"#{index + 1}" for index in indexes)
