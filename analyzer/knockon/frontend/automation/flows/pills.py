"""Data pills, such as `{{Updated_1.current.state}}`, and the values and conditions that hold them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.templates import interpolate
from knockon.frontend.encoded_query import parse_query
from knockon.ir.queries import FIELD_OPERATORS, SCRIPT_PREFIX, Operator, Query, Term
from knockon.ir.source import Script

PILL = re.compile(r"\{\{([^{}]*)\}\}")
# What stands for a pill while an encoded query is parsed, since it must pass for a field's name.
_MARKER = re.compile(r"knockon_pill_(\d+)_")
_SCRIPT_DATA = re.compile(r"\bfd_data\.(\w+)\.(\w+)", re.ASCII)
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
_EQUALITIES = (Operator.EQUALS, Operator.NOT_EQUALS)
_COMPARISONS = {
    Operator.EQUALS: "{0} == {1}",
    Operator.NOT_EQUALS: "{0} != {1}",
    Operator.LESS: "!gs.nil({0}) && {0} < {1}",
    Operator.AT_MOST: "!gs.nil({0}) && {0} <= {1}",
    Operator.GREATER: "!gs.nil({0}) && {0} > {1}",
    Operator.AT_LEAST: "!gs.nil({0}) && {0} >= {1}",
    Operator.IS_EMPTY: "gs.nil({0})",
    Operator.IS_NOT_EMPTY: "!gs.nil({0})",
    Operator.ANYTHING: "true",
    Operator.LIKE: "String({0}).indexOf({1}) >= 0",
    Operator.NOT_LIKE: "String({0}).indexOf({1}) < 0",
    Operator.STARTS_WITH: "String({0}).startsWith({1})",
    Operator.ENDS_WITH: "String({0}).endsWith({1})",
    Operator.IN: '("," + {1} + ",").indexOf("," + {0} + ",") >= 0',
    Operator.NOT_IN: '("," + {1} + ",").indexOf("," + {0} + ",") < 0',
}


@dataclass(frozen=True, slots=True)
class Scalar:
    code: str


@dataclass(frozen=True, slots=True)
class Row:
    """A record that a variable holds, or a field reached from it."""

    variable: str
    path: tuple[str, ...] = ()

    @property
    def code(self) -> str:
        return js.element(self.variable, *self.path) if self.path else f"{self.variable}.getUniqueValue()"


@dataclass(frozen=True, slots=True)
class Rows:
    """The result of Look Up Records. `find` gives the lines that run its query into a variable."""

    table: str
    find: Callable[[str], list[str]]

    @property
    def code(self) -> str:
        return js.gap("uses a list of records as a value")


Value = Scalar | Row | Rows
# What a step, or the trigger, offers under each output's name.
Outputs = Callable[[str], Value | None]


def offering(**outputs: Value) -> Outputs:
    return lambda name: outputs.get(name.lower().replace(" ", "_"))


@dataclass(slots=True)
class Pills:
    """The pills of one flow, or of one call of a subflow."""

    index: RecordIndex
    # By a step's ui_id and by `_<order>`, and as `trigger`, `subflow` and `flow_variable`.
    sources: dict[str, Outputs] = field(default_factory=dict)

    def resolve(self, pill: str, depth: int = 0) -> Value:
        source, _, rest = pill.strip().partition(".")
        if source == "static":
            return Scalar(quote(rest))
        if source.startswith("fd_transform:"):
            return self._transformed(source.partition(":")[2], depth)
        output, *path = rest.split(".")
        outputs = self.sources.get(source) or (self.sources.get("trigger") if source.endswith("_1") else None)
        value = outputs(output) if outputs else None
        path = path[:-1] if path[-1:] == ["sys_id"] else path
        if isinstance(value, Row):
            return replace(value, path=(*value.path, *path))
        if value is None or path:
            return Scalar(js.gap(f"uses the data pill {rest or source!r}, whose value is not modelled"))
        return value

    def _transformed(self, ui_id: str, depth: int) -> Value:
        compound = next(iter(self.index.where("sys_hub_pill_compound", "ui_id", ui_id)), None)
        pill = compound and PILL.fullmatch(compound.get("prescription"))
        if compound and pill and compound.get("transform_compositions") in ("", "[]") and not depth:
            return self.resolve(pill[1], depth + 1)
        return Scalar(js.gap("transforms a data pill, which is not modelled"))

    def value(self, text: str) -> Value:
        """An input: one pill, a reference chosen in the designer, or a text with pills in it."""
        if pill := PILL.fullmatch(text.strip()):
            return self.resolve(pill[1])
        return Scalar(interpolate(_chosen(text), PILL, lambda name: self.resolve(name).code))

    def scripted(self, script: Script, result: str) -> Lines:
        """Runs an input's script, with each `fd_data.source.output` replaced by what it names."""
        names = {"flow_var": "flow_variable", "subflow_inputs": "subflow"}

        def named(found: re.Match[str]) -> str:
            value = self.resolve(f"{names.get(found[1]) or found[1].partition('__')[0]}.{found[2]}")
            return value.variable if isinstance(value, Row) and not value.path else value.code

        code = js.without_comments(script.text)
        body = Script(_SCRIPT_DATA.sub(named, code), script.path, script.first_line, keeps_lines=False)
        return js.call_script(body, result) if code else at(script.span_at(0), f'var {result} = "";')

    def test(self, condition: str, record: str = "") -> str:
        """A condition whose terms start with a pill, or else with a field of `record`."""
        query, values = self._parsed(condition)
        return js.any_of(
            js.all_of(js.any_of(_test(term, values, record) for term in clause) for clause in clauses)
            for clauses in query.alternatives or [()]
        )

    def narrow(self, record: str, condition: str) -> list[str]:
        """Adds a condition to a record's query. A pill's value is never read as query syntax."""
        if not PILL.search(condition):
            return [] if js.is_blank_query(condition) else [f"{record}.addEncodedQuery({quote(condition)});"]
        query, values = self._parsed(condition)
        if len(query.alternatives) != 1 or any(term.operator is Operator.UNKNOWN for term in query.terms()):
            return [f"{record}.addEncodedQuery({self.value(condition).code});"]
        return [
            f"{record}.addQuery" + ".addOrCondition".join(_query_arguments(term, values) for term in clause) + ";"
            for clause in query.alternatives[0]
        ]

    def _parsed(self, condition: str) -> tuple[Query[str], dict[str, Value]]:
        values: dict[str, Value] = {}

        def marker(pill: re.Match[str]) -> str:
            values[number := str(len(values))] = self.resolve(pill[1])
            return f"knockon_pill_{number}_"

        return parse_query(PILL.sub(marker, condition.strip())), values


