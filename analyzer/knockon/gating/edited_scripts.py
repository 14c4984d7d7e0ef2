"""Lets both versions run the buttons, fix scripts and jobs that a change edits, so that they can be compared."""

from knockon.frontend.compilation import lowered_scripts
from knockon.frontend.launches import own_runs, with_runs
from knockon.ir.program import Program
from knockon.ir.rules import RUNNABLE_KINDS, Rule


def able_to_run_edits(base: Program, head: Program) -> tuple[Program, Program]:
    old, new = own_runs(base), own_runs(head)
    # A script is started under the head's name for it, though the base has another, or has it as ServiceNow's own.
    named = {(script.sys_id, run.table): run for run, script in (*old.items(), *new.items())}
    old = {
        run: script
        for script in base.scripts
        if script.kind in RUNNABLE_KINDS and (run := named.get((script.sys_id, script.trigger.table)))
    }
    before, now = (
        dict(zip(runs, _texts(each, list(runs.values())), strict=True)) for each, runs in ((base, old), (head, new))
    )
    edited = sorted(run for run in before.keys() | now.keys() if before.get(run) != now.get(run))
    return (
        with_runs(base, {run: old[run] for run in edited if run in old}, edited),
        with_runs(head, {run: new[run] for run in edited if run in new}, edited),
    )


def _texts(program: Program, scripts: list[Rule]) -> list[object]:
    """All the code that each script runs itself."""
    includes = {include.sys_id: include.script.text for include in program.includes}
    return [
        (
            [part and part.text for part in (each.condition, each.script)],
            {key: includes[key] for key in each.code.includes},
        )
        for each in lowered_scripts(program, scripts)
    ]
