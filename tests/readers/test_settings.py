from pathlib import Path

import pytest

from knockon.errors import InputError
from knockon.ir.settings import Settings
from knockon.readers.settings import read_settings


def read(folder, text, encoding="utf-8"):
    (folder / "knockon.toml").write_text(text, encoding=encoding)
    return read_settings(folder / "knockon.toml")


def test_the_working_folder_is_the_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_settings() == Settings()
    Path("knockon.toml").write_text('fail_on = "Warning"')
    assert read_settings().fail_on == "warning"


def test_paths_are_relative_to_the_file(tmp_path):
    settings = read(tmp_path, 'version = 1\r\ninvariants = "a.inv"\r\nbaseline = "../known.json"', "utf-8-sig")
    assert settings.invariants == (str(tmp_path / "a.inv"),)
    assert settings.baseline == str(tmp_path.parent / "known.json")


def test_calls_may_be_quoted_or_not(tmp_path):
    settings = read(tmp_path, '[calls]\n"Risk.score" = "read-only"\nPricing.adjust = ["u_order.u_total", "u_log"]')
    assert settings.calls == {"Risk.score": (), "Pricing.adjust": ("u_order.u_total", "u_log")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('fail-on = "error"', "Did you mean fail_on?"),
        ("[platform]\nbase_behavior = true", "Did you mean base_behaviour?"),
        ('[platform]\nbase_behaviour = "yes"', "must be true or false"),
        ('[platform]\nignore = ["cycle"]', "above the first"),
        ('[severity]\ncycle = "warn"', "Did you mean warning?"),
        ('[calls]\n"Risk.score" = "readonly"', 'must be "read-only"'),
        ('[[suppress]]\ncode = "cycle"', "has no reason"),
        ('[[suppress]]\nreason = "old"', "names no finding"),
        ("ignore = [1]", "list of texts"),
        ("version = 2\nnovel = 1", "Upgrade"),
        ("\nignore = [", "not valid TOML"),
        pytest.param("ignore = " + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert message in str(caught.value)
    assert str(caught.value).startswith(str(tmp_path / "knockon.toml"))
