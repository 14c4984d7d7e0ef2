"""Compares the parse of every filter in some exports with the platform's own, which its <item> children give.

python -m tests.benchmarks.filter_items PATH...
"""

import sys
from collections import Counter
from pathlib import Path

from lxml import etree

from knockon.frontend.encoded_query import field_path, parse_query
from knockon.ir.queries import Operator

PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)


def conditions(data):
    """Every element with <item> children that are terms, those inside payloads included."""
    try:
        root = etree.fromstring(data.strip(), PARSER)
    except etree.XMLSyntaxError:
        return
    yield from root.xpath("//*[item[@endquery]]")
    for payload in root.iter("payload"):
        yield from conditions((payload.text or "").encode())


def itemised(condition):
    alternatives = []
    for item in condition.iterfind("item"):
        if item.get("endquery") == "true" or item.get("operator").startswith(("ORDERBY", "GROUPBY", "TRENDBY")):
            continue
        if item.get("newquery") == "true" or not alternatives:
            alternatives.append([])
        if item.get("or") != "true" or not alternatives[-1]:
            alternatives[-1].append([])
        alternatives[-1][-1].append((field_path(item.get("field")), item.get("operator"), item.get("value")))
    return alternatives


def parsed(condition):
    def spelt(term):
        if term.operator is Operator.TEXT_SEARCH:
            return (term.operator.value,), "=", term.value
        return term.path, term.operator.value, term.value

    alternatives = parse_query(condition.text or "").alternatives
    return [[[spelt(term) for term in clause] for clause in clauses] for clauses in alternatives]


def verdict(condition):
    ours, theirs = parsed(condition), itemised(condition)
    if ours == theirs:
        return "agree"
    listed = {path for clauses in theirs for clause in clauses for path, _, _ in clause}
    flat = [[term for clauses in each for clause in clauses for term in clause] for each in (ours, theirs)]
    is_read = all(operator != Operator.UNKNOWN for _, operator, _ in flat[0])
    # An instance writes no item for some terms, and none at all for some filters.
    if is_read and [term for term in flat[0] if term[0] in listed] == flat[1] != flat[0]:
        return "agree with the items there are" if theirs else "parse, and have no items"
    return "differ"


def verdicts(paths):
    """The file, the element and the verdict of each filter."""
    for path in paths:
        for file in sorted(path.rglob("*.xml")) if path.is_dir() else [path]:
            data = file.read_bytes()
            yield from ((file, each, verdict(each)) for each in (conditions(data) if b"endquery" in data else ()))


if __name__ == "__main__":
    counts = Counter()
    for file, condition, result in verdicts(map(Path, sys.argv[1:])):
        counts["business rules" if condition.getparent().tag == "sys_script" else "other records", result] += 1
        if result == "differ":
            print(f"{file}\n  parsed: {parsed(condition)}\n  items:  {itemised(condition)}")
    for (owner, result), count in sorted(counts.items()):
        print(f"{count:6,} filters of {owner} {result}")
    sys.exit(1 if not counts or ("business rules", "differ") in counts else 0)
