import pytest

from knockon.runtime import cache


@pytest.fixture(autouse=True, scope="session")
def away_from_the_users_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KNOCKON_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cache_folder(tmp_path_factory, monkeypatch):
    """An empty cache, for one test."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("KNOCKON_CACHE", str(folder))
    monkeypatch.setattr(cache, "_latest", {})
    return folder
