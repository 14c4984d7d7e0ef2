import pytest


@pytest.fixture(autouse=True)
def faults_are_raised(monkeypatch):
    """Many tests here ask only that nothing false is proved, which a fault reported as `unknown` would satisfy."""
    monkeypatch.setenv("KNOCKON_DEBUG", "1")
