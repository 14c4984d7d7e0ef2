"""Times the search on hard jobs, against ESLint. Linux only, since it reads /proc.

python -m tests.benchmarks.hard_jobs INSTANCE_EXPORT DENSE_APPLICATION OTHER_APPLICATION... --workloads FOLDER

FOLDER holds make.py, which writes the workloads; mutate.py, which makes seeded edits to an export; and ecm3.inv, five
invariants of the dense application.
"""

import argparse
import importlib
import shutil
import subprocess
import sys
from collections import Counter
from functools import cached_property
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.speed import Bench

BREAKING, HARMLESS = 10, 5


class HardJobs(Bench):
    def __init__(self, arguments, scratch):
        super().__init__(arguments, scratch)
        self.workloads, self.seed = arguments.workloads.resolve(), arguments.seed
        self.applications = [self.application, *(each.resolve() for each in arguments.others)]

    @cached_property
    def made(self):
        subprocess.run([sys.executable, self.workloads / "make.py", self.scratch / "made"], check=True)
        return self.scratch / "made"

    def gates(self, breaking, harmless):
        """Each edit's outcome, with its time as a share of the peer's."""
        sys.path.insert(0, str(self.workloads))
        sys.dont_write_bytecode = True
        mutate = importlib.import_module("mutate")
        for export in self.applications:
            copy = shutil.copytree(export, self.scratch / "edited" / export.name, dirs_exist_ok=True)
            for mutant in mutate.sample(export, breaking, harmless, self.seed):
                with mutate.applied(copy, mutant):
                    run = self.knockon("gate", copy, "--base", export, "--no-cache")
                outcome, ratio = mutate.judge(run.report), run.seconds / self.peer.seconds
                print(f"     {export.name}: {mutant.operator} {mutant.rule!r}: {outcome}, {ratio:.2f}", flush=True)
                if breaking and outcome != "change":
                    print(*(f"       {line}" for line in mutant.diff()), sep="\n")
                yield outcome, ratio

    def harmless(self):
        outcomes, ratios = zip(*self.gates(0, HARMLESS), strict=True)
        figures = f"{dict(Counter(outcomes))}, at most {max(ratios):.2f} of the peer's time"
        self.judge("harmless edits", figures, "all silent, 0.5", {*outcomes} == {"silent"} and max(ratios) <= 0.5)

    def breaking(self):
        outcomes, ratios = zip(*self.gates(BREAKING, 0), strict=True)
        self.judge(
            "breaking edits", dict(Counter(outcomes)), "85% changes", outcomes.count("change") >= 0.85 * len(outcomes)
        )
        figures = f"median {median(ratios):.2f} and worst {max(ratios):.2f} of the peer's time"
        self.judge("breaking edits, time", figures, "1 and 3", median(ratios) <= 1 and max(ratios) <= 3)

    def invariants(self):
        run = self.knockon("check", self.application, "--invariants", self.workloads / "ecm3.inv", "--no-cache")
        self.against_peer("five invariants", run, 6)
        for result in run.report["invariants"]:
            print(f"     {result['name']}: {result['verdict']} {result.get('reason') or ''}")
        decided = sum(result["verdict"] != "unknown" for result in run.report["invariants"])
        self.judge("five invariants, decided", decided, "at least 3", decided >= 3)

    def long(self):
        short, long = (self.knockon("check", self.made / f"long-{lines}", "--no-cache") for lines in (500, 5000))
        found = any(
            (each["code"], each["verdict"]) == ("write-conflict", "confirmed") for each in long.report["findings"]
        )
        figures = f"{long}, {long.seconds / short.seconds:.1f} times 500 lines, conflict found: {found}"
        self.judge("a rule of 5,000 lines", figures, "found, 12 times", found and long.seconds <= 12 * short.seconds)
        self.within_memory("a rule of 5,000 lines", long)

    def rows(self):
        given = (
            "--state",
            "u_ticket.csv",
            "--invariants",
            "policy.inv",
            "--action",
            "update u_ticket T42 set u_state=?",
        )
        run = self.knockon("check", "export", *given, "--no-cache", folder=self.made / "rows-20000")
        self.against_peer(f"20,000 rows ({run.report['invariants'][0]['verdict']})", run, 1)
        self.within_memory("20,000 rows", run)

    def mesh(self):
        run = self.knockon("check", self.made / "mesh", "--no-cache", "--time-limit", "20")
        figures = f"{run}, {len(run.report['findings'])} findings, {len(run.report['undecided'])} undecided"
        self.judge("a mesh of 40 tables", figures, "a report within 25 s", run.seconds <= 25)

    def release(self):
        """The sets are committed in the order in which they were written."""
        sets = sorted((self.made / "release").glob("*.xml"), key=lambda path: path.stat().st_mtime_ns)
        run = self.knockon("gate", *sets, "--base", self.instance, "--no-cache")
        print(f"     {dict(Counter(each['code'] for each in run.report['findings']))}")
        self.against_peer("three update sets on the instance", run, 3)


ROWS = ("harmless", "breaking", "invariants", "long", "rows", "mesh", "release")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("instance", type=Path, help="the export of a whole instance, as a folder")
    parser.add_argument("application", type=Path, help="the export that the invariants are about")
    parser.add_argument("others", type=Path, nargs="*", help="further exports to edit")
    parser.add_argument("--workloads", type=Path, required=True)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--seed", type=int, default=1, help="of the edits")
    parser.add_argument("--peer", type=Path, help="where ESLint is, or is to be, installed; else a temporary folder")
    parser.set_defaults(sizes=())
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="knockon-benchmark-") as scratch:
        bench = HardJobs(arguments, Path(scratch))
        for name in arguments.rows:
            getattr(bench, name)()
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
