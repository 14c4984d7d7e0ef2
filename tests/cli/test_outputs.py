"""An output replaces nothing that matters, and one that fails loses no other."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.build import rule
from tests.support.command_line import run, write_folder, write_update_set

RULE = rule("優先度 → set", "u_order", "current.u_status = 'x';", when="after")
PREDICT = ["predict", "export", "--action", "insert u_order"]
WRITERS = [
    ["lint", "export", "-o", "{}"],
    ["lint", "export", "--also", "json={}"],
    ["lint", "export", "--write-baseline", "{}"],
    ["gate", "export", "--base", "export", "-o", "{}"],
    [*PREDICT, "--save-state", "{}"],
    ["compile", "export", "-o", "{}"],
    ["learn", "--log", "log.json", "-o", "{}"],
]


@pytest.fixture(autouse=True)
def export(in_empty_folder):
    write_folder("export", RULE)
    Path("log.json").write_text("[]")


def assert_refused(arguments, path, reason):
    before = Path(path).read_bytes()
    result = run(*(each.format(path) for each in arguments))
    assert (result.exit_code, result.stdout, Path(path).read_bytes()) == (2, "", before)
    assert reason in result.stderr


@pytest.mark.parametrize("arguments", WRITERS)
def test_no_option_replaces_an_export(arguments):
    assert_refused(arguments, write_update_set("other.xml", RULE), "an export")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.xml", '<?xml version="1.0"?>\n<unload><sys_script><name>a'),
        ("rules.json", '{"result": [{"sys_class_name": "sys_script", "name": "a"}]}'),
        ("sys_script.csv", "name,collection,when,script\nOne,incident,before,x\n"),
        ("rules.now.ts", "export {}"),
    ],
)
def test_an_export_of_any_format_is_kept_even_if_damaged(name, content):
    Path(name).write_text(content)
    assert_refused(WRITERS[0], name, "an export")


@pytest.mark.parametrize("link", [os.link, os.symlink, None])
@pytest.mark.parametrize("given", [["--state", "mine"], ["--invariants", "mine"], ["--action", "@mine"]])
def test_an_input_is_kept_under_any_name(given, link):
    Path("mine").write_text("anything")
    if link:
        link("mine", "other")
    assert_refused([*PREDICT, *given, "--save-state", "{}"], "other" if link else "mine", "an input")


@pytest.mark.parametrize("name", ["knockon.toml", "policy.inv", "accepted.json"])
def test_the_settings_and_what_they_name_are_inputs(name):
    Path("knockon.toml").write_text('invariants = ["policy.inv"]\nbaseline = "accepted.json"\n')
    Path("policy.inv").write_text("# none yet")
    for _ in ("new", "again"):
        assert run("lint", "export", "--write-baseline", "accepted.json").exit_code == 0
    assert_refused(WRITERS[0], name, "an input")


def test_two_outputs_cannot_share_a_file():
    result = run("lint", "export", "-o", "report", "--also", "json=./report")
    assert result.exit_code == 2 and "writes too" in result.stderr and not Path("report").exists()


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "github", "markdown", "html"])
@pytest.mark.parametrize("name", ["report.xml", "export/report.txt"])
def test_an_earlier_report_is_replaced(form, name):
    Path(name).touch()
    assert [run("lint", "export", "--format", form, "-o", name).exit_code for _ in range(2)] == [0, 0]


def test_an_earlier_saved_state_is_replaced():
    assert [run(*PREDICT, "--save-state", "state.json").exit_code for _ in range(2)] == [0, 0]


def lint(stdout, **environment):
    command = [sys.executable, "-m", "knockon", "lint", "export", "--no-cache", "--also", "json=also.json"]
    command += ["--fail-on", "warning"]
    done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | environment)
    assert json.loads(Path("also.json").read_text())["findings"]
    return done


def test_a_report_is_utf8_under_any_code_page():
    assert "優先度 → set" in lint(subprocess.PIPE, PYTHONIOENCODING="cp1252").stdout.decode()


def test_a_closed_pipe_changes_neither_the_status_nor_the_files():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = lint(closed)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_said_plainly():
    with open("/dev/full", "wb") as full:
        done = lint(full)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"Standard output cannot be written" in done.stderr


def test_a_file_that_cannot_be_written_loses_no_other():
    result = run("lint", "export", "-o", "missing/report.txt", "--also", "json=also.json")
    assert result.exit_code == 2 and "cannot be written" in result.stderr and Path("also.json").exists()
