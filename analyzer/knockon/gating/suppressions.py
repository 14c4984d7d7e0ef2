"""Findings that someone has accepted, with a reason: in the settings, or in a comment in the script.

// knockon: ignore write-conflict -- the approval is meant to win
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from knockon.gating.fingerprints import at_fault
from knockon.ir.findings import Finding, Place
from knockon.ir.program import Program
from knockon.ir.settings import Suppression
from knockon.ir.source import RuleRef, Script, Span

_MARK = "knockon:"
_COMMENT = re.compile(
    r"(?://|/\*|^\s*\*)[\s*/]*knockon:\s*ignore\b:?\s*"
    r"(?P<codes>\w[\w-]*(?:\s*,\s*\w[\w-]*)*)?[\s:\u2013\u2014-]*(?P<reason>.*?)\s*(?:\*/.*)?$"
)


@dataclass(frozen=True, slots=True)
class Waiver:
    """A suppression, and where it is written."""

    terms: Suppression
    place: Place

    @property
    def is_whole(self) -> bool:
        """A comment needs a code and a reason. The settings are refused without theirs."""
        return self.place.rule is None or bool(self.terms.code and self.terms.reason)

    def covers(self, finding: Finding) -> bool:
        terms = self.terms
        if (
            not self.is_whole
            or terms.code not in ("", finding.code)
            or terms.fingerprint not in ("", finding.fingerprint)
        ):
            return False
        return not terms.rule or any(terms.rule in (rule.name, rule.process, rule.sys_id) for rule in at_fault(finding))


def waivers_of(program: Program) -> list[Waiver]:
    settings = program.settings
    waivers = [Waiver(terms, Place(Span(settings.path))) for terms in settings.suppressions]
    for rule in (*program.rules, *program.scripts):
        for script in (rule.condition, rule.script):
            waivers += _comments(script, rule.ref)
    for include in program.includes:
        if not include.is_global_rule:
            waivers += _comments(include.script, include.ref)
    return list(dict.fromkeys(waivers))


def _comments(script: Script | None, holder: RuleRef) -> Iterator[Waiver]:
    if script is None or _MARK not in script.text:
        return
    for row, line in enumerate(script.lines):
        if _MARK in line and (comment := _COMMENT.search(line)):
            for code in (comment["codes"] or "").split(","):
                terms = Suppression(comment["reason"], code.strip(), rule=holder.process)
                yield Waiver(terms, Place(script.span_at(row), rule=holder))
