"""How much of the workflows and flows in a folder of exports is modelled, and whether their rules run.

python -m tests.benchmarks.automation_coverage FOLDER [--gaps]

Each subfolder of FOLDER is one export. A step is modelled when the code generated for it holds no gap of its own;
what a script inside it calls is counted with the scripts. Every generated rule is also lowered and simulated, and
an internal or syntax error in either is a fault.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from knockon import load
from knockon.ir.actions import Action, Session, State
from knockon.ir.queries import Query
from knockon.ir.rules import Operation, Phase, RuleKind
from knockon.ir.source import GapKind
from knockon.simulator.rollout import predict

FAULTS = (GapKind.INTERNAL, GapKind.SYNTAX_ERROR)
WAITS = (
    ("sysapproval_approver", "requested", "approved"),
    ("wf_context", "waiting", "due"),
    ("sys_flow_context", "waiting", "due"),
)
MAX_RESUMPTIONS = 12
ROW = "a" * 32


def outcomes(program, rules):
    """Starts each rule whatever its conditions, then answers the approvals and ends the timers that it waits for."""
    for rule in rules:
        trigger = rule.trigger
        if (
            not trigger.table
            or trigger.table == "global"
            or rule.step.startswith(("resume:", "overdue:", "deleted:"))
            or trigger.phase is Phase.EVENT
        ):
            continue
        operation = min(trigger.operations, default=Operation.INSERT)
        forced = replace(trigger, phase=min(trigger.phase, Phase.ASYNC), operations=frozenset({operation}))
        condition = rule.condition if rule.kind is RuleKind.ACL else None
        started = replace(rule, trigger=forced, filter=Query(), condition=condition)
        alone = replace(
            program, rules=(started, *(each for each in rules if each.sys_id.startswith(f"{rule.sys_id}:")))
        )
        state = State({} if operation is Operation.INSERT else {trigger.table: [{"sys_id": ROW}]}, Session(roles=()))
        action = Action(operation, trigger.table, ROW, {})
        for _ in range(MAX_RESUMPTIONS):
            prediction = predict(alone, state, [action])
            yield prediction.steps[0]
            state = prediction.state
            if not (action := next(resumptions(state), None)):
                break


def resumptions(state):
    for table, waiting, answer in WAITS:
        for row in state.tables.get(table, ()):
            if row.get("state") == waiting and not row.get("waiting_on"):
                yield Action(Operation.UPDATE, table, row["sys_id"], {"state": answer})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gaps", action="store_true", help="also list the generated rules' gaps and exceptions")
    options = parser.parse_args()
    totals, reasons = Counter(), Counter()
    print(f"{'export':42} workflows activities  flows      steps  rules faults")
    for export in sorted(path for path in options.folder.iterdir() if path.is_dir()):
        program = load([export], cache=False)
        rules = [rule for rule in program.rules if rule.kind not in (RuleKind.BUSINESS_RULE, RuleKind.DICTIONARY)]
        gaps = [gap for rule in rules for gap in rule.gaps]
        for outcome in outcomes(program, rules):
            gaps += [gap for gap in outcome.gaps if gap.kind in FAULTS]
            reasons.update(f"{effect.kind}: {effect.text}" for effect in outcome.effects if effect.kind == "exception")
        reasons.update(f"{gap.kind}: {gap.reason}" for gap in gaps)
        row = Counter(rules=len(rules), faults=sum(gap.kind in FAULTS for gap in gaps))
        for kind in ("workflows", "flows"):
            found = program.inventory[kind]
            row.update({kind: found.loaded, f"{kind} steps": found.steps, f"{kind} modelled": found.modelled_steps})
        totals.update(row)
        if any(row.values()):
            print_row(export.name, row)
    print_row("all", totals)
    modelled, steps = (totals[f"workflows {part}"] + totals[f"flows {part}"] for part in ("modelled", "steps"))
    print(f"{modelled} of {steps} activities and steps are modelled ({modelled / max(steps, 1):.1%})")
    for reason, count in reasons.most_common() if options.gaps else ():
        print(f"{count:5} {reason}")


def print_row(name, row):
    cells = (f"{row[kind]:6} {row[f'{kind} modelled']:5}/{row[f'{kind} steps']:<4}" for kind in ("workflows", "flows"))
    print(f"{name[:42]:45}{' '.join(cells)} {row['rules']:6} {row['faults']:6}")


if __name__ == "__main__":
    main()
