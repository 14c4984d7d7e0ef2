"""Holds `check` to the same output with no cache, a cold one and a warm one.

python -m tests.benchmarks.same_bytes EXPORT... [--keep FOLDER]
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory


def runs(export):
    with TemporaryDirectory(prefix="knockon-cache-") as cache:
        for options in (["--no-cache"], [], []):
            command = [sys.executable, "-m", "knockon", "check", export.name, "--format", "json", *options]
            done = subprocess.run(
                command, cwd=export.parent, env=os.environ | {"KNOCKON_CACHE": cache}, capture_output=True
            )
            yield done.returncode, done.stdout, done.stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder to leave the reports in")
    options, tally = parser.parse_args(), Counter()
    for export in options.exports:
        results = list(runs(export.resolve()))
        verdict = f"{'same' if len(set(results)) == 1 else 'DIFFERENT'}, status {results[0][0]}"
        print(f"{export.name}: {verdict}", flush=True)
        tally[verdict] += 1
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
            (options.keep / f"{export.name}.json").write_bytes(results[0][1])
    print(dict(tally))
    return int(any("DIFFERENT" in verdict for verdict in tally))


if __name__ == "__main__":
    sys.exit(main())
