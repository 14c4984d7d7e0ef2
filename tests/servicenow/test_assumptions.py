import pytest

from knockon.servicenow.assumptions import ASSUMPTIONS
from tests.support.automation import World, row
from tests.support.build import rule
from tests.support.folders import manual_page


def test_the_manual_lists_every_default():
    manual = manual_page("platform.md")
    assert [key for key, text in ASSUMPTIONS.items() if f"| {key} | {text} |" not in manual] == []


@pytest.mark.parametrize(("due", "is_empty"), [("", True), ("2020-01-01 00:00:00", False)])
def test_a_filter_that_meets_an_empty_date_names_the_default(due, is_empty):
    late = rule("Late", "incident", "gs.info(1);", filter="due_date<2024-01-01 00:00:00")
    world = World(late, incident=[row("I1", 1, due_date=due)]).do("update incident I1 set description=x")
    assert ("Late" not in world.fired, "P69" in world.outcome.assumptions) == (is_empty, is_empty)
