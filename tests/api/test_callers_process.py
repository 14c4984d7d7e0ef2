"""The API changes no setting of its caller's process, and answers as the command line does all the same."""

import json
import subprocess
import sys

import pytest

from tests.support.build import rule, table
from tests.support.command_line import run_json, write_folder

CALLER = """
import csv, gc, json, sys
import knockon
from knockon.runtime import pool

def settings():
    return sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), csv.field_size_limit()

if __name__ == "__main__":
    pool.FORKS &= sys.argv[2] == "fork"
    sys.setrecursionlimit(300)
    before, seen = settings(), set()
    # An audit hook runs all through the work: at each import, each file opened and each process started.
    sys.addaudithook(lambda *_: seen.add(settings()))
    program = knockon.load(iter([sys.argv[1]]), cache=False, workers=1)
    report = knockon.lint(program)
    conflicts = knockon.check(program, actions="update u_order", progress=lambda *_: seen.add(settings()))
    (step,) = knockon.predict(program, "insert u_step0").steps
    print(json.dumps({
        "unchanged": seen | {settings()} == {before},
        "gaps": [gap.reason for gap in (*report.coverage.gaps, *step.gaps)],
        "codes": sorted(each.code for each in conflicts.findings),
        "fired": len(step.fired),
    }))
"""
STEPS = 30


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_deep_inputs_need_nothing_of_the_caller(tmp_path, start):
    nested = "if (current.u_total > 1) {" * 60 + "current.u_status = 'deep';" + "}" * 60
    chain = [
        rule(f"Step {n}", f"u_step{n}", f"new GlideRecord('u_step{n + 1}').insert();", when="after", on="insert")
        for n in range(STEPS)
    ]
    rivals = [rule("Deep", "u_order", nested), rule("Flat", "u_order", set="u_status=flat")]
    export = write_folder(tmp_path / "export", table("u_order", u_total="integer", u_status="string"), rivals, chain)
    (tmp_path / "export" / "sys_script_include.csv").write_text(f"name,active,script\nLong,true,//{'x' * 200_000}\n")
    (tmp_path / "caller.py").write_text(CALLER)
    done = subprocess.run([sys.executable, "caller.py", export, start], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    codes = sorted(each["code"] for each in run_json("check", export, "--action", "update u_order")[1]["findings"])
    assert "write-conflict" in codes
    assert json.loads(done.stdout) == {"unchanged": True, "gaps": [], "codes": codes, "fired": STEPS}
