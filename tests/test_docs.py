import re

from knockon.frontend.invariants.parsing import parse_invariants
from tests.support.build import program
from tests.support.folders import ROOT, manual_page


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def test_the_invariants_in_the_manual_are_valid():
    blocks = re.findall(r"```\n(.*?)```", manual_page("invariants.md"), re.DOTALL)
    text = "\n".join(block for block in blocks if "\ninvariant " in block)
    assert len(parse_invariants(text, program().schema)) == len(re.findall("^invariant ", text, re.MULTILINE)) > 0
