"""Measures the simulator: the time a fired rule, an indexed query as the state grows, and how soon bad input ends.

python -m tests.benchmarks.simulator
"""

import time

from tests.support.build import rule
from tests.support.simulation import Run, log, shop, state

RULES = 150
TYPICAL_RULES = {
    "a filter and Set field values": {"filter": "u_stateCHANGESTO6", "set": "u_note=x"},
    "a script that tests and assigns": {
        "script": "if (current.u_state.changes() && current.u_total < 1000) current.u_total = current.u_total + 1;"
    },
    "a script that queries and updates": {
        "script": """var item = new GlideRecord('u_item'); item.addQuery('u_order', current.sys_id); item.query();
        while (item.next()) { item.u_price = item.u_price + 1; item.update(); }"""
    },
}
COUNT_ITEMS = """var item = new GlideRecord('u_item'); item.addQuery('u_order', current.sys_id); item.query();
current.u_total = item.getRowCount();"""
BAD_INPUT = {
    "an endless loop": "while (true) {}",
    "endless recursion": "(function f() { f(); })();",
    "a memory hog": "var all = []; while (true) all.push('x'.repeat(1e6) + all.length);",
    "a spinning regular expression": "/(a+)+$/.test('a'.repeat(60) + 'b');",
    "inserts in an endless loop": f"while (true) {{ {log('1')} }}",
    "a rule that inserts into its own table": "new GlideRecord('u_order').insert();",
    "a rule that saves itself, with no guard": "current.u_total += 1; current.update();",
}


def warm_seconds(run, repeats):
    """The least processor time of a step, once the scripts are compiled and the indexes built."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        run.simulator.step(run.start, run.action)
        times.append(time.process_time() - started)
    return min(times)


def main():
    for name, parts in TYPICAL_RULES.items():
        rules = [rule(f"rule {number}", "u_order", order=number, **parts) for number in range(RULES)]
        run = Run(shop(rules), start=state(u_item={"i": {"u_order": "o"}}))
        assert len(run.fired) == RULES
        print(f"{warm_seconds(run, 10) / RULES * 1000:8.3f} ms a rule: {name}")
    for size in (10_000, 100_000):
        items = {f"i{number}": {"u_order": f"o{number}" if number >= 10 else "o"} for number in range(size)}
        run = Run(shop(rule("count", "u_order", COUNT_ITEMS)), start=state(u_item=items))
        assert run.row()["u_total"] == "10"
        print(f"{warm_seconds(run, 200) * 1000:8.3f} ms a step: an indexed query among {size:,} rows")
    for name, script in BAD_INPUT.items():
        program = shop(rule("bad", "u_order", script, when="after", on="insert update"))
        started = time.process_time()
        run = Run(program, recursion_guard=False)
        print(f"{time.process_time() - started:8.3f} s: {name}: {run.gaps[0]}")


if __name__ == "__main__":
    main()
