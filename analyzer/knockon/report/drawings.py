"""A view of the graph in Graphviz's DOT or in Mermaid.

Fields lead to the rules that use them, and rules to the fields that they write. A dashed arrow leads from a rule
to a save or event, and from there to the rules that it runs. Rules on a cycle are red.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from knockon.analysis.graph.views import View
from knockon.report.graph import cause_text
from knockon.report.terminal import one_line

_DOT_SHAPES = {"rule": "shape=box", "loop": "shape=box, color=red", "field": "shape=ellipse", "cause": "shape=hexagon"}
_MERMAID_SHAPES = {"rule": '["{}"]', "loop": '["{}"]:::loop', "field": '(["{}"])', "cause": '{{{{"{}"}}}}'}


@dataclass(frozen=True, slots=True)
class _Node:
    kind: Literal["rule", "loop", "field", "cause"]
    label: str
    # Tells apart rules of one name.
    key: object = None


def view_dot(view: View) -> str:
    names, arrows = _drawing(view)
    lines = ["digraph knockon {", "  rankdir=LR;"]
    lines += (f'  {name} [label="{_dot_text(node.label)}", {_DOT_SHAPES[node.kind]}];' for node, name in names.items())
    lines += (f"  {tail} -> {head}{' [style=dashed]' if dashed else ''};" for tail, head, dashed in arrows)
    return "\n".join([*lines, "}"])


def view_mermaid(view: View) -> str:
    names, arrows = _drawing(view)
    lines = ["flowchart LR", "  classDef loop stroke:red"]
    lines += (f"  {name}{_MERMAID_SHAPES[node.kind].format(_mermaid_text(node.label))}" for node, name in names.items())
    lines += (f"  {tail} {'-.->' if dashed else '-->'} {head}" for tail, head, dashed in arrows)
    return "\n".join(lines)


def _drawing(view: View) -> tuple[dict[_Node, str], list[tuple[str, str, bool]]]:
    looping = {rule for cycle in view.cycles for rule in cycle}
    rules = {rule: _Node("loop" if rule in looping else "rule", rule.name, rule.sys_id) for rule in view.rules}

    def links() -> Iterator[tuple[_Node, _Node, bool]]:
        for edge in view.edges:
            yield from ((_Node("field", ".".join(key)), rules[edge.rule], False) for key in edge.sources)
            yield rules[edge.rule], _Node("field", ".".join(edge.target)), False
        for rule, causes in view.raises.items():
            yield from ((rules[rule], _Node("cause", cause_text(cause)), True) for cause in causes)
        for cause, run in view.runs.items():
            yield from ((_Node("cause", cause_text(cause)), rules[rule], True) for rule in run)

    arrows = list(dict.fromkeys(links()))
    nodes = dict.fromkeys([*rules.values(), *(node for tail, head, _ in arrows for node in (tail, head))])
    names = {node: f"n{number}" for number, node in enumerate(nodes)}
    return names, [(names[tail], names[head], dashed) for tail, head, dashed in arrows]


def _dot_text(text: str) -> str:
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _mermaid_text(text: str) -> str:
    return "".join(each if each.isalnum() or each in " ._-" else f"#{ord(each)};" for each in one_line(text)) or " "
