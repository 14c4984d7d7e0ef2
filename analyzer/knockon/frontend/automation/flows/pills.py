"""Data pills, such as `{{Updated_1.current.state}}`, and the values and conditions that hold them."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.templates import interpolate
from knockon.ir.schema import Column
from knockon.ir.source import Script

PILL = re.compile(r"\{\{([^{}]*)\}\}")
_SCRIPT_DATA = re.compile(r"\bfd_data\.(\w+)\.(\w+)", re.ASCII)


class Kind(Enum):
    """How a value compares, and what a script sees of it."""

    TEXT = auto()
    NUMBER = auto()
    BOOLEAN = auto()
    # The export lacks its declaration.
    UNDECLARED = auto()


@dataclass(frozen=True, slots=True)
class Scalar:
    code: str
    kind: Kind = Kind.TEXT
    # For a sys_id, the table that it refers to.
    table: str = ""


@dataclass(frozen=True, slots=True)
class Row:
    """A record that a variable holds, or a field reached from it."""

    variable: str
    path: tuple[str, ...] = ()
    # The step that should have filled the variable may have failed.
    may_be_missing: bool = False

    @property
    def code(self) -> str:
        if self.path:
            return js.element(self.variable, *self.path)
        sys_id = f"{self.variable}.getUniqueValue()"
        return f'({self.variable}.isValidRecord() ? {sys_id} : "")' if self.may_be_missing else sys_id


@dataclass(frozen=True, slots=True)
class Rows:
    """The result of Look Up Records. `find` gives the lines that run its query into a variable."""

    table: str
    find: Callable[[str], list[str]]

    @property
    def code(self) -> str:
        """Their sys_ids, separated by commas."""
        listing = 'while ($listed.next()) $ids += ($ids == "" ? "" : ",") + $listed.getUniqueValue();'
        return f'(function () {{ var $ids = ""; {" ".join(self.find("$listed"))} {listing} return $ids; }})()'


@dataclass(frozen=True, slots=True)
class Nothing:
    """What a pill gives outside the branch that set it. Any field reached from it is empty too."""

    code: str = '""'


@dataclass(frozen=True, slots=True)
class Members:
    """An object, of which only the members have values."""

    named: "Outputs"

    @property
    def code(self) -> str:
        return js.gap("uses an object as a value")


Value = Scalar | Row | Rows | Nothing | Members
# What a step, or the trigger, offers under each output's name.
Outputs = Callable[[str], Value | None]


def offering(**outputs: Value) -> Outputs:
    return lambda name: outputs.get(name.lower().replace(" ", "_"))


@dataclass(slots=True)
class Pills:
    """The pills of one flow, or of one call of a subflow."""

    index: RecordIndex
    # The table of every record variable in the flow.
    tables: dict[str, str]
    # By a step's ui_id and by `_<order>`, and as `trigger`, `subflow`, `action` and `flow_variable`.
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
        reached = self.walk(value, path) if value else None
        return reached or Scalar(js.gap(f"uses the data pill {rest or source!r}, whose value is not modelled"))

    def walk(self, value: Value, path: Sequence[str]) -> Value | None:
        if not path or isinstance(value, Nothing):
            return value
        if isinstance(value, Members):
            return (member := value.named(path[0])) and self.walk(member, path[1:])
        if isinstance(value, Scalar) and value.table:
            value = self._referred_to(value)
        return replace(value, path=(*value.path, *path)) if isinstance(value, Row) else None

    def _referred_to(self, reference: Scalar) -> Row:
        opened = js.open_record("$referred", reference.table)
        record = f'(function () {{ {opened} $referred.get("sys_id", {reference.code}); return $referred; }})()'
        self.tables[record] = reference.table
        return Row(record, may_be_missing=True)

    def column(self, field: Row) -> Column:
        return self.index.schema.walk(self.tables[field.variable], field.path)[-1]

    def kind(self, value: Value) -> Kind:
        if isinstance(value, Row) and value.path and self.column(value).type.is_number:
            return Kind.NUMBER
        return value.kind if isinstance(value, Scalar) else Kind.TEXT

    def for_script(self, value: Value) -> str:
        match value:
            case Row(variable, ()):
                return variable
            case Rows(find=find):
                return f"(function () {{ {' '.join(find('$listed'))} return $listed; }})()"
            case Scalar(code, Kind.NUMBER):
                return f"Number({code})"
            case Scalar(code, Kind.BOOLEAN):
                return f'({code} == "true")'
            case Scalar() if value.table:
                return self._referred_to(value).variable
        return "null" if isinstance(value, Nothing) else value.code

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
        names = {"flow_var": "flow_variable", "subflow_inputs": "subflow", "action_inputs": "action"}

        def named(found: re.Match[str]) -> str:
            return self.for_script(self.resolve(f"{names.get(found[1]) or found[1].partition('__')[0]}.{found[2]}"))

        code = js.without_comments(script.text)
        body = Script(_SCRIPT_DATA.sub(named, code), script.path, script.first_line, keeps_lines=False)
        return js.call_script(body, result) if code else at(script.span_at(0), f'var {result} = "";')


def _chosen(text: str) -> str:
    """A reference picked in the designer is stored as JSON with its label."""
    chosen = re.fullmatch(r'\{"display":.*"value":\s*("(?:[^"\\\x00-\x1f]|\\["\\/nrt])*").*\}', text.strip())
    return str(json.loads(chosen[1])) if chosen else text
