"""Runs each walk-through's own commands in a shell, and compares what they print with the page."""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest

from tests.support.folders import ROOT

PAGES = sorted((ROOT / "docs" / "walkthroughs").glob("*.md"))
END = "<end of a command>\n"


def session(page):
    """Each command of the page, with the output that is shown under it."""
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    steps = re.split(r"^\$ ", "".join(blocks).replace("\\\n", ""), flags=re.MULTILINE)[1:]
    return [step.split("\n", 1) for step in steps]


def test_the_readme_links_every_walkthrough():
    linked = re.findall(r"docs/walkthroughs/([\w.-]+)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert sorted(linked) == [page.name for page in PAGES] != []


@pytest.mark.skipif(os.name == "nt", reason="The pages are written for a POSIX shell.")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walkthrough_prints_what_its_page_shows(page, tmp_path, monkeypatch):
    clone = tmp_path / "clone"
    for folder in ("exports", "examples"):
        shutil.copytree(ROOT / folder, clone / folder)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    steps = session(page)
    # The mark keeps the exit status for a following `echo $?`.
    script = f"exec 2>&1; mark() {{ printf '{END}'; return $1; }}\n"
    script += "".join(f"{command}\nmark $?\n" for command, _ in steps)
    printed = subprocess.run(["sh", "-c", script], cwd=clone, capture_output=True, encoding="utf-8").stdout
    assert steps
    for (command, shown), output in zip(steps, printed.split(END)[:-1], strict=True):
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {command}\n{output}"
