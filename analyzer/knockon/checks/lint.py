"""Runs the checks that need no solver, and gathers their hits into findings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from knockon.analysis.code.survey import Context, Survey
from knockon.analysis.repeats import Repeats
from knockon.checks.catalog import all_checks
from knockon.checks.check import Check, Hit
from knockon.frontend.digests import digests_of
from knockon.frontend.scripts.remarks import written_lines
from knockon.ir.findings import Coverage, Finding, Place, Report
from knockon.ir.program import Program
from knockon.ir.rules import PROCESS_KINDS, SCRIPTED_KINDS, Rule, RuleKind
from knockon.ir.source import Gap, RuleRef, Span
from knockon.runtime.cache import Stage
from knockon.runtime.codec import text_digest
from knockon.runtime.exhaustion import pass_on_exhaustion


class _Task(NamedTuple):
    context: Context
    codes: list[str]


@dataclass(frozen=True, slots=True)
class _Sighting:
    code: str
    hit: Hit
    table: str
    # The shared script that holds the code, if the rule does not.
    include: RuleRef | None


_Result: TypeAlias = tuple[list[_Sighting], list[Gap]]


@dataclass
class _Defect:
    """The hits that make one finding. The dicts are ordered sets."""

    check: Check
    first: Hit
    table: str
    include: RuleRef | None
    rules: dict[RuleRef, None] = field(default_factory=dict)
    places: dict[Place, None] = field(default_factory=dict)

    def finding(self) -> Finding:
        hit = self.first
        return Finding(
            self.check.code,
            hit.severity or self.check.severity,
            hit.message,
            self.table,
            hit.field,
            tuple(self.rules),
            tuple(self.places),
            details=(f"The code is in the shared script {self.include.name}.",) if self.include else (),
            fix=self.check.page.advice,
            subject=hit.subject,
        )


def run_lint(program: Program) -> Report:
    """The findings of the default checks and the selected ones, gravest first. Its gaps are the checks that failed."""
    settings, checks = program.settings, all_checks()
    codes = [code for code, check in checks.items() if check.is_enabled(settings)]
    defects: dict[object, _Defect] = {}
    # A calculated field, too, has several rules with the same code.
    repeating = {rule.ref for rule in program.rules if rule.kind in (*PROCESS_KINDS, RuleKind.DICTIONARY)}
    repeats = Repeats()

    def gather(sighting: _Sighting, rule: RuleRef | None) -> None:
        hit, include = sighting.hit, sighting.include
        found = sighting.code, replace(hit, span=Span(), related=()) if rule else hit
        if rule and rule in repeating and not include:
            rule = repeats.owner(rule, found)
        owner = include or rule
        defect = defects.setdefault((owner, found), _Defect(checks[sighting.code], hit, sighting.table, include))
        defect.places.update(dict.fromkeys([Place(hit.span, rule=owner), *hit.related]))
        if rule:
            defect.rules[rule] = None

    for code in codes:
        if inspect := checks[code].inspect_program:
            for hit in inspect(program):
                gather(_Sighting(code, hit, hit.table, None), None)
    rules = sorted(
        (rule for rule in program.rules if rule.kind is not RuleKind.BASE_BEHAVIOUR), key=lambda rule: rule.ref
    )
    results = _LINTING.run(_Task(Context(program), codes), rules, settings)
    for rule, (sightings, _) in zip(rules, results, strict=True):
        for sighting in sightings:
            gather(sighting, rule.ref)
    found = (defect.finding() for defect in defects.values())
    return Report(
        tuple(sorted(found, key=lambda each: (each.severity.rank, each.span, each.code))),
        coverage=Coverage(gaps=tuple(gap for _, faults in results for gap in faults)),
    )


def _lint_rule(task: _Task, rule: Rule) -> _Result:
    sightings: list[_Sighting] = []
    faults: list[Gap] = []
    try:
        survey = Survey(rule, task.context)
    except Exception as fault:
        pass_on_exhaustion(fault)
        return [], [rule.failed("checked by lint", fault)]
    for check in map(all_checks().__getitem__, task.codes):
        try:
            for hit in _hits(check, survey):
                sightings.append(_sighting(check.code, hit, survey))
        except Exception as fault:
            pass_on_exhaustion(fault)
            faults.append(rule.failed(f"checked for {check.code}", fault))
    return sightings, faults


def _hits(check: Check, survey: Survey) -> Iterable[Hit]:
    rule, inspect = survey.rule, check.inspect_rule
    if not inspect:
        return ()
    if check.covers_generated or rule.kind in SCRIPTED_KINDS:
        return inspect(survey)
    if check.covers_embedded and rule.kind in PROCESS_KINDS and rule.script and (written := written_lines(rule.script)):
        return (hit for hit in inspect(survey) if hit.span in written or survey.include_at(hit.span))
    return ()


def _sighting(code: str, hit: Hit, survey: Survey) -> _Sighting:
    if include := survey.include_at(hit.span):
        return _Sighting(code, hit, hit.table, include.ref)
    return _Sighting(code, hit, hit.table or survey.table, None)


def _key(task: _Task, rule: Rule) -> str:
    digests, trigger = digests_of(task.context.program), rule.trigger
    savers = [
        each for operation in sorted(trigger.operations) for each in task.context.resaving(trigger.table, operation)
    ]
    return text_digest(*task.codes, *map(digests.rule, (rule, *savers)))


_LINTING: Stage[_Task, Rule, _Result] = Stage("lint", _lint_rule, _key)
