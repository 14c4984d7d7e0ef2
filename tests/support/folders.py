"""Where the project's own files are."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def manual_page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")
