"""Gives each finding an identity that outlives moved lines, renamed files and rules, and a change of container."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from knockon.ir.findings import Finding
from knockon.ir.source import RuleRef

LENGTH = 16


def at_fault(finding: Finding) -> tuple[RuleRef, ...]:
    """The finding's rules; or the script include that holds the defect, whoever calls it."""
    holder = finding.places[0].rule if finding.places else None
    return (holder,) if holder and holder not in finding.rules and not finding.verdict else finding.rules


def fingerprinted(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings, gravest first and then by place. Those alike in all but place are numbered."""
    seen = Counter[str]()
    marked = []
    for finding in sorted(findings, key=reading_order):
        owners = sorted({rule.sys_id for rule in at_fault(finding)})
        identity = json.dumps([finding.code, finding.table, finding.field, finding.subject, owners])
        seen[identity] += 1
        marked.append(replace(finding, fingerprint=sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:LENGTH]))
    return tuple(marked)


def reading_order(finding: Finding) -> tuple[object, ...]:
    return finding.severity.rank, finding.span, finding.code, finding.table, finding.field, finding.message
