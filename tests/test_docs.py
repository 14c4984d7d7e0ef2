import re

from knockon.frontend.invariants.parsing import parse_invariants
from tests.support.build import program
from tests.support.folders import ROOT, manual_page


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_invariants_in_the_manual_are_valid():
    blocks = re.findall(r"```\n(.*?)```", manual_page("invariants.md"), re.DOTALL)
    text = "\n".join(block for block in blocks if "\ninvariant " in block)
    assert len(parse_invariants(text, program().schema)) == len(re.findall("^invariant ", text, re.MULTILINE)) > 0
