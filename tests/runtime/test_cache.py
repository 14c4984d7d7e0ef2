import json
import pkgutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum
from importlib import import_module
from pathlib import Path

import pytest

from knockon import ir
from knockon.ir.expressions import UNDEFINED, Apply, Const, Op
from knockon.ir.settings import Settings
from knockon.runtime import cache, store
from knockon.runtime.cache import Stage, sharing_results
from knockon.runtime.codec import Codec, builder, digest, parts_getter

CACHED = Settings(use_cache=True)

pytestmark = pytest.mark.usefixtures("cache_folder")


def shout(done, word):
    done.append(word)
    return word.upper()


class Unshoutable(str):
    def upper(self):
        raise KeyboardInterrupt


SHOUTING = Stage("shouting", shout, key=lambda _, word: word.removeprefix("?"))


def work_for(*words, stage=SHOUTING, settings=CACHED):
    """The jobs that a new process would have to do."""
    done = []
    assert stage.run(done, words, settings) == [word.upper() for word in words]
    return done


def alter(folder, statement):
    with closing(sqlite3.connect(folder / store.FILE_NAME)) as database, database:
        database.execute(statement)


def test_only_unknown_jobs_are_run():
    assert work_for("a", "b", "?") == ["a", "b", "?"]
    assert work_for("c", "b", "?") == ["c", "?"]


def test_without_the_cache_nothing_is_read_or_written(cache_folder):
    work_for("a", settings=Settings())
    assert not list(cache_folder.iterdir())
    work_for("a")
    assert work_for("a", settings=Settings()) == ["a"]


def test_an_entry_counts_only_while_its_stamp_holds():
    def stamped(stamp):
        return Stage("shouting", shout, SHOUTING.key, lambda *_: stamp)

    runs = [len(work_for("a", stage=stamped(stamp))) for stamp in ("1", "1", "2", None, None, "2")]
    assert runs == [1, 0, 1, 1, 1, 0]


@pytest.mark.parametrize("settings", [CACHED, Settings()])
def test_shared_results_last_only_as_long_as_asked(cache_folder, settings):
    with sharing_results():
        assert work_for("a", "?", settings=settings) == ["a", "?"]
        (cache_folder / store.FILE_NAME).unlink(missing_ok=True)
        assert work_for("a", "b", "?", settings=settings) == ["b", "?"]
    assert work_for("a", settings=settings) == ["a"]


def test_an_interrupted_run_keeps_what_it_has_written(monkeypatch):
    monkeypatch.setattr(cache, "_PIECE", 0)
    with pytest.raises(KeyboardInterrupt):
        SHOUTING.run([], ["a", "b", Unshoutable("c")], Settings(use_cache=True, workers=1))
    assert work_for("a", "b", "c") == ["c"]


def test_other_code_reads_no_entry(monkeypatch):
    work_for("a")
    monkeypatch.setattr(store, "code_version", lambda: b"another checkout")
    assert work_for("a") == ["a"]


