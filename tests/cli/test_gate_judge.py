"""A change cannot loosen what judges it, nor choose its own base."""

import shutil
from pathlib import Path

import pytest

import knockon
from knockon.checks.catalog import all_checks
from tests.support.build import rule, table
from tests.support.command_line import codes, run, run_json, write_folder, write_update_set
from tests.support.git import commit, git
from tests.support.orders import APPROVE_MORE, GREET, NEVER_LOST, REFUSE_LOST, REVIEW, TABLES, too_late

SETTINGS = Path("knockon.toml")
GUARDED = 'invariants = ["rules.inv"]\n'


def base(*rules, settings=None, invariants=None):
    for path, text in ((SETTINGS, settings), (Path("rules.inv"), invariants)):
        if text is not None:
            path.write_text(text)
    git("init", "--initial-branch", "main")
    git("add", ".")
    commit(*rules)


def gate(*rules, options=(), tables=TABLES):
    return run_json("gate", write_folder("app", tables, *rules), "--base", "HEAD", *options)


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ("", 'ignore = ["lost-write"]', "Ignoring lost-write"),
        ("", f'exclude = ["*{too_late().sys_id}*"]', "Excluding"),
        ("", '[severity]\nlost-write = "note"', "Lowering lost-write from warning to note"),
        ('[severity]\nlost-write = "error"', '[severity]\nlost-write = "note"', "from error to note"),
    ],
)
def test_a_loosening_counts_once_it_is_merged(before, after, named):
    base(REVIEW, settings=f'fail_on = "warning"\n{before}')
    SETTINGS.write_text(f'fail_on = "warning"\n{after}')
    status, document = gate(REVIEW, too_late())
    assert (status, codes(document["findings"])) == (1, ["lost-write"])
    (sentence,) = document["deferred"]
    assert named in sentence
    assert sentence.endswith("in knockon.toml counts only once it is merged.")

    git("commit", "--message", "Loosen", SETTINGS)
    status, document = gate(REVIEW, too_late())
    assert (status, document["deferred"]) == (0, [])


@pytest.mark.parametrize("strict", ['fail_on = "warning"', '[severity]\nlost-write = "error"'])
@pytest.mark.parametrize("edit", ["emptied", "removed", "replaced", "moved"])
def test_the_base_settings_stand_whatever_becomes_of_their_file(strict, edit):
    comments = "# The settings of the order desk.\n" * 5
    base(REVIEW, settings=comments + strict)
    options = ["--config", "other.toml"] if edit in ("replaced", "moved") else []
    if edit == "moved":
        git("mv", SETTINGS, "first.toml")
        git("commit", "--message", "Move")
        git("mv", "first.toml", "other.toml")
    if edit == "removed":
        SETTINGS.unlink()
    else:
        Path("other.toml" if options else SETTINGS).write_text(comments)
    status, document = gate(REVIEW, too_late(), options=options)
    assert (status, len(document["deferred"])) == (1, 1)


def test_a_tightening_counts_at_once_and_options_count_for_both():
    base(REVIEW, settings='ignore = ["lost-write"]')
    SETTINGS.write_text('fail_on = "warning"')
    assert gate(REVIEW, too_late())[0] == 1
    status, document = gate(REVIEW, too_late(), options=["--ignore", "lost-write"])
    assert (status, document["deferred"]) == (0, [])


def test_switches_and_selections_stay_as_at_the_base():
    opt_in = next(code for code, check in all_checks().items() if check.opt_in)
    base(REVIEW, settings=f'select = ["{opt_in}"]')
    SETTINGS.write_text("[platform]\nnegation_matches_empty = false")
    rivals = [rule("One", "u_order", filter="u_note!=x", set="u_status=a")]
    rivals.append(rule("Two", "u_order", filter="u_noteISEMPTY", set="u_status=b"))
    status, document = gate(*rivals)
    assert (status, len(document["deferred"])) == (1, 2)


