from pathlib import Path

from knockon.servicenow.assumptions import ASSUMPTIONS


def test_the_manual_lists_every_default():
    manual = (Path(__file__).parents[2] / "docs" / "platform.md").read_text(encoding="utf-8")
    assert [key for key, text in ASSUMPTIONS.items() if f"| {key} | {text} |" not in manual] == []
