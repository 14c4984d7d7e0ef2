"""Whatever is done to a file that a command takes, the command answers or says what is wrong with the file."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from tests.support.command_line import run
from tests.support.export_files import SAMPLES
from tests.support.folders import EXAMPLES
from tests.support.logs import call, rows, save, step, write

ROUNDS = 12
ODD_VALUES = [None, True, -1, 1.5, 10**30, "", " ", "x", "\ud800", "{", [], [[]], [None], ["x"], {}, {"value": {}}]
ODD_TEXTS = ["", "0", "-1", "true", "x", "^", "[]", "{}", "{{", "${", "javascript:", "é", "9" * 30]
SETTINGS = """fail_on = "note"
ignore = ["cycle"]
severity = {lost-write = "error"}
platform = {base_behaviour = false}
calls = {"Risk.score" = ["u_log"]}
suppress = [{code = "cycle", rule = "A", reason = "known"}]
tools = {close = {update = "incident", record = "$id", set = {state = "7"}}}
"""
RESOLVE = "update incident INC0010042 set state=6"
TRAJECTORY = [
    step(
        save("insert", "incident", state="1"), rows("incident", "a", at="09:00:00", by="agent", state="1", urgency="2")
    ),
    step(call("close", id="a"), rows("incident", "a", state=("1", "7")), rows("u_log", "b", u_text="x"), success=True),
]
COMMANDS = {
    "state.json": ["predict", "--state", "state.json", "--action", RESOLVE],
    "actions.json": ["predict", "--action", "@actions.json"],
    "log.json": ["trace", "export", "--log", "log.json"],
    "rows.json": ["verify", "export", "--log", "rows.json"],
    "model.json": ["predict", "--model", "model.json", "--action", "insert incident set state=1"],
    "baseline.json": ["lint", "export", "--baseline", "baseline.json"],
}


@pytest.fixture
def sound_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "resolve-incident", tmp_path / "example"))
    Path("knockon.toml").write_text(SETTINGS)
    write(Path("actions.json"), [each["action"] for each in TRAJECTORY])
    write(Path("log.json"), TRAJECTORY)
    write(Path("rows.json"), {"records": TRAJECTORY[0]["audits"]})
    entry = {"fingerprint": "f", "code": "cycle", "severity": "error"}
    write(Path("baseline.json"), {"format_version": 1, "findings": [entry]})
    assert run("learn", "--log", "log.json", "-o", "model.json").exit_code == 0


def assert_answers(arguments, damaged):
    result = run(*arguments)
    assert result.exception is None or isinstance(result.exception, SystemExit), damaged
    assert not re.search("internal error|fault in knockon|could not be simulated", result.output), damaged


def with_one_odd_value(value, chance):
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    changed = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = with_one_odd_value(value[key], chance)
    return changed


def with_one_replaced(pattern, replacements, text, chance):
    found = chance.choice(list(re.finditer(pattern, text)))
    return text[: found.start()] + chance.choice(replacements) + text[found.end() :]


@pytest.mark.usefixtures("sound_files")
@pytest.mark.parametrize("name", COMMANDS)
def test_json_with_an_odd_value(name, fuzz_seed):
    assert run(*COMMANDS[name]).exit_code in (0, 1)
    chance, sound = random.Random(fuzz_seed), json.loads(Path(name).read_text())
    for _ in range(ROUNDS):
        write(Path(name), damaged := with_one_odd_value(sound, chance))
        assert_answers(COMMANDS[name], damaged)


@pytest.mark.usefixtures("sound_files")
@pytest.mark.parametrize("name", COMMANDS)
def test_json_that_is_nested_without_end(name):
    Path(name).write_text('{"a": ' * 100_000)
    result = run(*COMMANDS[name])
    assert (result.exit_code, result.stderr.startswith(f"knockon: {name}")) == (2, True)


@pytest.mark.usefixtures("sound_files")
def test_settings_with_an_odd_value(fuzz_seed):
    chance, odd = random.Random(fuzz_seed), ['""', '"$"', "1", "1.5", "true", "[]", "[[]]", "[{}]", "{}", "2025-01-01"]
    for _ in range(ROUNDS):
        damaged = with_one_replaced(r'(?<== )("[^"]*"|false|\[[^]]*\]|\{[^{}]*\})', odd, SETTINGS, chance)
        Path("knockon.toml").write_text(damaged)
        for command in ("actions.json", "baseline.json"):
            assert_answers(COMMANDS[command], damaged)


@pytest.mark.parametrize("pattern", ["dictionary/*.xml", "update/wf_workflow_*.xml", "update/sys_hub_flow_*.xml"])
def test_automation_with_an_odd_field(tmp_path, pattern, fuzz_seed):
    folder = shutil.copytree(SAMPLES / "automation", tmp_path / "export")
    (path,) = folder.glob(pattern)
    chance, sound = random.Random(fuzz_seed), path.read_text(encoding="utf-8")
    values = r'(?<=>)[^<>\n]+(?=</)|(?<==")[^"]*(?=")'
    for _ in range(ROUNDS):
        damaged = with_one_replaced(values, [*ODD_TEXTS, *re.findall(r"\b[0-9a-f]{32}\b", sound)[:8]], sound, chance)
        path.write_text(damaged, encoding="utf-8")
        assert_answers(["lint", folder, "--verbose"], set(damaged.split("\n")) - set(sound.split("\n")))
