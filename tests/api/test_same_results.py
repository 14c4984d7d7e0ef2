"""Neither the cache, nor the number of workers, nor sharding changes a result."""

import pickle
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import pytest

import knockon
from knockon.api import gating
from knockon.ir.rules import Rule
from knockon.runtime import cache, store
from knockon.search.jobs import Job
from tests.support.build import include, record, rule, table
from tests.support.command_line import write_folder
from tests.support.export_files import SAMPLES

pytestmark = pytest.mark.usefixtures("cache_folder")

STAGES = "var Stages = Class.create(); Stages.prototype = {next: function () { return new Names().of(); }};"
NAMES = "var Names = Class.create(); Names.prototype = {of: function () { return '%s'; }};"
LOG = """var log = new GlideRecord(current.u_log_table + '' || 'u_log');
log.u_text = 'saved';
if (!log.insert()) current.setAbortAction(true);"""
WORLD = {
    "claims": table("u_claim", u_amount="integer", u_stage="string"),
    "audit": rule("Audit", "u_claim", filter="u_amount>10", set="u_stage=audit"),
    "pay": rule("Pay", "u_claim", "if (gs.getProperty('pay') == 'yes') current.u_stage = new Stages().next();"),
    "stages": include("Stages", STAGES),
    "names": include("Names", NAMES % "pay"),
    "property": record("sys_properties", "pay", name="pay", value="yes"),
    "late": rule("Late", "u_note", "current.u_seen = 'yes';", when="after"),
    "never": rule("Never", "u_note", filter="u_size>5^u_size<6", set="u_kind=odd"),
    "open": rule("Open", "u_task", "current.u_owner = 'desk';\n" + LOG),
    "close": rule("Close", "u_task", "current.u_owner = 'nobody';", order=200),
}
# Each changes the report, most of them through something other than the text of the rules reported.
EDITS = {
    "a rule": {"audit": rule("Audit", "u_claim", filter="u_amount>10", set="u_stage=pay")},
    "a line": {"pay": rule("Pay", "u_claim", "\n\ncurrent.u_stage = 'pay';")},
    "a rule removed": {"audit": []},
    "an include's include": {"names": include("Names", NAMES % "audit")},
    "an include removed": {"names": []},
    "a property": {"property": record("sys_properties", "pay", name="pay", value="no")},
    "the dictionary": {"claims": table("u_claim", u_amount="integer", u_stage="journal_input")},
    "an inferred type": {"other": rule("Other", "u_x", "var n = new GlideRecord('u_note'); n.get('u_size', 1.5);")},
    "a later save": {"other": rule("Save", "u_note", "current.update();", when="after", order=200)},
    "a rule that only the replay meets": {"other": rule("Refuse", "u_log", on="insert", abort=True)},
}


def checked(folder, **options):
    return knockon.check(knockon.load(folder, workers=1, **options))


@pytest.mark.parametrize("edit", EDITS)
def test_the_cache_follows_every_edit(tmp_path, edit):
    before = checked(write_folder(tmp_path, *WORLD.values()))
    folder = write_folder(tmp_path, *(WORLD | EDITS[edit]).values())
    assert checked(folder) == checked(folder, cache=False) != before


def test_the_cache_follows_the_settings_and_the_invariants(tmp_path):
    folder = write_folder(tmp_path / "app", *WORLD.values(), rule("Call", "u_claim", "new Vendor().send(current);"))
    config, policy = tmp_path / "knockon.toml", tmp_path / "policy.inv"
    reports = []
    for calls, banned in (("", 0), ('"Vendor.send" = []', 0), ('"Vendor.send" = []', 1)):
        config.write_text(f'invariants = ["policy.inv"]\n[calls]\n{calls}\n')
        policy.write_text(f'invariant "positive":\n    for c in u_claim: c.u_amount != {banned}\n')
        reports.append(checked(folder, config=config))
        assert reports[-1] == checked(folder, config=config, cache=False)
    assert reports[0] != reports[1] != reports[2]