def test_the_version_follows_the_files(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_PACKAGE", tmp_path)
    versions = set()
    for text in ("one", "two"):
        (tmp_path / "library.js").write_text(text)
        versions.add(store.code_version.__wrapped__())
    assert len(versions) == 2


DAMAGE = {
    "deleted": lambda folder: (folder / store.FILE_NAME).unlink(),
    "overwritten": lambda folder: (folder / store.FILE_NAME).write_bytes(b"no database" * 1000),
    "cut short": lambda folder: (folder / store.FILE_NAME).write_bytes((folder / store.FILE_NAME).read_bytes()[:5000]),
    "one letter": lambda folder: alter(folder, """UPDATE entries SET content = CAST(' [[],["B"]]' AS BLOB)"""),
    "wrong type": lambda folder: alter(folder, "UPDATE entries SET content = 7"),
    "wrong columns": lambda folder: alter(folder, "ALTER TABLE entries DROP COLUMN day"),
    "no JSON": lambda _: store.keep({"shoutinga": " {"}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_costs_one_run_and_is_mended(cache_folder, damage):
    work_for("a")
    DAMAGE[damage](cache_folder)
    assert [work_for("a"), work_for("a")] == [["a"], []]


def test_a_cache_that_cannot_be_made_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KNOCKON_CACHE", str(tmp_path / "file" / "cache"))
    assert [work_for("a"), work_for("a")] == [["a"], ["a"]]


def test_a_cache_that_another_run_holds_is_left_alone(cache_folder, monkeypatch):
    monkeypatch.setattr(store, "_WAIT_SECONDS", 0)
    work_for("a")
    with closing(sqlite3.connect(cache_folder / store.FILE_NAME)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert work_for("a") == ["a"]
    assert work_for("a") == []


def test_entries_unused_for_longest_make_room(cache_folder, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 200_000)
    for day in range(60):
        monkeypatch.setattr(store, "_today", lambda day=day: day)
        store.keep({str(day): "x" * 10_000})
        assert store.fetch(["0"])
    assert set(store.fetch(["0", "1", "59"])) == {"0", "59"}
    assert (cache_folder / store.FILE_NAME).stat().st_size < 250_000


@pytest.mark.parametrize("usual", ["", "relative"])
def test_the_cache_is_the_users_and_never_in_the_project(monkeypatch, usual):
    monkeypatch.delenv("KNOCKON_CACHE")
    monkeypatch.delenv("LOCALAPPDATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", usual)
    assert store.cache_folder() == Path.home() / ".cache" / "knockon"


def test_values_come_back_with_their_types_and_their_sharing():
    codec, shared = Codec(), Const("\ud800")
    constants = tuple(map(Const, (1, 1.0, True, "1", None, UNDEFINED, float("nan"), -0.0)))
    value = {("a", 1): [Apply(Op.ADD, (shared, shared, *constants))], "b": frozenset({Op.ADD})}
    revived = codec.decode(codec.encode(value))
    assert repr(revived) == repr(value)
    first, second, *_ = revived["a", 1][0].operands
    assert first is second


@pytest.mark.parametrize(
    "name",
    [
        "os:system",
        "pathlib:Path",
        "knockon.runtime.store:Path",
        "knockon.runtime.store:keep",
        "knockon.errors:InputError",
    ],
)
def test_nothing_but_the_packages_own_data_is_built(name):
    with pytest.raises(TypeError, match="is no dataclass"):
        Codec().decode(json.dumps([[name], ["x", [0, 0]]]))


def test_every_enum_and_dataclass_of_the_ir_can_be_stored():
    modules = [import_module(each.name) for each in pkgutil.walk_packages(ir.__path__, "knockon.ir.")]
    kinds = {kind for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    members = [member for kind in kinds if issubclass(kind, Enum) for member in kind]
    assert Op.ADD in members
    value = [members, {Const(1)}, CACHED]
    assert Codec().decode(Codec().encode(value)) == value


def test_fields_that_are_not_positional_come_back():
    @dataclass(frozen=True)
    class Odd:
        first: int = field(kw_only=True)
        second: int = field(init=False, default=2)

    assert builder(Odd)(*parts_getter(Odd)(Odd(first=1))) == Odd(first=1)


def as_path(_, word):
    return Path(word)


class Undecodable(Codec):
    def decode(self, text):
        raise AttributeError


@pytest.mark.usefixtures("eager_workers")
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("function", "codec"), [(as_path, Codec()), (shout, Undecodable())])
def test_a_result_that_cannot_be_stored_or_loaded_is_still_given(function, codec, workers):
    stage, settings = Stage("odd", function, SHOUTING.key, codec=codec), Settings(use_cache=True, workers=workers)
    for _ in ("cold", "warm"):
        assert stage.run([], "abc", settings) == [function([], word) for word in "abc"]


def test_what_one_locale_stored_another_does_not_load(monkeypatch):
    """File names are decoded by the locale, and results hold them."""
    before = store.code_version.__wrapped__()
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: "ascii")
    assert store.code_version.__wrapped__() != before


def test_digests_tell_apart_what_python_holds_equal():
    assert len({digest(Const(value)) for value in (1, 1.0, True, "1")}) == 4
