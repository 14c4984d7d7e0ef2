"""`knockon explain`"""

import re
import textwrap

import click

from knockon.cli import options
from knockon.errors import InputError
from knockon.ir.source import GapKind
from knockon.report.glossary import WORDS
from knockon.servicenow.assumptions import ASSUMPTIONS


@click.command("explain")
@click.argument("code", required=False)
@options.output()
def command(code: str | None, output: options.Output) -> int:
    """Show the manual page of a finding: its cause, an example and the fix. With no CODE, list them all.

    CODE can also be a platform default that a result names, such as P5, or a word of a report, such as gap.
    """
    from knockon.checks import catalog, manual

    if code is None:
        checks = catalog.all_checks().values()
        width = max(len(check.code) for check in checks)
        lines = (f"{check.code:{width}}  {check.grade:12}  {manual.plain(check.page.summary)}" for check in checks)
        output.show(lambda: "\n".join(lines), lambda: {"checks": [check.entry() for check in checks]})
    elif fact := re.fullmatch(r"\(?(P\d+)\)?", code.strip().upper()):
        _show_default(fact[1], output)
    elif (word := _word(code)) and word not in catalog.all_checks():
        meaning = WORDS.get(word) or f"A kind of gap, as docs/scripts.md lists them. {WORDS['gap']}"
        text = textwrap.fill(manual.plain(meaning), 80, break_on_hyphens=False)
        output.show(lambda: f"{word}\n\n{text}", lambda: {"code": word, "summary": meaning})
    else:
        check = catalog.check_named(code)
        output.show(lambda: f"{check.code} ({check.grade})\n\n{manual.page_text(check.page)}", check.entry)
    return options.PASSED


def _word(text: str) -> str | None:
    """The word or kind of gap that is meant, also in the plural or in the brackets that a report puts round it."""
    word = text.strip(" ()[]").lower().removesuffix("s")
    return next((known for known in (*WORDS, *map(str, GapKind)) if known.removesuffix("s") == word), None)


def _show_default(key: str, output: options.Output) -> None:
    if key not in ASSUMPTIONS:
        known = ", ".join(ASSUMPTIONS)
        raise InputError(f"{key} is not a platform default. Those are {known}; docs/platform.md has the other facts.")
    why = "The platform's documentation leaves this open, so a result that rests on it names it."
    output.show(
        lambda: f"{key} (platform default)\n\n{ASSUMPTIONS[key]}\n\n{why}",
        lambda: {"code": key, "summary": ASSUMPTIONS[key]},
    )
