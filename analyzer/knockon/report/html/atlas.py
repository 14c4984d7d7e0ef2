"""The program as the page's explorer reads it: one list of nodes, the edges between them, and each save's order."""

from collections import defaultdict
from collections.abc import Sequence

from knockon.analysis.graph.dependencies import EVENT, QUERY, Cause, Graph, cause_of
from knockon.ir.findings import Report
from knockon.ir.program import Program
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.schema import is_unknown_target
from knockon.report.documents import Document
from knockon.report.terminal import one_line
from knockon.report.wording import located
from knockon.servicenow.order import Tie

_STAGES = {
    Phase.ACCESS: "access",
    Phase.DEFAULTS: "default",
    Phase.CALCULATE: "calculate",
    Phase.BEFORE: "before",
    Phase.BEFORE_ENGINE: "engine",
    Phase.BEFORE_LATE: "before",
    Phase.RECALCULATE: "calculate",
    Phase.AFTER: "after",
    Phase.AFTER_ENGINE: "engine",
    Phase.AFTER_LATE: "after",
    Phase.ASYNC: "async",
    Phase.EVENT: "event",
    Phase.QUERY: "query",
    Phase.DISPLAY: "display",
    Phase.NEVER: "not on a save",
}
_ORDERED = (Phase.BEFORE, Phase.BEFORE_LATE, Phase.AFTER, Phase.AFTER_LATE, Phase.QUERY, Phase.DISPLAY, Phase.EVENT)


def atlas_of(program: Program, report: Report) -> Document:
    """A node's `to` lists the indexes of the nodes that it writes, saves, runs or is read by."""
    return _Atlas(program, report).document()


def rule_key(sys_id: str) -> str:
    return f"rule:{sys_id}"


def subject_key(program: Program, table: str, field: str) -> str:
    return "field:{}.{}".format(*program.schema.column(table, field).key) if field else f"table:{table}"


class _Atlas:
    def __init__(self, program: Program, report: Report) -> None:
        self._graph = Graph(program)
        self._nodes: list[Document] = []
        self._indexes: dict[str, int] = {}
        self._findings: defaultdict[str, list[int]] = defaultdict(list)
        for number, finding in enumerate(report.findings):
            for rule in finding.rules:
                self._findings[rule.sys_id].append(number)

    def document(self) -> Document:
        program = self._graph.program
        rules = sorted(program.rules, key=lambda rule: rule.ref)
        # The rules come first, so that a table's order of execution can name any of them.
        for rule in rules:
            self._add(rule_key(rule.sys_id), **self._describe(rule))
        for rule in rules:
            self._connect(rule)
        for table in sorted({rule.trigger.table for rule in rules} - {""}):
            self._table(table)
        return {"nodes": self._nodes}

    def _add(self, key: str, **details: object) -> int:
        if key not in self._indexes:
            self._indexes[key] = len(self._nodes)
            self._nodes.append({"key": key, "to": [], **details})
        return self._indexes[key]

    def _rule(self, rule: Rule) -> int:
        return self._indexes[rule_key(rule.sys_id)]

    def _describe(self, rule: Rule) -> Document:
        trigger = rule.trigger
        return {
            "name": one_line(rule.name),
            "kind": rule.kind,
            "table": trigger.table,
            "stage": _stage(rule),
            "operations": trigger.listed_operations,
            "place": one_line(located(rule.span)),
            "filter": one_line(rule.filter_span.excerpt) if rule.filter.alternatives else "",
            "condition": one_line(rule.condition.span_at(0).excerpt) if rule.condition else "",
            "aborts": self._graph.accesses(rule).aborts,
            "gaps": list(dict.fromkeys(one_line(gap.reason) for gap in rule.gaps)),
            "findings": self._findings.get(rule.sys_id, []),
        }

    def _connect(self, rule: Rule) -> None:
        accesses, index = self._graph.accesses(rule), self._rule(rule)
        for table, field in sorted(accesses.reads):
            if field != "sys_id" and not is_unknown_target(table):
                self._nodes[self._field(table, field)]["to"].append(index)
        causes = [cause_of(save) for save in accesses.saves if save.runs_rules and not save.fallback]
        causes += (Cause(EVENT, name) for name in sorted(accesses.events))
        targets = [self._cause(cause) for cause in causes if not is_unknown_target(cause.name)]
        targets += [self._field(*write.key) for write in accesses.writes if not is_unknown_target(write.key[0])]
        self._nodes[index]["to"] = list(dict.fromkeys(targets))

    def _field(self, table: str, field: str) -> int:
        return self._add(f"field:{table}.{field}", name=one_line(field), table=table)

    def _cause(self, cause: Cause) -> int:
        is_event = cause.kind == EVENT
        key = f"{'event' if is_event else 'save'}:{cause.kind} {cause.name}"
        if key not in self._indexes:
            # A row that is updated or deleted may belong to a child table. One that is inserted does not.
            runs = self._graph.run_by(Cause(cause.kind, cause.name, children=cause.kind != Operation.INSERT))
            name = one_line(f"{cause.kind} {cause.name}")
            self._add(key, name=name, table="" if is_event else cause.name, to=[self._rule(rule) for rule in runs])
            if not is_event:
                self._table(cause.name)
        return self._indexes[key]

    def _table(self, table: str) -> None:
        if f"table:{table}" in self._indexes:
            return
        schedule = self._graph.schedule
        node = self._nodes[self._add(f"table:{table}", name=one_line(table))]
        orders = {str(operation): schedule.save(table, operation) for operation in Operation}
        node["parents"] = self._graph.program.schema.chain(table)[1:]
        node["saves"] = [self._cause(Cause(operation, table)) for operation in Operation]
        node["orders"] = {name: self._order(ties) for name, ties in (orders | {QUERY: schedule.query(table)}).items()}

    def _order(self, ties: Sequence[Tie]) -> list[Document]:
        return [
            {"rules": [self._rule(rule) for rule in tie], "early": tie[0].trigger.phase.is_before_write} for tie in ties
        ]


def _stage(rule: Rule) -> str:
    phase = rule.trigger.phase
    return f"{_STAGES[phase]} {rule.trigger.order}" if phase in _ORDERED else _STAGES[phase]
