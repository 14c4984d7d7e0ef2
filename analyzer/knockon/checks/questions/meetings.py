"""Which tied rules could affect each other, and where their cascades meet. No solver is needed for this."""

from collections.abc import Iterator
from itertools import combinations, product

from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.routes import Route, by_length, with_prefixes
from knockon.checks.questions.contests import nearest_of
from knockon.checks.questions.inquiry import Inquiry
from knockon.checks.questions.overwrites import are_rivals
from knockon.ir.rules import Phase, Rule, RuleKind
from knockon.servicenow.order import tie_key, ties
from knockon.solver.execution.actions import Root

Pair = tuple[Rule, Rule]

_LEADS_TRIED = 2
# Meetings beyond the nearest are asked about too, where there are no more than this.
_FURTHER_MEETINGS = 12
_JOBS = (Phase.ASYNC, Phase.EVENT)


def tied_pairs(inquiry: Inquiry, root: Root) -> Iterator[Pair]:
    """The pairs that may interfere. For a table's own question, those that no other table's question covers."""
    reached, schema, footprints = inquiry.reached(root), inquiry.schema, inquiry.footprints
    if root.is_exact:
        groups = [
            [rule for rule in tie if rule in reached] for tie in inquiry.graph.schedule.save(root.table, root.operation)
        ]
    else:
        groups = [list(tie) for tie in ties(rule for rule in reached if rule.trigger.phase < Phase.ASYNC)]
    in_saves = (
        (first, second)
        for group in groups
        for first, second in combinations(group, 2)
        if schema.overlap(first.trigger.table, second.trigger.table)
        and (not root.is_exact or root.table in (first.trigger.table, second.trigger.table))
    )
    led_to = frozenset[Rule]().union(*map(footprints.routes.starting_at, inquiry.own_rules(root)))
    jobs = sorted((rule for rule in led_to if rule.trigger.phase in _JOBS), key=tie_key)
    queued = (pair for pair in combinations(jobs, 2) if _race(*pair, root))
    for first, second in dict.fromkeys((*in_saves, *queued)):
        is_authored = RuleKind.DICTIONARY not in (first.kind, second.kind) and are_rivals(first, second)
        if is_authored and footprints.interfere(first, second) and any(_meetings(inquiry, (first, second))):
            yield first, second


def _race(first: Rule, second: Rule, root: Root) -> bool:
    one, other = first.trigger, second.trigger
    if one.event or other.event:
        return one.event != other.event or one.order == other.order
    return not root.is_exact or one.table != other.table


def leads_to(inquiry: Inquiry, root: Root, pair: Pair) -> list[tuple[Route, Route]]:
    """For a pair further down, the nearest ways from the action to where each of the two is set off."""
    routes, own = inquiry.footprints.routes, inquiry.own_rules(root)
    firsts, seconds = (
        [route[:-1] for start in own for route in routes.starting_at(start).get(rule, ())] for rule in pair
    )
    are_jobs = pair[0].trigger.phase in _JOBS

    def is_asked_here(one: Route, other: Route) -> bool:
        """Two that follow from one nested save are that save's to ask about."""
        is_nested = min(len(one), len(other)) > 1 and one[:2] == other[:2] and not one[1].trigger.event
        return (are_jobs or one == other) and not (root.is_exact and is_nested)

    leads = [(one, other) for one in firsts for other in seconds if is_asked_here(one, other)]
    return sorted(leads, key=lambda lead: (len(lead[0]) + len(lead[1]), *map(by_length, lead)))[:_LEADS_TRIED]


def _meetings(inquiry: Inquiry, pair: Pair) -> Iterator[tuple[Route, Route]]:
    """The routes from each of the two to rules that touch the same thing."""
    footprints = inquiry.footprints
    firsts, seconds = (footprints.routes.starting_at(rule) for rule in pair)
    if footprints.steer(*pair):
        yield (pair[0],), (pair[1],)
    for first, second in product(firsts, seconds):
        if footprints.meet(first, second) and (first is second or are_rivals(first, second)):
            yield firsts[first][0], seconds[second][0]


def nearest_meetings(inquiry: Inquiry, pair: Pair) -> tuple[list[list[Route]], bool]:
    """Sets of routes to run together, and whether they cover every meeting."""
    successors = inquiry.footprints.routes.successors
    meetings = sorted(_meetings(inquiry, pair), key=_saves_in)
    nearest = nearest_of(list(map(_saves_in, meetings)))
    is_whole = len(meetings) <= nearest + _FURTHER_MEETINGS
    together: dict[frozenset[Route], list[Route]] = {}
    for meeting in meetings if is_whole else meetings[:nearest]:
        listeners = [(*route, each) for route in meeting for each in successors(route[-1]) if each.trigger.event]
        together.setdefault(with_prefixes(route[:-1] for route in meeting), []).extend((*meeting, *listeners))
    return list(together.values()), is_whole


def _saves_in(meeting: tuple[Route, Route]) -> int:
    return sum(len(route) - 1 for route in meeting)


def stale_reads(inquiry: Inquiry, pair: Pair) -> list[tuple[str, FieldKey]]:
    """For two rules that only set fields of `current`: each reader's sys_id, with a field that the other writes."""
    footprints = inquiry.footprints
    if any(len(footprints.cascade(rule)) > 1 or footprints.saves(rule) for rule in pair) or footprints.steer(*pair):
        return []
    return sorted(
        (reader.sys_id, key)
        for writer, reader in (pair, pair[::-1])
        for key in footprints.own(writer).writes & footprints.own(reader).reads
    )
