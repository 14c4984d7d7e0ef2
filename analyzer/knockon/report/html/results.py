"""The results as markup, which reads and prints without any script. Every text goes in as a text node."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias
from urllib.parse import quote

from lxml import etree

from knockon.checks.catalog import all_checks
from knockon.checks.manual import plain
from knockon.ir.findings import Acceptance, Finding, InvariantResult, Place, Report, Severity
from knockon.ir.program import Program
from knockon.ir.source import RuleRef
from knockon.report import wording
from knockon.report.behaviour import Block, behaviour_blocks
from knockon.report.html.atlas import rule_key, subject_key
from knockon.report.terminal import printable
from knockon.report.witness import witness_lines

Element: TypeAlias = etree._Element
Content: TypeAlias = "Element | str | Iterable[Content] | None"

# With more errors and warnings than this, they start folded.
_MOST_UNFOLDED = 8


def results_markup(program: Program, report: Report) -> str:
    writer = _Writer(program)
    grave = [each.severity is not Severity.NOTE for each in report.findings]
    few = sum(grave) <= _MOST_UNFOLDED
    findings = [writer.finding(each, few and grave[n], id=f"finding-{n}") for n, each in enumerate(report.findings)]
    heading = "Findings" if report.fixed is None else "New findings"
    page = _tag(
        "div",
        _tag("h1", wording.headline(report).removesuffix(".")),
        (_tag("p.quiet", line) for line in wording.caveats(report)),
        _section("Incomplete", [_tag("p", reason) for reason in report.incomplete]),
        _section("Not applied", [_tag("p", sentence) for sentence in report.deferred]),
        _section(heading, findings, _filters(report.findings)),
        _section("Accepted", [_acceptance(each) for each in report.accepted]),
        _section("Behaviour changes", [writer.change(each) for each in behaviour_blocks(report)]),
        _section("Fixed", [writer.finding(each, False) for each in report.fixed or ()]),
        _section("Invariants", [_invariant(each) for each in report.invariants]),
        _folded("Undecided", [_tag("li", each.question, ": ", each.reason) for each in report.undecided]),
        _folded(
            "Not understood",
            [writer.gap_line(each.rule, each.reason, Place(each.span)) for each in report.coverage.gaps],
        ),
    )
    return etree.tostring(page, method="html", encoding="unicode")


def _tag(name: str, *content: Content, **attributes: str) -> Element:
    """`name` may end in `.class`."""
    tag, *classes = name.split(".")
    element = etree.Element(tag, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), printable(value))
    last = None
    for item in _flattened(content):
        if not isinstance(item, str):
            element.append(last := item)
        elif last is None:
            element.text = (element.text or "") + printable(item)
        else:
            last.tail = (last.tail or "") + printable(item)
    return element


def _flattened(content: Iterable[Content]) -> Iterator[Element | str]:
    for item in content:
        if isinstance(item, str | etree._Element):
            yield item
        elif item is not None:
            yield from _flattened(item)


def _section(title: str, items: Sequence[Element], controls: Content = None) -> Element | None:
    return _tag("section", _tag("h2", title), controls, items) if items else None


def _folded(title: str, items: Sequence[Element]) -> Element | None:
    return _tag("details.list", _tag("summary", f"{title} ({len(items):,})"), _tag("ul", items)) if items else None


def _filters(findings: Sequence[Finding]) -> Element:
    codes = sorted(Counter(finding.code for finding in findings).items())
    present = {finding.severity for finding in findings}
    severities = (_tag("option", each, value=each) for each in Severity if each in present)
    return _tag(
        "div.filters",
        _tag("input", id="text-filter", type="search", placeholder="Filter by any text", aria_label="Filter by text"),
        _tag(
            "select", _tag("option", "any severity", value=""), severities, id="severity-filter", aria_label="Severity"
        ),
        _tag(
            "select",
            _tag("option", "any code", value=""),
            (_tag("option", f"{code} ({count})", value=code) for code, count in codes),
            id="code-filter",
            aria_label="Code",
        ),
        _tag("output.quiet", id="shown"),
    )


def _acceptance(acceptance: Acceptance) -> Element:
    first, *hidden = wording.acceptance_lines(acceptance)
    return _tag("div", _tag("p", first), _tag("ul", (_tag("li", line) for line in hidden)))


def _invariant(result: InvariantResult) -> Element:
    summary = _tag(
        "summary",
        _tag(f"span.badge.{result.verdict}", result.verdict),
        _tag("span", wording.invariant_sentence(result)),
    )
    calls = result.undeclared_calls
    facts: dict[str, Sequence[Content]] = {
        "Assumes": [_tag("p", each) for each in result.assumptions],
        "To declare": [_tag("pre", "\n".join(wording.declarations(calls)))] if calls else [],
    }
    return _tag("details.card", summary, _facts(facts))


class _Writer:
    """The parts that link into the explorer."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def finding(self, finding: Finding, unfolded: bool, **attributes: str) -> Element:
        names = wording.listed([rule.name for rule in finding.rules if rule.name not in finding.message], 2)
        summary = _tag(
            "summary",
            _tag(f"span.badge.{finding.severity}", finding.severity),
            _tag("code.code", finding.code),
            _tag("span.message", finding.message, " ", _tag("span.quiet", names)),
        )
        check = all_checks().get(finding.code)
        facts: dict[str, Sequence[Content]] = {
            "About": self._subject(finding.table, finding.field),
            "Rules": [self._rule(rule) for rule in finding.rules],
            "Where": [self._place(place) for place in wording.places_of(finding)],
            "Details": [_tag("p", sentence) for sentence in finding.details],
            "Verdict": [finding.verdict] if finding.verdict else [],
            "Witness": [_tag("pre.witness", "\n".join(witness_lines(finding.witness)))] if finding.witness else [],
            "Assumes": [_tag("p", each) for each in finding.assumptions],
            "Why it matters": [plain(check.page.why)] if check else [],
            "Fix": [finding.fix] if finding.fix else [],
            "Fingerprint": [_tag("code", finding.fingerprint)] if finding.fingerprint else [],
        }
        attributes |= {"data_severity": finding.severity, "data_code": finding.code} | (
            {"open": ""} if unfolded else {}
        )
        return _tag("details.card", summary, _facts(facts), **attributes)

    def change(self, block: Block) -> Element:
        facts: dict[str, Sequence[Content]] = {
            "Rules": [self._rule(rule) for rule in block.rules],
            "Witness": [_tag("pre.witness", "\n".join(block.lines()))],
        }
        summary = _tag("summary", _tag("span.badge", block.verdict), _tag("span.message", block.headline))
        return _tag("details.card", summary, _facts(facts), open="")

    def gap_line(self, rule: RuleRef | None, reason: str, place: Place) -> Element:
        return _tag("li", self._rule(rule) if rule else None, " ", reason, " ", _tag("span.path", _location(place)))

    def _rule(self, rule: RuleRef) -> Element:
        if rule.sys_id not in self._program.by_id:
            return _tag("span.link", rule.name)
        return _link(rule_key(rule.sys_id), rule.name)

    def _subject(self, table: str, field: str) -> list[Element]:
        links = [_link(subject_key(self._program, table, ""), table)] if table else []
        return [*links, _link(subject_key(self._program, table, field), field)] if table and field else links

    def _place(self, place: Place) -> Element:
        caption = _tag("span.path", _location(place), " ", wording.place_role(place))
        return _tag("div", caption, _tag("pre", place.span.excerpt) if place.span.excerpt else None)


def _facts(facts: dict[str, Sequence[Content]]) -> Element:
    return _tag("dl", ((_tag("dt", name), _tag("dd", content)) for name, content in facts.items() if content))


def _link(key: str, text: str) -> Element:
    return _tag("a.link", text, href=f"#{quote(key, safe=':', errors='replace')}")


def _location(place: Place) -> str:
    return wording.located(place.span) if place.span.path else ""