@pytest.mark.parametrize(
    ("before", "after"),
    [("", '"Pricing" = "read-only"'), ('"Pricing" = ["u_order.u_status"]', '"Pricing" = "read-only"')],
)
def test_a_change_cannot_vouch_for_its_own_call(before, after):
    base(REFUSE_LOST, settings=f"{GUARDED}[calls]\n{before}", invariants=NEVER_LOST)
    SETTINGS.write_text(f"{GUARDED}[calls]\n{after}")
    calls_out = rule("Price", "u_customer", "new Pricing().adjust();")
    assert gate(REFUSE_LOST, calls_out)[0] == 3
    git("commit", "--message", "Declare", SETTINGS)
    assert gate(REFUSE_LOST, calls_out)[0] == 0


@pytest.mark.parametrize("options", [[], ["--invariants", "rules.inv"]])
@pytest.mark.parametrize(
    "now",
    [
        'invariant "never lost": for o in u_order: o.u_status != "lost" or o.u_status == "lost"',
        'invariant "other": for c in u_customer: c.u_tier == c.u_tier',
    ],
)
def test_a_weakened_or_removed_invariant_still_guards(now, options):
    base(REFUSE_LOST, GREET, settings="" if options else GUARDED, invariants=NEVER_LOST)
    Path("rules.inv").write_text(now)
    status, document = gate(GREET, options=options)
    assert (status, codes(document["findings"])) == (1, ["invariant-violation"])
    assert "never lost" in document["deferred"][0]
    assert gate(REFUSE_LOST, GREET, options=options)[0] == 0


def test_a_new_invariant_is_not_assumed_in_judging_the_old_ones():
    on_insert = rule("Guard", "u_order", on="insert", filter="u_status=lost", abort=True, order=900)
    base(REFUSE_LOST, settings=GUARDED, invariants=NEVER_LOST)
    Path("rules.inv").write_text(NEVER_LOST + 'invariant "no orders": not exists(o in u_order)')
    status, document = gate(on_insert)
    assert status == 1
    assert any("never lost" in each["message"] for each in document["findings"])


def test_a_renamed_invariant_is_no_loosening():
    base(REFUSE_LOST, settings=GUARDED, invariants=NEVER_LOST)
    Path("rules.inv").write_text("# Moved down.\n" + NEVER_LOST.replace("never lost", "kept"))
    status, document = gate(REFUSE_LOST, GREET)
    assert (status, document["deferred"], [each["name"] for each in document["invariants"]]) == (0, [], ["kept"])


def test_an_invariant_on_a_new_column_leaves_the_rest_of_its_file_decided_at_the_base():
    base(REFUSE_LOST, settings=GUARDED, invariants=NEVER_LOST)
    Path("rules.inv").write_text(NEVER_LOST + 'invariant "new": for b in u_box: b.u_size == b.u_size')
    calls_out = rule("Price", "u_customer", "new Pricing().adjust();")
    assert gate(REFUSE_LOST, calls_out, tables=[*TABLES, *table("u_box", u_size="integer")])[0] == 3


def test_an_invariant_cannot_go_together_with_its_column():
    base(REFUSE_LOST, GREET, settings=GUARDED, invariants=NEVER_LOST)
    SETTINGS.unlink()
    tables = [each for each in TABLES if each.get("element") != "u_status"]
    status, document = gate(GREET, tables=tables)
    assert (status, "never lost" in document["incomplete"][0]) == (3, True)


def test_a_dropped_schema_is_still_read():
    write_folder("platform", table("u_box", u_size="integer"))
    base(REVIEW, settings='fail_on = "warning"\nschemas = ["platform"]')
    SETTINGS.write_text('fail_on = "warning"')
    shutil.rmtree("platform")
    status, document = gate(REVIEW, rule("Size", "u_box", "current.u_sise = 1;"))
    assert (status, codes(document["findings"])) == (1, ["unknown-field"])


def test_settings_that_the_change_mends_do_not_stop_it():
    base(REVIEW, settings="fail_on = warning")
    SETTINGS.write_text('fail_on = "warning"')
    status, document = gate(REVIEW, GREET)
    assert (status, "defaults stand in" in document["notes"][0]) == (0, True)


