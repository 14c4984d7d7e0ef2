"""Holds the search for findings to random trials in the simulator.

    python -m tests.differential.conflicts --worlds 1000

Each generated world is run on random states and actions. Where one rule's value is seen to replace another's, `check`
should report those two rules, or say that it left a question about them open.
The search is bounded, so it may miss some.
"""

from collections import Counter
from itertools import pairwise

from knockon.analysis.graph.dependencies import Graph
from knockon.checks.asking import ask
from knockon.ir.findings import Verdict
from knockon.runtime.workers import run_jobs
from knockon.simulator.engine import Simulator
from tests.differential.seeds import parser_for, seeds_of
from tests.support.worlds import situations

TRIALS = 60
CONFIRMED, POSSIBLE, UNDECIDED, MISSED = "confirmed", "possible", "undecided", "missed"


def clashes(program, trials):
    """Each field, with two rules that were seen to store different values in it, one right after the other."""
    simulator, graph = Simulator(program), Graph(program)

    def counts(write):
        own = graph.accesses(program.by_id[write.rule.sys_id]).writes
        return not any(each.accumulates or each.tests_replaced for each in own if each.key[1] == write.field)

    for state, action in trials:
        outcome = simulator.step(state, action)[0]
        if outcome.runaway:
            return
        cells = {}
        for write in outcome.writes:
            if write.saved and write.rule:
                # Only a rule's last write to a field counts.
                cell = cells.setdefault((write.sys_id, write.field), {})
                cell.pop(write.firing, None)
                cell[write.firing] = write
        for first, second in (pair for cell in cells.values() for pair in pairwise(cell.values())):
            is_plain = all(write.exact and counts(write) for write in (first, second))
            if is_plain and first.rule != second.rule and first.new != second.new:
                yield first.field, frozenset((first.rule.name, second.rule.name))


def judge(_, seed):
    """What `check` made of each clash that was seen."""
    program, trials = situations(seed, TRIALS)
    if not (seen := set(clashes(program, trials))):
        return {}
    report = ask(program, workers=1)
    verdicts = {
        (finding.field, frozenset(rule.name for rule in finding.rules)): finding.verdict
        for finding in sorted(report.findings, key=lambda each: each.verdict is Verdict.CONFIRMED)
        if finding.code == "write-conflict"
    }

    def unreported(field, rules):
        """Another question's being open is no excuse: it must name both rules, and no other field."""
        about = (each for each in report.undecided if each.field in ("", field))
        return UNDECIDED if any(rules <= {rule.name for rule in each.rules} for each in about) else MISSED

    return {
        (field, *sorted(rules)): str(verdicts.get((field, rules)) or unreported(field, rules)) for field, rules in seen
    }


def main():
    options = parser_for(__doc__).parse_args()
    seeds = seeds_of(options)
    results = run_jobs(judge, None, seeds, workers=options.workers)
    for seed, result in zip(seeds, results, strict=True):
        print(
            *(f"seed {seed}: {verdict} {clash}\n" for clash, verdict in sorted(result.items()) if verdict != CONFIRMED),
            sep="",
            end="",
        )
    tally = Counter(verdict for result in results for verdict in result.values())
    print(*(f"{count} {verdict}" for verdict, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
