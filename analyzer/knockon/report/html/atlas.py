"""The program as the page's explorer reads it: one list of nodes, the edges between them, and each save's order."""

from collections import defaultdict
from collections.abc import Sequence

from knockon.analysis.graph.dependencies import EVENT, QUERY, Cause, Graph, cause_of
from knockon.ir.findings import Report
from knockon.ir.program import Program
from knockon.ir.rules import Operation, Phase, Rule
from knockon.ir.schema import is_unknown_target
from knockon.report.documents import Document
from knockon.report.terminal import one_line, printable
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


def finding_ids(report: Report) -> list[str]:
    """Each finding's address on the page. A fingerprint stays the same from one report to the next."""
    return [f"finding-{finding.fingerprint or number}" for number, finding in enumerate(report.findings)]


class _Atlas:
    def __init__(self, program: Program, report: Report) -> None:
        self._graph = Graph(program)
        self._nodes: list[Document] = []
        self._indexes: dict[str, int] = {}
        self._findings: defaultdict[str, list[str]] = defaultdict(list)
        for address, finding in zip(finding_ids(report), report.findings, strict=True):
            for rule in finding.rules:
                self._findings[rule_key(rule.sys_id)].append(address)
            if finding.table and finding.field:
                self._findings[self._field_key(finding.table, finding.field)].append(address)
        changes = report.behaviour_changes or ()
        subjects = {(each.table, each.field) for each in report.findings} | {(c.table, c.field) for c in changes}
        self._subjects = sorted(each for each in subjects if each[0])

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
        for table, field in self._subjects:
            self._table(table)
            if field:
                self._list_under(table, self._field(table, field))
        parents = {name: table.parent for name, table in program.schema.tables.items() if table.parent}
        return {"nodes": self._nodes, "parents": parents}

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
            "declared": {label: printable(text) for label, text in rule.as_declared or _conditions(rule)},
            "aborts": self._graph.accesses(rule).aborts,
            "gaps": list(dict.fromkeys(one_line(gap.reason) for gap in rule.gaps)),
            "findings": self._findings.get(rule_key(rule.sys_id), []),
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
        schema, own = self._graph.program.schema, rule.trigger.table
        used = {(own, field) for table, field in accesses.reads if own and schema.extends(own, table)}
        used.update((write.table, write.key[1]) for write in accesses.writes)
        for table, field in sorted(used):
            if (known := self._indexes.get(self._field_key(table, field))) is not None:
                self._list_under(table, known)

    def _list_under(self, table: str, field: int) -> None:
        """A column has one node, which is also listed under each child table on which a rule or a finding names it."""
        node = self._nodes[field]
        if table not in node["tables"]:
            node["tables"].append(table)

    def _field_key(self, table: str, field: str) -> str:
        return "field:{}.{}".format(*self._graph.program.schema.column(table, field).key)

    def _field(self, table: str, field: str) -> int:
        key, owner = self._field_key(table, field), self._graph.program.schema.column(table, field).table
        return self._add(key, name=one_line(field), table=owner, tables=[owner], findings=self._findings.get(key, []))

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


def _conditions(rule: Rule) -> list[tuple[str, str]]:
    """As a person wrote it. Generated code is shown by the lines of the export that it stands for."""
    if not rule.condition:
        return []
    written = dict.fromkeys(each.excerpt for each in rule.condition.origins if each.excerpt not in ("", rule.name))
    return [("Condition", "\n".join(written) if rule.condition.origins else rule.condition.text.strip())]


def _stage(rule: Rule) -> str:
    phase = rule.trigger.phase
    if order := dict(rule.as_declared).get("Order"):
        return f"after every rule, order {order}"
    return f"{_STAGES[phase]} {rule.trigger.order}" if phase in _ORDERED else _STAGES[phase]
