from knockon.servicenow.assumptions import ASSUMPTIONS
from tests.support.folders import manual_page


def test_the_manual_lists_every_default():
    manual = manual_page("platform.md")
    assert [key for key, text in ASSUMPTIONS.items() if f"| {key} | {text} |" not in manual] == []
