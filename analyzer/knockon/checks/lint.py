"""Runs the checks that need no solver, and gathers their hits into findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from knockon.checks.analysis.survey import Context, Survey
from knockon.checks.catalog import all_checks
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Finding, Place
from knockon.ir.program import Program
from knockon.ir.rules import RuleKind
from knockon.ir.source import RuleRef, Span

# The kinds of rule whose script a person wrote.
_SCRIPTED = (RuleKind.BUSINESS_RULE, RuleKind.SCRIPT_ACTION)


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


def run_lint(program: Program) -> list[Finding]:
    """The findings of the default checks and the selected ones, gravest first."""
    settings = program.settings
    chosen = [
        check
        for code, check in all_checks().items()
        if code not in settings.ignore and (code in settings.select or not check.opt_in)
    ]
    defects: dict[object, _Defect] = {}
    for check, hit, survey in _hits(program, chosen):
        rule = survey.rule.ref if survey else None
        include = survey.include_at(hit.span) if survey else None
        owner = (
            RuleRef(include.name, include.sys_id, include.script.path, include.script.first_line) if include else rule
        )
        table = hit.table or (survey.table if survey and not include else "")
        key = check.code, owner, replace(hit, span=Span(), related=()) if owner else hit
        defect = defects.setdefault(key, _Defect(check, hit, table, owner if include else None))
        defect.places.update(dict.fromkeys([Place(hit.span, rule=owner), *hit.related]))
        if rule:
            defect.rules[rule] = None
    findings = (defect.finding() for defect in defects.values())
    return sorted(findings, key=lambda found: (found.severity.rank, found.span, found.code))


def _hits(program: Program, checks: Sequence[Check]) -> Iterator[tuple[Check, Hit, Survey | None]]:
    for check in checks:
        if check.inspect_program:
            yield from ((check, hit, None) for hit in check.inspect_program(program))
    context = Context(program)
    for_scripted = [(check, check.inspect_rule) for check in checks if check.inspect_rule]
    for_generated = [(check, inspect) for check, inspect in for_scripted if check.covers_generated]
    for rule in sorted(program.rules, key=lambda rule: rule.ref):
        if rule.kind is not RuleKind.BASE_BEHAVIOUR:
            survey = Survey(rule, context)
            for check, inspect in for_scripted if rule.kind in _SCRIPTED else for_generated:
                for hit in inspect(survey):
                    yield check, hit, survey
