"""Whether the second pass that a save of `current` starts can do anything twice."""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey, is_log_line
from knockon.analysis.code.values import Definitions
from knockon.ir import statements as st
from knockon.ir.expressions import CURRENT, Expr, Read
from knockon.ir.queries import Operator, Term
from knockon.ir.rules import Operation, Rule
from knockon.ir.schema import FieldType, Schema


def why_harmless(survey: Survey, save: st.Save, operations: frozenset[Operation]) -> str:
    """A clause, or nothing. The export leaves out the rules of a stock table, so those may do anything twice."""
    if survey.table not in survey.context.applications.get(survey.rule.scope, ()):
        return ""
    others = [each for each in survey.context.rerun_by(survey.rule) if each.ref != survey.rule.ref]
    if save.kind is st.SaveKind.INSERT:
        # A rule that saves the copy again may set this one off.
        if Operation.INSERT in survey.operations or survey.context.resaving(survey.table, Operation.INSERT):
            return ""
        stop = "it inserts a copy, the rule does not run on insert"
        others = [each for each in others if Operation.INSERT in each.trigger.operations]
    elif operations == {Operation.INSERT} == survey.operations:
        stop = "the rule runs only on insert"
    elif Operation.DELETE not in operations and _leaves_filter(survey, save, others):
        stop = "the record no longer meets the rule's filter"
    else:
        return ""
    twice = (each for each in others if each.trigger.operations & operations or _saves_current(each))
    if any(_adds_up(each, survey.schema) for each in twice):
        return ""
    return f"{stop}, and no rule in the export does more by running twice"


def _saves_current(rule: Rule) -> bool:
    return any(isinstance(each, st.Save) and each.record == CURRENT for each in st.flatten(rule.code.body))


def _adds_up(rule: Rule, schema: Schema) -> bool:
    """Whether a second run may leave more behind than one: a row, a message, a journal entry or a higher count."""
    values = Definitions(rule.code.body)
    for each in st.flatten(rule.code.body):
        if isinstance(each, st.Opaque | st.QueueEvent | st.Call) and not is_log_line(each):
            return True
        if isinstance(each, st.Save) and (each.kind is st.SaveKind.INSERT or each.record == CURRENT):
            return True
        if isinstance(each, st.Write):
            reads = (part for part in values.ingredients(each.value) if isinstance(part, Read))
            table = rule.code.tables.get(each.record, rule.trigger.table)
            is_journal = schema.column(table, each.field).type is FieldType.JOURNAL
            if is_journal or any((read.record, read.path) == (each.record, (each.field,)) for read in reads):
                return True
    return False


def _leaves_filter(survey: Survey, save: st.Save, others: list[Rule]) -> bool:
    """Whether the script always sets a field first to a value that the filter refuses, and nothing sets it back."""
    own = [write for write, _, _ in survey.visits(st.Write) if write.record == CURRENT]
    rivals = {each.field for rule in others for each in st.flatten(rule.code.body) if isinstance(each, st.Write)}
    settled: dict[tuple[str, ...], str] = {}
    for write in _certain_before(save, survey.rule.code.body):
        if isinstance(write, st.Write) and write.record == CURRENT and write.field not in rivals:
            texts = {survey.values.text(each.value) for each in own if each.field == write.field}
            if len(texts) == 1 and (text := texts.pop()) is not None:
                settled[write.field,] = text

    def fails(term: Term[str] | Term[Expr]) -> bool:
        wanted = term.value if isinstance(term.value, str) else survey.values.text(term.value)
        if term.path not in settled or wanted is None:
            return False
        is_wanted = settled[term.path].lower() == wanted.lower()
        return is_wanted if term.operator is Operator.NOT_EQUALS else term.operator in _WANTS_ONE and not is_wanted

    alternatives = survey.rule.filter.alternatives
    return bool(alternatives) and all(any(all(map(fails, clause)) for clause in clauses) for clauses in alternatives)


_WANTS_ONE = (Operator.EQUALS, Operator.CHANGES_TO)


def _certain_before(target: st.Statement, body: st.Body) -> Iterator[st.Statement]:
    """The statements that stand before the target, in its own block or in one around it."""
    for statement in body:
        if not any(each is target for each in st.flatten((statement,))):
            yield statement
            continue
        if isinstance(statement, st.If):
            is_then = any(each is target for each in st.flatten(statement.then))
            yield from _certain_before(target, statement.then if is_then else statement.otherwise)
        elif isinstance(statement, st.Block | st.Loop):
            yield from _certain_before(target, statement.body)
        return
