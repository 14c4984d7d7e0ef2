"""Runs the examples of ServiceNow's server API reference in the simulator, and compares what they print.

python -m tests.benchmarks.reference_examples FOLDER [--only TEXT] [--show VERDICT...]

FOLDER is api-reference/server-api-reference in a copy of the repository ServiceNow/ServiceNowDocs. An example is
taken if it prints through `gs`, states its output and opens no records. Its verdict is the first of these that applies:

right     it prints what is stated, in UTC or in the Pacific zone that most were run in
timed     the same, once the clock is set to a time that the stated output shows
admitted  it has a gap, or prints a value that is marked as unknown
slip      reference_slips.tsv says why the stated output cannot be expected
varies    what it prints depends on a clock or a user that the reference does not give
wrong     anything else: an exact answer that the reference contradicts

The exit code is 1 if any is wrong.
"""

import argparse
import csv
import html
import re
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from knockon.ir.actions import Action, Session, State
from knockon.ir.outcomes import UNKNOWN
from knockon.ir.rules import Operation
from knockon.ir.source import Script
from knockon.simulator.engine import Simulator
from tests.support.build import declared, rule, table

VERDICTS = ("right", "timed", "admitted", "slip", "varies", "wrong")
PACIFIC = "US/Pacific"
# Examples are run as background scripts.
SESSION = Session(interactive=False, now="2024-01-17 09:30:15")
ANOTHER = Session("b" * 32, (), now="2021-10-27 20:41:52")
MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?")
# A fenced block, and then `Output:` with the rest of its line, a second block, or both.
EXAMPLE = re.compile(
    r"```\w*\n(?P<code>(?:(?!```).)*)```\s*\nOutput\b(?P<line>[^\n]*)(?:\s*```\w*\n(?P<block>(?:(?!```).)*)```)?",
    re.DOTALL,
)
OPENS_RECORDS = re.compile(r"\bGlide(Record|RecordSecure|Aggregate|Query)\s*[(.]|\bcurrent\b\s*[.,)]")
PRINTS = re.compile(r"\bgs\.(print|info|log|debug|warn|error)\b")
PRINTER = """
function print_print(text) { gs.addInfoMessage('' + text); }
function print_info(text) {
  var values = arguments.length == 2 && Array.isArray(arguments[1]) ? arguments[1] : [].slice.call(arguments, 1);
  print_print(values.length ? gs.getMessage(text, values) : text);
}
var print_log = print_print, print_debug = print_info, print_warn = print_info, print_error = print_info;
"""


class Example(NamedTuple):
    page: str
    heading: str
    # Among those under its heading, from 1.
    number: int
    code: str
    stated: str

    @property
    def key(self):
        return self.page, self.heading, str(self.number)


def unescaped(markdown):
    return html.unescape(re.sub(r"\\([^\w\s])|\\(_)", r"\1\2", markdown)).strip()


def examples_in(folder):
    for page in sorted(folder.glob("*.md")):
        for section in re.split(r"^## ", page.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            heading = unescaped(section.partition("\n")[0])
            for number, found in enumerate(EXAMPLE.finditer(section), start=1):
                line = found["line"].removeprefix(":").strip()
                # A line that is no sentence is itself the output, and a block after it is the next example.
                is_inline = line and (found["block"] is None or PRINTS.search(found["block"]))
                stated = (line.strip("`") if line.startswith("`") else unescaped(line)) if is_inline else found["block"]
                if stated and PRINTS.search(found["code"]) and not OPENS_RECORDS.search(found["code"]):
                    yield Example(page.stem, heading, number, found["code"], stated)


def plain(output):
    """Without the log's own prefixes, and however it is laid out."""
    return "".join(re.sub(r"^\s*(\*\*\* )?(Script|x_\w+|rhino\.global):", "", output, flags=re.MULTILINE).split())


@cache
def empty_program():
    return declared(*table("u_example"), rule("Example", "u_example", on="insert"))


@lru_cache(maxsize=1)
def simulator_for(example):
    (runner,) = (each for each in empty_program().rules if each.name == "Example")
    script = Script(PRINTER + PRINTS.sub(r"print_\1", example.code))
    scope = "x_example" if "scoped" in example.page.lower() else "global"
    return Simulator(replace(empty_program(), rules=(replace(runner, script=script, scope=scope),)))


def run(example, session):
    """What the example prints, and what it admits to not knowing."""
    outcome, _ = simulator_for(example).step(State({}, session), Action(Operation.INSERT, "u_example", "", {}))
    printed = "\n".join(effect.text for effect in outcome.effects if effect.kind in ("message", "exception"))
    return printed, [gap.reason for gap in outcome.gaps] or [UNKNOWN] * (UNKNOWN in printed)


def judge(example, slips):
    """The verdict, and what was printed or admitted."""
    printed, admitted = run(example, SESSION)
    if admitted:
        return "admitted", "; ".join(admitted)
    for verdict, now in [("right", SESSION.now), *(("timed", each) for each in times_shown(example))]:
        for zone in ("UTC", PACIFIC):
            answer, doubts = run(example, replace(SESSION, now=now, time_zone=zone))
            if plain(answer) == plain(example.stated) and not doubts:
                return verdict, answer
    if example.key in slips:
        return "slip", printed
    return "wrong" if run(example, ANOTHER)[0] == printed else "varies", printed


def times_shown(example):
    """The first moment in the stated output, read as UTC and as Pacific time. A bare date is taken at noon."""
    for text in MOMENT.findall(example.stated)[:1]:
        with suppress(ValueError):
            shown = datetime.fromisoformat(text if " " in text else f"{text} 12:00:00")
            for zone in (UTC, ZoneInfo(PACIFIC)):
                yield f"{shown.replace(tzinfo=zone).astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def read_slips():
    with Path(__file__).with_name("reference_slips.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {(row["page"], row["heading"], row["example"]) for row in rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a regular expression that the page and heading must match")
    parser.add_argument("--show", nargs="*", choices=VERDICTS, default=["wrong"], help="list these examples")
    options = parser.parse_args()
    chosen = [each for each in examples_in(options.folder) if re.search(options.only, f"{each.page} {each.heading}")]
    if not chosen:
        parser.error(f"{options.folder} holds no such example")
    slips, pages = read_slips(), defaultdict(Counter)
    for example in chosen:
        verdict, printed = judge(example, slips)
        pages[example.page][verdict] += 1
        if verdict in options.show:
            print(verdict, *example.key, sep="\t")
            print(f"  stated: {example.stated.strip()[:300]!r}\n  got:    {printed[:300]!r}")
    total = sum(pages.values(), Counter())
    print(f"{'page':42}", *(f"{verdict:>8}" for verdict in VERDICTS))
    for page, counts in [*pages.items(), (f"all {len(chosen)} examples", total)]:
        if counts.total() > counts["admitted"]:
            print(f"{page:42}", *(f"{counts[verdict]:8}" for verdict in VERDICTS))
    return int(total["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
