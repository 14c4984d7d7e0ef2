"""Processor time to judge invariants on 100,000 rows, and to plan 12 actions.

python -m tests.benchmarks.invariants_and_plans
"""

import time

from knockon.frontend.invariants.parsing import parse_invariants
from knockon.simulator.invariants.judging import violations
from tests.support.assets import FREEZE, LIMIT, REWARD, planned, world
from tests.support.policies import SCHEMA, state

INVARIANTS = [
    "for p in u_person: count(a in u_asset where a.holder == p) <= 3",
    "for a in u_asset: sum(b.cost for b in u_asset where b.holder == a.holder) <= 100",
    "for a, b in u_asset where a.tag == b.tag: a == b",
    "for a in u_asset where changed(a.holder): a.holder.active",
]


def timed(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - started


def main():
    large = state(
        u_person={f"p{n}": {"active": "1"} for n in range(25_000)},
        u_asset={f"a{n}": {"tag": f"T{n}", "holder": f"p{n // 3}", "cost": str(n % 30)} for n in range(75_000)},
    )
    for text in INVARIANTS:
        broken, seconds = timed(violations, parse_invariants(f'invariant "x": {text}', SCHEMA)[0], SCHEMA, [large] * 2)
        print(f"{seconds:5.2f} s  {len(broken)} violations  {text}")

    people = " ".join(f"p{n}" for n in range(12))
    handouts = [f"update u_asset a{n} set holder=p{n}" for n in range(12)]
    leaving = ["update u_person ada set active=false", *(f'update u_asset a{n} set holder=""' for n in range(11))]
    cleared = "for a in u_asset where a.holder: a.holder.active"
    plans = {
        "12 people, one over a limit": ([LIMIT, REWARD], world("- " * 12 + "p11 p11", people), handouts),
        "11 assets of one leaver": ([FREEZE], world("ada " * 11), leaving, cleared),
        "11 of a leaver's 12 assets": ([FREEZE], world("ada " * 12), leaving, cleared),
    }
    for name, question in plans.items():
        result, seconds = timed(planned, *question)
        print(f"{seconds:5.2f} s  {result.verdict}  {name}")


if __name__ == "__main__":
    main()
