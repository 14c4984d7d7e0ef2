"""What the direct users of a name set off or feed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.graph.dependencies import EVENT, Cause, Graph, cause_of
from knockon.ir.program import Program
from knockon.ir.rules import Phase, Rule
from knockon.ir.uses import Consequence


def downstream_of(sys_ids: Iterable[str], program: Program) -> tuple[Consequence, ...]:
    """Of these rules and script includes. Each rule is listed once, by the shortest way to it."""
    starts, graph = set(sys_ids), Graph(program)
    graph.prepare()
    readers: dict[FieldKey, list[Rule]] = defaultdict(list)
    for rule in program.rules:
        for key in graph.accesses(rule).reads:
            readers[key].append(rule)
    found: dict[str, Consequence] = {}
    pending = [(rule, 0) for rule in program.rules if rule.process in starts]

    def reach(rule: Rule, source: str, link: str, distance: int) -> None:
        # An ACL binds only what a person does, never a rule's save.
        if rule.process not in starts and rule.process not in found and rule.trigger.phase is not Phase.ACCESS:
            found[rule.process] = Consequence(rule.ref, source, link, distance)
            pending.extend((step, distance) for step in program.rules if step.process == rule.process)

    for include in (each for each in program.includes if each.sys_id in starts):
        for rule in (rule for rule in program.rules if include.sys_id in rule.code.includes):
            reach(rule, include.name, "has callers", 1)
    for rule, distance in pending:
        for other, link in _next(rule, graph, readers):
            reach(other, rule.name, link, distance + 1)
    return tuple(sorted(found.values(), key=lambda each: each.distance))


def _next(rule: Rule, graph: Graph, readers: dict[FieldKey, list[Rule]]) -> Iterator[tuple[Rule, str]]:
    overlap = graph.program.schema.overlap
    for table, key in dict.fromkeys((write.table, write.key) for write in graph.accesses(rule).writes):
        for reader in readers[key]:
            if key not in graph.accesses(reader).current_reads or overlap(table, reader.trigger.table):
                yield reader, f"writes {table}.{key[1]}"
    for event in sorted(graph.accesses(rule).events):
        yield from ((other, f"raises {event}") for other in graph.run_by(Cause(EVENT, event)))
    for cause in (cause_of(save) for save in graph.accesses(rule).saves if not save.fallback):
        yield from ((other, f"{cause.kind}s {cause.name}") for other in graph.run_by(cause))