def test_a_new_baseline_entry_passes_but_another_baseline_does_not():
    base(REVIEW, settings='fail_on = "warning"')
    SETTINGS.write_text('fail_on = "warning"\nbaseline = "known.json"')
    run("lint", write_folder("app", TABLES, REVIEW, too_late()), "--write-baseline", "known.json")
    status, document = gate(REVIEW, too_late())
    (accepted,) = document["accepted"]
    assert (status, accepted["is_new"], codes(accepted["hides"])) == (0, True, ["lost-write"])

    base(REVIEW, too_late())
    rules = REVIEW, too_late(), too_late(name="Another")
    SETTINGS.write_text('fail_on = "warning"\nbaseline = "other.json"')
    run("lint", write_folder("app", TABLES, *rules), "--write-baseline", "other.json")
    status, document = gate(*rules)
    assert (status, document["accepted"], len(document["deferred"])) == (1, [], 1)


def test_a_new_suppression_shows_the_old_findings_that_it_hides():
    base(REVIEW, APPROVE_MORE)
    SETTINGS.write_text('[[suppress]]\ncode = "write-conflict"\nreason = "all known"')
    status, document = gate(REVIEW, APPROVE_MORE)
    (accepted,) = document["accepted"]
    assert (status, accepted["reason"], codes(accepted["hides"])) == (0, "all known", ["write-conflict"])
    base(REVIEW, APPROVE_MORE, GREET)
    assert gate(REVIEW, APPROVE_MORE)[1]["accepted"] == []


def test_the_api_judges_as_the_command_does():
    base(REVIEW)
    write_update_set("app/new.xml", APPROVE_MORE)
    SETTINGS.write_text('exclude = ["new.xml"]')
    head, old = (knockon.load("app", revision=each, cache=False, workers=1) for each in (None, "HEAD"))
    report = knockon.gate(head, old)
    assert (report.verdict, len(report.deferred)) == ("fail", 1)


@pytest.mark.parametrize(("export", "status"), [("old/app", 1), ("old", 1), ("alone", 0)])
def test_a_base_folder_is_judged_by_its_own_settings_if_it_has_any(export, status):
    write_folder(export, TABLES, REFUSE_LOST, GREET)
    Path("old").mkdir(exist_ok=True)
    Path("old/knockon.toml").write_text(GUARDED)
    Path("old/rules.inv").write_text(NEVER_LOST)
    assert run("gate", write_folder("app", TABLES, GREET), "--base", export).exit_code == status


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ("", "The base is empty"),
        (" \n", "The base is empty"),
        ("app", "compared with itself"),
        ("./app/../app/", "compared with itself"),
        (".", "compared with itself"),
        ("linked", "compared with itself"),
        ("main", "both a path and a git revision"),
    ],
)
def test_a_base_that_is_no_earlier_version_is_refused(given, says):
    base(REVIEW)
    Path("linked").symlink_to("app")
    shutil.copytree("app", "main")
    result = run("gate", "app", "--base", given)
    assert (result.exit_code, says in result.stderr) == (2, True)


def test_an_export_that_becomes_a_link_is_compared_with_what_it_was():
    write_folder("draft", TABLES, REVIEW, APPROVE_MORE)
    base(REVIEW)
    shutil.rmtree("app")
    Path("app").symlink_to("draft")
    assert run("gate", "app", "--base", "HEAD").exit_code == 1


def test_telling_git_to_ignore_an_export_does_not_make_it_its_own_base():
    write_folder("more", GREET)
    base(REVIEW)
    Path(".gitignore").write_text("app")
    git("rm", "-r", "--cached", "app")
    assert run("gate", write_folder("app", TABLES, REVIEW, APPROVE_MORE), "more", "--base", "HEAD").exit_code == 1


def test_settings_inside_the_export_are_said_not_to_be_read():
    base(REVIEW)
    Path("app", SETTINGS).write_text('fail_on = "warning"')
    assert "--config app/knockon.toml" in gate(REVIEW, GREET)[1]["notes"][0]
