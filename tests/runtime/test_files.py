import os
from pathlib import Path

import pytest

from knockon.errors import InputError
from knockon.runtime.files import digest_of_files, read_text, write_whole
from knockon.runtime.limits import Limit


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    target = tmp_path / "report.json"
    write_whole(target, "old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_whole(target, "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("report.json", "old")]


def test_a_link_and_its_target_s_permissions_are_kept(tmp_path):
    target, link = tmp_path / "report.json", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_whole(link, "new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_digest_follows_an_edit_that_keeps_the_size_and_the_time(tmp_path):
    digests = []
    for text in ("one", "two", "one"):
        write_whole(path := tmp_path / "rule.xml", text)
        os.utime(path, (1, 1))
        digests.append(digest_of_files([str(path)]))
    assert digests[0] == digests[2] != digests[1]
    assert digest_of_files([str(path), str(tmp_path)]) == digest_of_files([str(tmp_path / "missing")]) == ""


def test_a_text_over_the_size_limit_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr("knockon.runtime.files.FILE_SIZE", Limit("the file's size", 10, "bytes"))
    write_whole(path := tmp_path / "state.json", "x" * 11)
    with pytest.raises(InputError, match="over the limit of 10 bytes"):
        read_text(path)
