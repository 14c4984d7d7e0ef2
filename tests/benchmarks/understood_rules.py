"""How many active business rules of real exports have no gap, and which gaps the others have.

python -m tests.benchmarks.understood_rules EXPORT... [--gaps]

The figures are those of `coverage` in a report. With --gaps, each reason is listed with the number of rules that it
keeps from being understood but for missing includes.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from knockon import load
from knockon.gating.coverage import coverage_of
from knockon.ir.rules import RuleKind
from knockon.ir.source import GapKind


def print_row(name, counts):
    rules = max(counts["rules"], 1)
    shares = (f"{counts[key]:6} {counts[key] / rules:6.1%}" for key in ("complete", "but for includes"))
    print(f"{name[:50]:50} {counts['rules']:6}", *shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--gaps", action="store_true")
    options = parser.parse_args()
    total, held_back = Counter(), defaultdict(dict)
    print(f"{'export':50}  rules   with no gap  but for missing includes")
    for export in options.exports:
        program = load([export], cache=False)
        coverage = coverage_of(program)
        counts = Counter(rules=coverage.business_rules, complete=coverage.complete)
        counts["but for includes"] = coverage.complete_but_for_includes
        total.update(counts)
        if coverage.business_rules:
            print_row(export.name, counts)
        for rule in program.rules:
            for gap in rule.gaps if rule.kind is RuleKind.BUSINESS_RULE else ():
                if gap.kind is not GapKind.MISSING_INCLUDE:
                    held_back[f"{gap.kind}: {gap.reason}"][export.name, rule.process] = rule.name, gap.span
    print_row("all", total)
    for reason, rules in sorted(held_back.items(), key=lambda item: -len(item[1])) if options.gaps else ():
        (export, _), (name, span) = next(iter(rules.items()))
        print(f"{len(rules):5} {reason}\n        {export}, {name}: {span.excerpt[:140]}")


if __name__ == "__main__":
    main()