@pytest.fixture
def done(monkeypatch):
    """Counts the jobs that are run on rules and on questions, by name."""
    counts, for_each_result = Counter(), cache.for_each_result

    def counted(function, shared, jobs, *rest, **options):
        counts.update(job.name for job in jobs if isinstance(job, Rule))
        counts.update(job.question.question for job in jobs if isinstance(job, Job))
        for_each_result(function, shared, jobs, *rest, **options)

    monkeypatch.setattr(cache, "for_each_result", counted)
    return counts


def test_only_what_an_edit_touches_is_worked_out_again(tmp_path, done):
    checked(write_folder(tmp_path, *WORLD.values()))
    done.clear()
    checked(tmp_path)
    assert not done
    checked(write_folder(tmp_path, *(WORLD | EDITS["a rule"]).values()))
    assert {name for name in done if "u_claim" not in name} == {"Audit"}


@pytest.mark.parametrize("edit", EDITS)
def test_what_the_gate_shares_between_versions_changes_nothing(tmp_path, monkeypatch, edit):
    def gated(use_cache):
        return knockon.gate(*gating.load_versions(head, base, config=None, cache=use_cache, workers=1))

    base = write_folder(tmp_path / "base", *WORLD.values())
    head = [base, write_folder(tmp_path / "edits", *EDITS[edit].values())]
    reports = [gated(use_cache) for use_cache in (False, True, True)]
    monkeypatch.setattr(gating, "sharing_results", nullcontext)
    assert reports == [gated(use_cache=False)] * 3


def test_the_gate_works_once_on_a_rule_that_both_versions_have(tmp_path, done):
    base = write_folder(tmp_path / "base", *WORLD.values())
    head = [base, write_folder(tmp_path / "edits", *EDITS["a rule"].values())]
    knockon.gate(*gating.load_versions(head, base, config=None, cache=False, workers=1))
    assert done["Audit"] == 2 * done["Late"] > 0


def test_a_cache_inside_an_export_is_not_read_as_part_of_it(tmp_path, monkeypatch):
    monkeypatch.setenv("KNOCKON_CACHE", write_folder(tmp_path, *WORLD.values()))
    assert checked(tmp_path) == checked(tmp_path, cache=False)
    assert Path(tmp_path, store.FILE_NAME).exists()


@pytest.mark.usefixtures("eager_workers")
@pytest.mark.parametrize("sample", ["service-desk", "automation"])
def test_workers_and_the_cache_change_nothing(sample):
    alone = checked(SAMPLES / sample, cache=False)
    assert alone.findings
    assert knockon.check(knockon.load(SAMPLES / sample, workers=3)) == alone
    assert checked(SAMPLES / sample) == alone


def test_work_can_be_sent_to_workers_that_are_not_forked(tmp_path, monkeypatch):
    def sent(function, shared, jobs, receive, **_):
        function, shared, jobs = pickle.loads(pickle.dumps((function, shared, jobs)))
        for index, job in enumerate(jobs):
            receive(index, function(shared, job))

    expected = checked(write_folder(tmp_path, *WORLD.values()), cache=False)
    monkeypatch.setattr(cache, "for_each_result", sent)
    assert checked(tmp_path) == expected


@pytest.mark.usefixtures("eager_workers")
@pytest.mark.parametrize("depth", [240, 400])
def test_deep_code_survives_workers_and_the_cache(tmp_path, depth):
    script = f"current.u_stage = current.u_stage{'.trim()' * depth};"
    folder = write_folder(tmp_path, *WORLD.values(), rule("Deep", "u_claim", script))
    alone = knockon.lint(knockon.load(folder, workers=1, cache=False))
    for _ in range(2):
        assert knockon.lint(knockon.load(folder, workers=2)) == alone


@pytest.mark.parametrize("parts", [2, 5])
def test_shards_add_up_to_the_whole(parts):
    desk = knockon.load(SAMPLES / "service-desk", workers=1, cache=False)
    whole, *shards = (knockon.check(desk, shard=each) for each in [(1, 1), *((n + 1, parts) for n in range(parts))])
    assert {each.fingerprint for shard in shards for each in shard.findings} == {
        each.fingerprint for each in whole.findings
    }
    assert sum(shard.questions for shard in shards) == whole.questions
