"""A view of the graph as text or JSON."""

from collections.abc import Iterator

from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.graph.dependencies import Cause
from knockon.analysis.graph.views import Edge, View
from knockon.ir.actions import run_of
from knockon.ir.expressions import CURRENT
from knockon.ir.rules import Rule, RuleKind
from knockon.report import wording
from knockon.report.documents import Document, rule_json, span_json
from knockon.report.terminal import one_line

MOST_FIELDS = 6


def cause_text(cause: Cause) -> str:
    if run_of(cause.name):
        return cause.name
    return f"{cause.kind} {cause.name}" + ("" if cause.runs_rules else " (rules off)")


def phase_name(rule: Rule) -> str:
    return rule.trigger.phase.name.lower()


def view_text(view: View, end: str = "") -> str:
    """With `end`, it opens with the rules that write there."""
    edges: dict[Rule, list[Edge]] = {}
    for edge in view.edges:
        edges.setdefault(edge.rule, []).append(edge)
    blocks = [list(_writes(view, end))] if end else []
    for cause, ties in view.order.items():
        lines = [cause_text(cause)]
        for step, tie in enumerate(ties, 1):
            for rule in tie:
                mark = f"{step}{'=' if len(tie) > 1 else '.'}"
                lines.append(f"  {mark:>4} {_rule_text(rule, cause)}")
                lines += (f"         {line}" for line in _effects(rule, edges.get(rule, []), view))
        blocks.append(lines)
    if any(len(tie) > 1 for ties in view.order.values() for tie in ties):
        blocks.append(["Rules marked with the same number and = are tied: they may run in any order."])
    if view.cycles:
        loops = (wording.listed([f'"{rule.name}"' for rule in cycle], MOST_FIELDS) for cycle in view.cycles)
        blocks.append(
            ["Rules that may set each other off (`check` decides whether they do):", *(f"  {loop}" for loop in loops)]
        )
    return "\n\n".join("\n".join(map(one_line, block)) for block in blocks) or "No rule runs."


def _rule_text(rule: Rule, cause: Cause) -> str:
    kind = "" if rule.kind is RuleKind.BUSINESS_RULE else f" ({rule.kind})"
    if run_of(cause.name):
        return f'"{rule.name}"{kind}'
    inherited = f" (from {rule.trigger.table})" if rule.trigger.table not in ("", cause.name) else ""
    when = phase_name(rule).replace("_late", "").replace("_", " ")
    return f'{when} {rule.trigger.order}  "{rule.name}"{kind}{inherited}'


def _effects(rule: Rule, edges: list[Edge], view: View) -> Iterator[str]:
    if rule in view.refusing:
        yield "may refuse the save"
    if edges:
        yield "writes " + wording.listed([_name(edge) for edge in edges], MOST_FIELDS)
    for cause in view.raises[rule]:
        yield f"-> {cause_text(cause)}"


def _writes(view: View, end: str) -> Iterator[str]:
    yield f"What writes {end}, and what writes the fields that decide it:" if view.edges else f"No rule writes {end}."
    for edge in view.edges:
        yield f'  {".".join(edge.target)} <- "{edge.rule.name}"  {wording.located(edge.write.statement.span)}'
        if edge.sources:
            yield "      from " + wording.listed([".".join(key) for key in edge.sources], MOST_FIELDS)


def _name(edge: Edge) -> str:
    write = edge.write
    return wording.field_name("" if write.statement.record == CURRENT else write.table, write.statement.field)


def field_json(key: FieldKey) -> Document:
    return {"table": key[0], "field": key[1]}


def view_json(view: View) -> Document:
    return {
        "order": [
            {
                **_cause_json(cause),
                "steps": [
                    {"phase": phase_name(tie[0]), "tied": len(tie) > 1, "rules": [rule_json(rule.ref) for rule in tie]}
                    for tie in ties
                ],
            }
            for cause, ties in view.order.items()
        ],
        "edges": [
            {
                "rule": rule_json(edge.rule.ref),
                "from": list(map(field_json, edge.sources)),
                "to": field_json(edge.target),
                **span_json(edge.write.statement.span),
            }
            for edge in view.edges
        ],
        "sets_off": [
            {"rule": rule_json(rule.ref), **_cause_json(cause), "runs_rules": cause.runs_rules}
            for rule, causes in view.raises.items()
            for cause in causes
        ],
        "cycles": [[rule_json(rule.ref) for rule in cycle] for cycle in view.cycles],
    }


def _cause_json(cause: Cause) -> Document:
    run = run_of(cause.name)
    return {"cause": "run", "name": run.name} if run else {"cause": cause.kind, "name": cause.name}
