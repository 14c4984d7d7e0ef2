"""Simulates an insert, an update and a delete on every table that has rules, and counts what went wrong.

python -m tests.benchmarks.simulated_exports EXPORT... [--top N]

Each save fills every known field, so that filters pass and scripts run. Exits with 1 on an internal error.
"""

import argparse
import re
import sys
import time
from collections import Counter
from pathlib import Path

from knockon.frontend.program import declare_program
from knockon.ir.actions import Action, State
from knockon.ir.rules import Operation
from knockon.ir.schema import FieldType
from knockon.ir.settings import Settings
from knockon.ir.source import GapKind
from knockon.readers.exports import read_exports
from knockon.servicenow.order import Schedule
from knockon.simulator.engine import Simulator

RECORD, OTHER = "a" * 32, "b" * 32
SAMPLES = {
    FieldType.INTEGER: ("1", "2"),
    FieldType.DECIMAL: ("1.5", "2.5"),
    FieldType.BOOLEAN: ("0", "1"),
    FieldType.REFERENCE: (RECORD, OTHER),
    FieldType.ID: (RECORD, OTHER),
    FieldType.DATE: ("2025-01-10", "2025-02-01"),
    FieldType.DATE_TIME: ("2025-01-10 08:00:00", "2025-02-01 09:30:00"),
}


def filled(program, table, rules, which):
    scripts = (script.text for rule in rules for script in (rule.script, rule.condition) if script)
    used = (name for text in scripts for name in re.findall(r"current\.([a-z_0-9]+)\b(?!\()", text))
    names = [name for name in [*program.schema.columns(table), *used] if not name.startswith("sys_")]
    columns = (program.schema.column(table, name) for name in names)
    return {column.name: SAMPLES.get(column.type, ("1", "2"))[which] for column in columns}


def saves(program):
    schedule = Schedule(program)
    for table in schedule.tables:
        old, new = (filled(program, table, schedule.own_rules(table), which) for which in (0, 1))
        state = State({table: [{"sys_id": RECORD, **old}, {"sys_id": OTHER, **old}]})
        yield state, Action(Operation.INSERT, table, fields={})
        yield state, Action(Operation.INSERT, table, fields=new)
        yield state, Action(Operation.UPDATE, table, RECORD, new)
        yield state, Action(Operation.DELETE, table, RECORD)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--top", type=int, default=0, help="list the most frequent gaps and exceptions")
    options = parser.parse_args()
    totals, problems, fired, seconds = Counter(), {}, set(), 0.0
    for path in options.exports:
        program = declare_program(read_exports([path]).records, Settings())
        simulator, started = Simulator(program), time.process_time()
        for state, action in saves(program):
            outcome, _ = simulator.step(state, action)
            totals.update(saves=1, runaways=outcome.runaway)
            fired |= {firing.rule for firing in outcome.fired}
            for gap in outcome.gaps:
                totals["internal errors"] += gap.kind is GapKind.INTERNAL
                problems.setdefault((gap.kind, gap.call or gap.reason), {})[gap.rule] = gap.span
            for effect in outcome.effects:
                if effect.kind == "exception":
                    text, _, place = effect.text.rpartition(" (")
                    problems.setdefault(("exception", text), {})[place] = place.rstrip(")")
        seconds += time.process_time() - started
    ranked = sorted(problems.items(), key=lambda item: (item[0][0] is not GapKind.INTERNAL, -len(item[1])))
    for (kind, text), places in ranked[: options.top]:
        print(f"{len(places):4} {kind}: {text}   {next(iter(places.values()))}")
    print(f"{len(options.exports)} exports, {len(fired)} rules fired, {seconds:.1f} s: {dict(totals)}")
    return bool(totals["internal errors"])


if __name__ == "__main__":
    sys.exit(main())
