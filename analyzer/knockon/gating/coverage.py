"""How much of a program was understood."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from knockon.analysis.repeats import Repeats
from knockon.frontend.automation.base_pack import tables_saved
from knockon.frontend.automation.lowering import BOOKKEEPING_TABLES
from knockon.ir.findings import Coverage, Report
from knockon.ir.program import Inventory, Program
from knockon.ir.rules import RuleKind
from knockon.ir.source import Gap, GapKind
from knockon.readers.known_tables import is_custom, is_table_name
from knockon.servicenow.stock.pack import stock_rules

_COUNTED_APART = ("business_rules", "workflows", "flows")


def faults_of(*raw: Report) -> Coverage:
    """The gaps that arose in the course of these analyses."""
    return Coverage(gaps=tuple(gap for report in raw for gap in report.coverage.gaps))


def coverage_of(program: Program, faults: Sequence[Gap] = ()) -> Coverage:
    failed = {gap.rule for gap in faults}
    kinds_by_record: dict[str, set[GapKind]] = {}
    for rule in program.rules:
        if rule.kind is RuleKind.BUSINESS_RULE:
            kinds = kinds_by_record.setdefault(rule.process, set())
            kinds.update(gap.kind for gap in rule.gaps)
            if rule.ref in failed:
                kinds.add(GapKind.INTERNAL)
    repeats = Repeats()
    gaps = [
        replace(gap, rule=repeats.owner(rule.ref, replace(gap, rule=None)))
        for rule in sorted(program.rules, key=lambda rule: rule.ref)
        for gap in rule.gaps
    ]
    schema, inventory = program.schema, program.inventory
    triggers = {rule.trigger.table for rule in program.rules if rule.kind is not RuleKind.BASE_BEHAVIOUR}
    tables = {table for name in triggers - {"", "global"} for table in schema.chain(name)}
    saved = (table for rule in program.rules for table in tables_saved(rule))
    covered, uncovered = stock_coverage(program, {*triggers, *saved})
    return Coverage(
        business_rules=len(kinds_by_record),
        complete=sum(not kinds for kinds in kinds_by_record.values()),
        complete_but_for_includes=sum(kinds <= {GapKind.MISSING_INCLUDE} for kinds in kinds_by_record.values()),
        stock_tables=covered,
        uncovered_tables=uncovered,
        workflows=inventory.get("workflows", Inventory()).active,
        flows=inventory.get("flows", Inventory()).active,
        gaps=tuple(dict.fromkeys([*program.gaps, *gaps, *faults])),
        partial_tables=tuple(
            sorted(table for table in tables if not (is_custom(table) or schema.table(table).complete))
        ),
        other={
            kind: each.active for kind, each in sorted(inventory.items()) if each.active and kind not in _COUNTED_APART
        },
        scripts=_own_scripts(program),
        unread=dict(sorted(program.unread.items(), key=lambda item: (-item[1], item[0]))),
    )


def stock_coverage(program: Program, saved: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The platform's tables among these and their parents: those that the stock pack covers, and the rest."""
    schema = program.schema
    named = {table for name in saved if is_table_name(name) and name != "global" for table in schema.chain(name)}
    theirs = {name for name in named - BOOKKEEPING_TABLES if not (is_custom(name) or schema.table(name).complete)}
    is_on = bool(theirs) and program.settings.platform.base_behaviour
    covered = theirs.intersection(rule.table for rule in stock_rules()) if is_on else set[str]()
    return tuple(sorted(covered)), tuple(sorted(theirs - covered))


def _own_scripts(program: Program) -> dict[str, int]:
    kinds = [*{each.process: each.kind for each in program.scripts if not each.is_stock}.values()]
    kinds += (RuleKind.SCRIPT_INCLUDE for each in program.includes if not (each.is_stock or each.is_global_rule))
    return dict(sorted(Counter(f"{kind}s" for kind in kinds).items()))
