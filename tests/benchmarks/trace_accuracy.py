"""How often trace names the true chain, on logs that the simulator wrote for generated worlds.

python -m tests.benchmarks.trace_accuracy [--first SEED] [--worlds N]
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from tests.support.traced_worlds import chains_named

SETTINGS = {
    "rows, state and action": {"with_action": True},
    "rows and state": {},
    "rows alone": {"with_state": False},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=10_000)
    parser.add_argument("--worlds", type=int, default=1000)
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.worlds)
    with tempfile.TemporaryDirectory() as folder:
        for name, setting in SETTINGS.items():
            logs = [found for seed in seeds if (found := chains_named(seed, Path(folder), **setting))]
            changes = [right for found in logs for right in found]
            print(
                f"{name}: {fmean(changes):.1%} of {len(changes)} changes made by rules; "
                f"all of them in {fmean(map(all, logs)):.1%} of {len(logs)} logs"
            )


if __name__ == "__main__":
    main()
