"""Make a decision, which asks a decision table and takes the branch of its answer."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.conditions import holds
from knockon.frontend.automation.flows.logic import branch
from knockon.frontend.automation.flows.nodes import Node, Unmodelled
from knockon.frontend.automation.flows.pills import Members, Scalar, Value, offering
from knockon.frontend.automation.flows.variables import Declaration, Declarations
from knockon.frontend.automation.index import RecordIndex, order_of
from knockon.frontend.automation.javascript import quote
from knockon.readers.record import Record

_RESULTS = "sys_decision_multi_result"
TABLES = ("sys_decision", "sys_decision_question", _RESULTS, f"{_RESULTS}_element")


def make_decision(node: Node) -> None:
    """`_answers` holds the sys_ids of the answers that apply, each between commas."""
    step, index, answers = node.step, node.pills.index, f"{node.variable}_answers"
    sys_id = step.record.get("decision_table") or step.get("decision_table")
    rows = [
        each for each in index.where("sys_decision_question", "decision_table", sys_id) if each.flag("active", True)
    ]
    if not rows:
        raise Unmodelled("asks a decision table that is not in the export")
    rows.sort(key=lambda row: (row.flag("default_answer"), order_of(row), row.sys_id))
    declared, takes_all = Declarations(index, "sys_decision_input", [sys_id]), "all" in step.get("execution")
    computed = {name: Scalar(node.value(name, "")) for name in step.scripts}

    def subject(path: tuple[str, ...]) -> Value | None:
        name, *rest = path
        if name not in step.inputs and name not in computed:
            return None
        return node.pills.walk(
            computed.get(name) or declared.get(name).given(node.pills.value(step.inputs[name])), rest
        )

    node.emit(f'{answers} = "";')
    for row in rows:
        is_open = "true" if takes_all and not row.flag("default_answer") else f'{answers} == ""'
        test = js.all_of([is_open, holds(node.pills, row.get("condition"), subject)])
        if row.get("answer") or not row.flag("default_answer"):
            node.lines += js.at(row.span("condition"), f"if ({test}) {answers} += {quote(_marked(row.get('answer')))};")
    if not takes_all:
        for row, later in combinations(rows, 2):
            if _is_tie(row, later):
                chosen = f"{answers} == {quote(_marked(row.get('answer')))}"
                both = [chosen, *(holds(node.pills, each.get("condition"), subject) for each in (row, later))]
                node.emit(f"if ({js.all_of(both)}) {js.gap('has two matching decisions of the same order')};")
        table = index.get("sys_decision", sys_id)
        node.outputs = offering(answer=_answer(index, answers, rows, table.get("answer_table") if table else ""))
        node.publish(node.outputs)
    node.emit("{")
    node.enclose(replace(node.place, deciding=node))


def _is_tie(row: Record, later: Record) -> bool:
    is_ranked = order_of(row) != order_of(later) or later.flag("default_answer")
    return not is_ranked and row.get("answer") != later.get("answer")


def _marked(answer: str) -> str:
    return f",{answer},"


def _answer(index: RecordIndex, answers: str, rows: Sequence[Record], table: str) -> Value:
    """The one answer: a record of the answer table, or a row of results."""
    possible = list(dict.fromkeys(filter(None, (row.get("answer") for row in rows))))

    def by_answer(values: Sequence[str]) -> str:
        cases = (
            f"{answers} == {quote(_marked(each))} ? {quote(value)} : "
            for each, value in zip(possible, values, strict=True)
        )
        return f'({"".join(cases)}"")'

    def result(name: str) -> Value | None:
        owner = rows[0].get("decision_table")
        columns = (each for each in index.where(f"{_RESULTS}_element", "model", owner) if each.get("element") == name)
        column = next(columns, None)
        if column is None or not all(index.get(_RESULTS, each) for each in possible):
            return None
        cells = {
            each.get("document_key"): each.get("value")
            for each in index.where("sys_variable_value", "variable", column.sys_id)
        }
        return Declaration.of(column).read(by_answer([cells.get(each, "") for each in possible]))

    if table == _RESULTS:
        return Members(offering(result_elements=Members(result)))
    return Scalar(by_answer(possible), table=table if js.is_name(table) else "")


def take_decision(node: Node, deciding: Node) -> None:
    """A branch with no answer is Otherwise."""
    answers, answer = f"{deciding.variable}_answers", node.step.get("answer")
    if answer and answer != "otherwise":
        test = (
            f"{answers}.indexOf({quote(_marked(answer))}) >= 0"
            if "all" in deciding.step.get("execution")
            else f"{answers} == {quote(_marked(answer))}"
        )
    else:
        test = f'{answers} == ""'
    branch(node, f"if ({test}) {{")
