from pathlib import Path

import pytest

from tests.support.build import rule
from tests.support.command_line import codes, run, run_json, write_folder, write_update_set
from tests.support.git import commit, git
from tests.support.orders import (
    APPROVE,
    APPROVE_MORE,
    GREET,
    NEVER_LOST,
    PROMOTE,
    REFUSE_LOST,
    REVIEW,
    TABLES,
    too_late,
)


def gate(before, after, *options):
    return run_json(
        "gate", write_folder("new", TABLES, *after), "--base", write_folder("old", TABLES, *before), *options
    )


@pytest.fixture
def repository():
    commit(REVIEW, APPROVE, too_late())


def test_a_harmless_commit_passes_and_a_harmful_one_fails(repository):
    commit(REVIEW, APPROVE, too_late(), GREET)
    status, document = run_json("gate", "app", "--base", "HEAD~1")
    assert (status, document["findings"]) == (0, [])

    commit(REVIEW, APPROVE_MORE, GREET)
    Path("app", "notes.txt").write_text("staged")
    git("add", "app/notes.txt")
    before = git("status", "--porcelain")
    status, document = run_json("gate", "app", "--base", "HEAD~1")
    assert (status, codes(document["findings"]), codes(document["fixed"])) == (1, ["write-conflict"], ["lost-write"])
    assert document["fixed"][0]["rules"][0]["path"].startswith("app/sys_script_")
    assert git("status", "--porcelain") == before


def test_a_folder_that_the_revision_lacks_is_all_new(repository):
    _, document = run_json("gate", write_folder("other", TABLES, too_late()), "--base", "main")
    assert codes(document["findings"]) == ["lost-write"]


def test_an_unknown_revision_and_a_shallow_clone_give_the_remedy(repository, tmp_path):
    commit(REVIEW)
    git("clone", "--depth", "1", tmp_path.as_uri(), "shallow")
    unknown, shallow = run("gate", "app", "--base", "mian"), run("gate", "shallow/app", "--base", "HEAD~1")
    assert (unknown.exit_code, shallow.exit_code) == (2, 2)
    assert "git fetch" in unknown.stderr
    assert "--unshallow" in shallow.stderr


def test_outside_a_repository_the_base_must_be_a_path(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    result = run("gate", write_folder("app", TABLES, REVIEW), "--base", "main")
    assert result.exit_code == 2
    assert "earlier export" in result.stderr


def test_an_update_set_is_applied_on_top_of_the_base():
    base = write_folder("old", TABLES, REVIEW, APPROVE, too_late())
    status, document = run_json("gate", write_update_set("set.xml", APPROVE_MORE), "--base", base)
    assert (status, codes(document["findings"]), document["fixed"]) == (1, ["write-conflict"], [])
    (change,) = document["behaviour_changes"]
    assert (change["table"], change["field"]) == ("u_order", "u_status")
    assert change["before"] != change["after"]


def test_an_old_conflict_that_the_change_newly_reaches_is_not_new():
    rivals = [rule(name, "u_customer", set=f"u_name={name}") for name in ("One", "Two")]
    status, document = gate(rivals, [*rivals, PROMOTE])
    assert (status, codes(document["findings"]), document["fixed"]) == (0, [], [])


def test_a_conflict_that_becomes_graver_is_new():
    later = rule("Approve", "u_order", filter="u_total<=2000", set="u_status=approved", order=200)
    assert gate([REVIEW, later], [REVIEW, APPROVE_MORE])[0] == 1
    status, document = gate([REVIEW, APPROVE_MORE], [REVIEW, later])
    assert (status, document["findings"], document["fixed"]) == (0, [], [])


def test_a_finding_that_goes_out_of_sight_is_not_fixed():
    _, document = gate([too_late()], [too_late("if (")])
    assert document["fixed"] == []
    assert any("no longer fully understood" in each["reason"] for each in document["undecided"])


@pytest.mark.parametrize(("base_calls_out", "status"), [(False, 3), (True, 0)])
def test_an_unknown_invariant_fails_only_if_the_base_decided_it(base_calls_out, status):
    Path("rules.inv").write_text(NEVER_LOST)
    calls_out = rule("Price", "u_customer", "new Pricing().adjust();")
    before = [REFUSE_LOST, calls_out] if base_calls_out else [REFUSE_LOST]
    assert gate(before, [REFUSE_LOST, calls_out, REVIEW], "--invariants", "rules.inv")[0] == status


def test_deleting_the_only_guard_breaks_an_invariant():
    Path("rules.inv").write_text(NEVER_LOST)
    status, document = gate([REFUSE_LOST, GREET], [GREET], "--invariants", "rules.inv")
    assert (status, codes(document["findings"])) == (1, ["invariant-violation"])
