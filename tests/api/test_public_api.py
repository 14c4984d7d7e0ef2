import doctest
import re
from pathlib import Path

import pytest

import knockon
from knockon.gating.review import Review
from knockon.ir.actions import Action, State
from knockon.ir.rules import Operation
from tests.support.build import program
from tests.support.folders import ROOT, manual_page


def test_the_examples_in_the_manual_run_as_shown(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(str(ROOT / "docs" / "api.md"), module_relative=False)
    assert attempted and not failed


def test_exactly_the_listed_names_are_exported():
    assert [getattr(knockon, name).__name__ for name in dir(knockon)] == knockon.__all__
    with pytest.raises(AttributeError):
        _ = knockon.solve


@pytest.mark.parametrize(
    ("actions", "state", "message"),
    [([Action(Operation.INSERT, "incident")], (), "given as text"), ("insert incident", State(), "given by its path")],
)
def test_the_parts_of_a_witness_are_refused_in_place_of_text_and_paths(actions, state, message):
    with pytest.raises(knockon.KnockonError, match=message):
        knockon.predict(program(), actions, state=state)


def test_a_program_shows_as_one_line():
    assert repr(knockon.Program()) == "<Program with 0 rules and 0 script includes>"


def test_the_settings_in_the_manual_are_accepted(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    manual = manual_page("configuration.md")
    Path("knockon.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    Path("knockon-baseline.json").write_text('{"format_version": 1, "findings": []}')
    settings = knockon.load([], cache=False).settings
    assert settings.calls["RiskService.isRisky"] == ()
    assert Review(program()).solver_codes - Review(program(settings=settings)).solver_codes == {"always-aborts"}
