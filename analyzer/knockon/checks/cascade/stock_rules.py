"""How the checks treat the stock rules, which are nobody's to mend."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from knockon.analysis.routes import Route
from knockon.ir.findings import Finding
from knockon.ir.program import Program
from knockon.ir.rules import Rule
from knockon.ir.source import RuleRef
from knockon.servicenow.assumptions import STOCK_BEHAVIOUR, describe
from knockon.servicenow.order import position
from knockon.solver.execution.actions import Root


def is_beside_the_point(stock: Rule, other: Rule) -> bool:
    """A stock rule that only keeps fields in step does what the save asked for, unless the other has a hand in that."""
    return bool(stock.follows) and other.code.fields.isdisjoint(stock.follows)


def may_lose_to_stock(root: Root, routes: Sequence[Route]) -> bool:
    """Of the routes to writers of one field. True if none ends in a stock rule.

    A stock rule's write counts only where it replaces the export's, later in that save or in one that the rule makes.
    To replace a stock rule's value is what the export's rules are for.
    """
    if not any(route[-1].is_base_behaviour for route in routes):
        return True
    own, stock = sorted((routes[0], routes[-1]), key=lambda route: route[-1].is_base_behaviour)
    if own[-1].is_base_behaviour or (root.is_exact and len(own) > 1):
        return False
    return stock[:-1] == own or (stock[:-1] == own[:-1] and position(stock[-1]) >= position(own[-1]))


def facing_the_user(program: Program, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Each with a rule of the export as its main place, and with the sources of the stock rules that it names."""

    def is_stock(ref: RuleRef | None) -> bool:
        return bool(ref and (rule := program.by_id.get(ref.sys_id)) and rule.is_base_behaviour)

    for finding in findings:
        named = [ref for ref in (*finding.rules, *(place.rule for place in finding.places)) if ref and is_stock(ref)]
        sources = {ref.name: program.by_id[ref.sys_id].modelled_after for ref in named}
        details = (f'"{name}" is a stock rule, modelled after {source}.' for name, source in sources.items())
        own = [ref.name for ref in finding.rules if not is_stock(ref)]
        where = f' The rule to change is "{own[0]}".' if len(own) == 1 and finding.fix else ""
        if named:
            finding = replace(
                finding,
                rules=tuple(sorted(finding.rules, key=is_stock)),
                places=tuple(sorted(finding.places, key=lambda place: is_stock(place.rule))),
                details=(*finding.details, *details),
                fix=finding.fix + where,
                assumptions=tuple(dict.fromkeys((*finding.assumptions, describe(STOCK_BEHAVIOUR)))),
            )
        yield finding
