"""A run passes only what it examined, and every format says so first."""

import json
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, ZipInfo

import pytest
from lxml import html

import knockon
from knockon.checks import lint
from knockon.gating.review import Review
from knockon.ir.findings import Report, Undecided
from knockon.ir.settings import Settings
from tests.support.build import program, rule
from tests.support.command_line import run, run_json, write_folder
from tests.support.git import commit, git
from tests.support.orders import APPROVE_MORE, GREET, REVIEW, TABLES, too_late

OPENING = {
    "text": lambda written: written.splitlines()[0],
    "markdown": lambda written: written.splitlines()[0],
    "github": lambda written: written.splitlines()[0],
    "json": lambda written: json.loads(written)["headline"],
    "sarif": lambda written: json.loads(written)["runs"][0]["properties"]["headline"],
    "junit": lambda written: ElementTree.fromstring(written).find(".//testcase")[0].text,
    "html": lambda written: html.fromstring(written).findtext(".//h1"),
}
BROKEN = '<record_update table="sys_script"><sys_script><name>'
WORKBOOK = b"\xd0\xcf\x11\xe0"
HEADINGS = "Naam,Tabel,Wanneer,Script\nEen,incident,before,current.impact = 1;"


def every_format(*arguments):
    further = [f"--also={form}=report.{form}" for form in OPENING]
    status = run(*arguments, *further).exit_code
    return status, {form: Path(f"report.{form}").read_text() for form in OPENING}


@pytest.mark.parametrize(("verdict", "status"), [("pass", 0), ("fail", 1), ("incomplete", 3)])
def test_every_format_opens_with_the_verdict(verdict, status):
    write_folder("new", TABLES, REVIEW, APPROVE_MORE if verdict == "fail" else GREET)
    if verdict != "pass":
        Path("new/rules.xls").write_bytes(WORKBOOK)
    ended, reports = every_format("gate", "new", "--base", write_folder("old", TABLES, REVIEW))
    assert (ended, json.loads(reports["json"])["verdict"]) == (status, verdict)
    for form, written in reports.items():
        assert f"Verdict: {verdict}." in OPENING[form](written)
        assert "0 undecided questions" in OPENING[form](written)
        assert ("rules.xls" in written) == (verdict != "pass")


def test_every_format_shows_a_new_suppression_and_a_loosening():
    commit(REVIEW)
    Path("knockon.toml").write_text('ignore = ["sleep"]')
    write_folder("app", TABLES, REVIEW, too_late("// knockon: ignore lost-write -- read by a later rule\n"))
    status, reports = every_format("gate", "app", "--base", "HEAD", "--fail-on", "warning")
    assert status == 0
    for form, written in reports.items():
        shown = html.fromstring(written).get_element_by_id("results").text_content() if form == "html" else written
        assert all(words in shown for words in ("read by a later rule", "u_note", "Ignoring sleep")), form


@pytest.mark.parametrize("against", ["HEAD", "old/app"])
@pytest.mark.parametrize(
    ("file", "content", "named"),
    [
        ("app/broken.xml", BROKEN, "app/broken.xml"),
        ("app/rules.xls", "rules", "app/rules.xls"),
        ("app/rules.csv", HEADINGS, "app/rules.csv"),
        ("app/rules.zip", BROKEN, "app/rules.zip/broken.xml"),
        ("shared/rules.xml", BROKEN, "app/link.xml"),
        ("linked/rules.xml", BROKEN, "app/link"),
    ],
)
def test_a_file_that_is_not_read_counts_only_if_it_changed(against, file, content, named):
    def write(path, text):
        path.parent.mkdir(exist_ok=True)
        if path.suffix == ".zip":
            with ZipFile(path, "w") as archive:
                archive.writestr(ZipInfo("broken.xml"), text)
        else:
            path.write_text(text)

    commit(REVIEW)
    for top in (Path(), Path("old")):
        write_folder(top / "app", TABLES, REVIEW)
        write(top / file, content)
        if "link" in named:
            (top / named).symlink_to(Path("..", file if named.endswith(".xml") else "linked"))
    git("add", ".")
    git("commit", "--message", "Add a file that is not read")
    assert run("gate", "app", "--base", against).exit_code == 0
    write(Path(file), f"{content} edited")
    status, document = run_json("gate", "app", "--base", against)
    assert (status, {each["path"] for each in document["unread"]}) == (3, {named})


@pytest.mark.parametrize("name", ["a.xml", "z.xml"])
def test_a_new_copy_that_no_date_settles_is_no_pass(name):
    commit(REVIEW)
    original = next(Path("app").glob("sys_script_*"))
    Path("app", name).write_text(original.read_text().replace("u_status=review", "u_status=held"))
    assert run("gate", "app", "--base", "HEAD").exit_code == 3
    git("add", "app")
    git("commit", "--message", "Add a copy")
    assert run("gate", "app", "--base", "HEAD").exit_code == 0


@pytest.fixture
def failing_lint(monkeypatch):
    def fail(*_):
        raise ZeroDivisionError

    monkeypatch.setattr(lint, "Survey", fail)


@pytest.mark.usefixtures("failing_lint")
@pytest.mark.parametrize("command", [["lint"], ["check"], ["gate", "--base", "old"]])
def test_a_failed_analysis_is_no_pass(command):
    write_folder("old", TABLES, REVIEW)
    status, reports = every_format(*command, write_folder("app", TABLES, too_late()))
    assert status == 3
    for form in OPENING.keys() - {"text", "github"}:
        assert "incomplete" in OPENING[form](reports[form]).lower()
    assert "findings in what was examined" in reports["text"]
    assert "::error title=knockon%3A incomplete::" in reports["github"]


@pytest.mark.usefixtures("failing_lint")
def test_a_failed_analysis_replaces_no_baseline_and_calls_no_suppression_stale():
    Path("known.json").write_text(kept := '{"format_version": 1, "findings": []}')
    app = write_folder("app", TABLES, too_late("// knockon: ignore lost-write -- known\n"))
    status, document = run_json("lint", app, "--write-baseline", "known.json")
    assert (status, document["findings"], Path("known.json").read_text()) == (3, [], kept)


def test_ignoring_a_check_does_not_hide_that_it_failed():
    questions = [Undecided("Is there a cycle?", "stopped", "cycle", is_unfinished=each) for each in (True, False)]
    review = Review(program(TABLES, REVIEW, settings=Settings(ignore=("cycle",))))
    report = review.finish(Report(undecided=tuple(questions)))
    assert (report.verdict, report.undecided) == ("incomplete", (questions[0],))


def test_a_gap_is_in_the_headline_and_counts_only_when_strict():
    calls_out = rule("Price", "u_customer", "Pricing.adjust();")
    app = write_folder("app", TABLES, REVIEW, calls_out)
    status, document = run_json("lint", app)
    assert (status, document["headline"].endswith("1 gap.")) == (0, True)
    assert run("lint", app, "--strict").exit_code == 3
    assert run("gate", app, "--base", write_folder("old", TABLES, REVIEW), "--strict").exit_code == 3
    assert run("gate", app, "--base", write_folder("old", TABLES, REVIEW, calls_out), "--strict").exit_code == 0


def test_the_api_gives_the_verdict():
    assert knockon.gate(program(TABLES, REVIEW, GREET), program(TABLES, REVIEW)).verdict == "pass"
