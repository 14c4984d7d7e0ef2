"""Running out of memory never reads as a clean result, and leaves nothing behind in the cache."""

import pytest
from click.testing import CliRunner

from knockon.cli import main
from tests.support.build import rule, table
from tests.support.command_line import write_folder

PLACES = {
    "reading": "lxml.etree.fromstring",
    "lowering": "knockon.frontend.scripts.lowering.Simplified",
    "lint": "knockon.checks.lint.Survey",
    "graph": "knockon.analysis.graph.effects._accesses",
    "solver": "z3.Z3_eval_smtlib2_string",
    "simulator": "knockon.simulator.engine._perform",
}


def exhausted(*_, **__):
    raise MemoryError


@pytest.mark.usefixtures("cache_folder", "eager_workers")
@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.parametrize("place", PLACES)
def test_the_run_is_incomplete_and_the_next_is_whole(place, workers):
    rivals = [rule(name, "u_order", f"current.u_status = '{name}';") for name in ("one", "two")]
    command = ["check", write_folder("export", table("u_order", u_status="string"), rivals), "--workers", workers]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PLACES[place], exhausted)
        starved = CliRunner().invoke(main, command)
    assert starved.exit_code == 3 and "memory" in starved.output.lower()
    whole = CliRunner().invoke(main, command)
    assert whole.exit_code == 1 and "write-conflict" in whole.output and "memory" not in whole.output.lower()
