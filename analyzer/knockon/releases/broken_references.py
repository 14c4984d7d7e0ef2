"""Finds `broken-reference`."""

from collections.abc import Mapping

from knockon.checks.release.broken_reference import CHECK
from knockon.ir.findings import Finding, Place
from knockon.ir.source import Span
from knockon.ir.uses import Name
from knockon.releases.findings import about_use, one_each, titled, whole_of
from knockon.uses.index import UseIndex

_MOST_NAMED = 3


def broken_references(lost: Mapping[Name, Span], index: UseIndex) -> tuple[list[Finding], list[str]]:
    """The findings, and a note on each name that may have further uses."""
    findings, notes = [], []
    for name, span in lost.items():
        if any(whole in lost for whole in whole_of(name)):
            continue
        uses = index.uses(name)
        for use in one_each(uses.certain):
            message = f"The change removes {name.described}, which the {titled(use.kind, use.name)} still uses."
            findings.append(about_use(CHECK, message, use, name, Place(span, "defined it")))
        if unsure := sorted({titled(use.kind, use.name) for use in (*uses.possible, *uses.doubts)}):
            rest = f" and {len(unsure) - _MOST_NAMED:,} more" if unsure[_MOST_NAMED:] else ""
            notes.append(
                f"The change removes {name.described}. It could not be told whether these use it: "
                f"{', '.join(unsure[:_MOST_NAMED])}{rest}."
            )
    return findings, notes
