"""What `compile` shows: each rule as it was understood."""

from collections.abc import Iterable, Iterator

from knockon.analysis.graph.accesses import Accesses
from knockon.analysis.graph.dependencies import Graph
from knockon.ir.findings import Coverage
from knockon.ir.printer import format_query, format_rule
from knockon.ir.rules import Rule
from knockon.report import wording
from knockon.report.documents import Document, coverage_json, gap_json, rule_json, span_json
from knockon.report.graph import field_json, phase_name
from knockon.report.terminal import one_line
from knockon.report.text import gap_line


def listing_text(graph: Graph, rules: Iterable[Rule], coverage: Coverage) -> str:
    blocks = ["\n".join([format_rule(rule).rstrip("\n"), *_summary(rule, graph.accesses(rule))]) for rule in rules]
    loose_gaps = (gap_line(gap) for gap in graph.program.gaps)
    return "\n\n".join([*blocks, "\n".join([*loose_gaps, *map(one_line, wording.understanding(coverage))])])


def _summary(rule: Rule, accesses: Accesses) -> Iterator[str]:
    parts = {
        "source": [wording.located(rule.span)],
        "modelled after": [rule.modelled_after] if rule.modelled_after else [],
        "reads": [".".join(key) for key in sorted(accesses.reads)],
        "writes": [".".join(write.key) for write in accesses.writes],
        "saves": [f"{save.operation} {save.table}" for save in accesses.saves if not save.fallback],
        "events": sorted(accesses.events),
    }
    yield from (one_line(f"  {name}: {', '.join(dict.fromkeys(items))}") for name, items in parts.items() if items)


def listing_json(graph: Graph, rules: Iterable[Rule], coverage: Coverage) -> Document:
    return {"rules": [_rule_json(rule, graph.accesses(rule)) for rule in rules], "coverage": coverage_json(coverage)}


def _rule_json(rule: Rule, accesses: Accesses) -> Document:
    trigger = rule.trigger
    return {
        **(rule_json(rule.ref) or {}),
        "kind": rule.kind,
        "scope": rule.scope,
        **({"modelled_after": rule.modelled_after} if rule.modelled_after else {}),
        "trigger": {
            "table": trigger.table,
            "phase": phase_name(rule),
            "operations": trigger.listed_operations,
            "order": trigger.order,
            "event": trigger.event,
        },
        "filter": format_query(rule.filter),
        "condition": rule.condition.text if rule.condition else "",
        "reads": [field_json(key) | span_json(span) for key, span in sorted(accesses.reads.items())],
        "writes": [field_json(write.key) | span_json(write.statement.span) for write in accesses.writes],
        "saves": [
            {"table": save.table, "operation": save.operation, "runs_rules": save.runs_rules, **span_json(save.span)}
            for save in accesses.saves
            if not save.fallback
        ],
        "events": sorted(accesses.events),
        "aborts": accesses.aborts,
        "gaps": [gap_json(gap) | {"rule": rule_json(rule.ref)} for gap in rule.gaps],
        "ir": format_rule(rule),
    }