def _chosen(text: str) -> str:
    """A reference picked in the designer is stored as JSON with its label."""
    chosen = re.fullmatch(r'\{"display":.*"value":\s*("(?:[^"\\\x00-\x1f]|\\["\\/nrt])*").*\}', text.strip())
    return str(json.loads(chosen[1])) if chosen else text


def _operand(term: Term[str], values: Mapping[str, Value]) -> tuple[Operator, str]:
    if not _MARKER.search(term.value):
        return term.operator, quote(term.value)
    code = interpolate(term.value, _MARKER, lambda number: values.get(number, Scalar('""')).code)
    return FIELD_OPERATORS.get(term.operator, term.operator), code


def _query_arguments(term: Term[str], values: Mapping[str, Value]) -> str:
    operator, operand = _operand(term, values)
    return f"({quote('.'.join(term.path))}, {quote(operator)}, {operand})"


def _test(term: Term[str], values: Mapping[str, Value], record: str) -> str:
    marker = _MARKER.fullmatch(".".join(term.path))
    subject = values.get(marker[1]) if marker else Row(record, term.path) if record and term.path else None
    if isinstance(subject, Row) and subject.path and not _MARKER.search(term.value):
        return js.matches(subject.variable, ".".join(subject.path) + term.operator + term.value.replace("^", "^^"))
    operator, operand = _operand(term, values)
    if subject is None or operator not in _COMPARISONS or term.value.startswith(SCRIPT_PREFIX):
        return js.gap("tests a data pill in a way that is not modelled")
    if not term.value and operator in _EQUALITIES:
        operator = Operator.IS_EMPTY if operator is Operator.EQUALS else Operator.IS_NOT_EMPTY
    # As a number, zero would equal an empty value.
    if _NUMBER.fullmatch(term.value) and (term.value != "0" or operator not in _EQUALITIES):
        operand = term.value
    return f"({_COMPARISONS[operator].format(subject.code, operand)})"
