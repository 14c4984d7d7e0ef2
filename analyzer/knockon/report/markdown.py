"""A short summary for a pull request."""

import re
from collections.abc import Iterable, Sequence

from knockon.ir.findings import Acceptance, Finding, Report, Severity
from knockon.report import wording
from knockon.report.behaviour import behaviour_blocks
from knockon.report.terminal import one_line
from knockon.report.text import folded

MOST_ITEMS = 15

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$!]|(?<!\w)_|_(?!\w)|__")
# What a forge would turn into a mention, a reference, an emoji or a link.
_LIVE = re.compile(r"[@#]\w|:[\w+-]+:|://|www\.")


def report_markdown(report: Report) -> str:
    grave = folded(finding for finding in report.findings if finding.severity is not Severity.NOTE)
    changes = [_item(_text(block.headline), block.lines()) for block in behaviour_blocks(report)]
    blocks = [
        f"### knockon: {wording.headline(report).removesuffix('.')}",
        _whole_section("Incomplete", [f"- {_text(reason)}" for reason in wording.shortfalls(report)]),
        _whole_section("Not applied", [f"- {_text(sentence)}" for sentence in report.deferred]),
        _section("Findings", list(map(_finding, grave))),
        _whole_section("Accepted", list(map(_acceptance, report.accepted))),
        _section("Behaviour changes", changes),
        _section("Fixed", [f"- `{each.code}` {_text(each.message)}" for each in report.fixed or ()]),
        _section("Invariants", [f"- {_text(wording.invariant_sentence(each))}" for each in report.invariants]),
        _section("Undecided", [f"- {_text(f'{each.question} ({each.reason})')}" for each in report.undecided]),
        " ".join(map(_text, wording.caveats(report))),
    ]
    return "\n\n".join(filter(None, blocks))


def _section(title: str, items: Sequence[str]) -> str:
    rest = [f"- and {len(items) - MOST_ITEMS:,} more"] if len(items) > MOST_ITEMS else []
    return _whole_section(title, [*items[:MOST_ITEMS], *rest])


def _whole_section(title: str, items: Sequence[str]) -> str:
    return "\n".join([f"#### {title}\n", *items]) if items else ""


def _acceptance(acceptance: Acceptance) -> str:
    first, *hidden = map(_text, wording.acceptance_lines(acceptance))
    rest = [f"and {len(hidden) - MOST_ITEMS:,} more"] if len(hidden) > MOST_ITEMS else []
    return "\n  - ".join([f"- {first}", *hidden[:MOST_ITEMS], *rest])


def _finding(group: Sequence[Finding]) -> str:
    first = group[0]
    also = f" The same goes for {', '.join(each.field for each in group[1:])}." if group[1:] else ""
    return _item(f"**{first.severity}** `{first.code}` {_text(first.message + also)}", wording.full_lines(first)[1:])


def _item(headline: str, details: Iterable[str]) -> str:
    lines = [one_line(line) for line in details]
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    body = ["<details><summary>Details</summary>", "", fence, *lines, fence, "", "</details>"]
    return "\n".join([f"- {headline}", *(f"  {line}".rstrip() for line in body)])


def _text(text: str) -> str:
    """Users' text, which stays text: words that a forge would act on go into code spans."""
    words = one_line(text).split(" ")
    return " ".join(
        f"`{word.replace('`', chr(39))}`" if _LIVE.search(word) else _MARKUP.sub(_escaped, word) for word in words
    )


def _escaped(markup: re.Match[str]) -> str:
    return "".join(f"\\{mark}" for mark in markup[0])
