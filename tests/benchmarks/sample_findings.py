"""Draws a seeded sample of errors and warnings from `check --format json` reports, one an export, to be judged.

python -m tests.benchmarks.sample_findings REPORT... --size 50 [--solver-only]
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

MOST_FROM_ONE_EXPORT = 5


def sample(reports, size, seed, solver_only):
    findings = [
        (path.stem, finding)
        for path in sorted(reports)
        for finding in json.loads(path.read_text())["findings"]
        if finding["severity"] != "note" and (finding["verdict"] or not solver_only)
    ]
    random.Random(seed).shuffle(findings)
    drawn, taken = [], Counter()
    for export, finding in findings:
        if taken[export] < MOST_FROM_ONE_EXPORT and len(drawn) < size:
            taken[export] += 1
            drawn.append({"export": export, **finding})
    return drawn


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("--size", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--solver-only", action="store_true")
    options = parser.parse_args()
    print(json.dumps(sample(options.reports, options.size, options.seed, options.solver_only), indent=1))


if __name__ == "__main__":
    main()
