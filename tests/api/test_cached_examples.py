"""Whatever a check can find goes into the cache and comes back the same."""

import pytest

import knockon
from knockon.checks.catalog import all_checks
from knockon.ir.settings import Settings
from knockon.runtime.codec import Codec
from tests.support import examples

EXAMPLES = {code: check.page.example for code, check in all_checks().items() if check.page.example}


@pytest.fixture
def faults(monkeypatch):
    """What the codec could not store or load. The cache itself would only work such a result out again."""
    noted = []

    def watched(method):
        def call(*arguments):
            try:
                return method(*arguments)
            except Exception as fault:
                noted.append(fault)
                raise

        return call

    for name in ("encode", "decode"):
        monkeypatch.setattr(Codec, name, watched(getattr(Codec, name)))
    return noted


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_gives_one_report_with_no_cache_a_cold_one_and_a_warm_one(code, cache_folder, faults, tmp_path):
    # Some examples have no rule, and `check` needs one.
    parts = [*examples.parts(EXAMPLES[code]), ('rule "Idle": before update on u_elsewhere', "set: u_seen=1")]
    invariants, stated = tmp_path / "example.inv", examples.invariants_text(parts)
    invariants.write_text(stated)

    def report(use_cache):
        program = examples.program(parts, Settings(select=(code,), use_cache=use_cache))
        return knockon.check(program, invariants=[invariants] if stated else [])

    plain = report(False)
    assert code in {finding.code for finding in plain.findings}
    assert [report(True), report(True)] == [plain, plain]
    assert list(cache_folder.iterdir()) and not faults
