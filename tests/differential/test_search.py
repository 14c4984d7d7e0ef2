from knockon.checks.cascade import rival_writes, tied_pairs
from tests.differential import conflicts

# Worlds in which random trials meet a conflict.
SEEDS = (6, 165)


def verdicts():
    return [verdict for seed in SEEDS for verdict in conflicts.judge(None, seed).values()]


def test_the_search_confirms_the_conflicts_that_random_trials_meet():
    assert set(verdicts()) == {conflicts.CONFIRMED}


def test_a_search_that_asks_nothing_is_caught(monkeypatch):
    for module in (rival_writes, tied_pairs):
        monkeypatch.setattr(module, "are_rivals", lambda first, second: False)
    assert set(verdicts()) == {conflicts.MISSED}
