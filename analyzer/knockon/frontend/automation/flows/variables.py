"""The typed variables, inputs and outputs of flows and actions. Each is held as text, so that a wait can store it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.pills import Kind, Nothing, Row, Rows, Scalar, Value
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.javascript import quote
from knockon.readers.record import Record

_WHOLE_NUMBERS = ("integer", "longint")
_KINDS = {
    **dict.fromkeys((*_WHOLE_NUMBERS, "decimal", "float"), Kind.NUMBER),
    "boolean": Kind.BOOLEAN,
    "": Kind.UNDECLARED,
}
_RECORDS = ("reference", "document_id", "records")


@dataclass(frozen=True, slots=True)
class Declaration:
    name: str
    type: str = ""
    table: str = ""
    default: str = ""
    is_structure: bool = False

    @classmethod
    def of(cls, record: Record) -> "Declaration":
        kind = record.get("internal_type")
        # An object or an array is declared as a string, with a schema among its attributes.
        is_structure = kind.startswith(("array", "object", "json")) or "co_type_name=" in record.get("attributes")
        table = record.get("reference") if kind == "reference" else ""
        return cls(record.get("element"), kind, table, record.get("default_value"), is_structure)

    def read(self, text: str) -> Scalar:
        """The value that an expression for its text stands for."""
        if self.is_structure or self.type == "records":
            return Scalar(js.gap(f"uses {self.name!r}, which holds an object or an array; that is not modelled"))
        if self.type == "boolean":
            return Scalar(f'({text} == "true" || {text} == "1" ? "true" : "false")', Kind.BOOLEAN)
        return Scalar(text, _KINDS.get(self.type, Kind.TEXT), self.table if js.is_name(self.table) else "")

    def given(self, value: Value) -> Value:
        """An input or an output that is handed on as it is, with no variable of its own."""
        if isinstance(value, Nothing) or not self.type or (isinstance(value, Row | Rows) and self.type in _RECORDS):
            return value
        return self.read(f"String({value.code})" if isinstance(value, Row) else value.code)

    def store(self, slot: str, value: str, *, is_scripted: bool = False) -> list[str]:
        """As text, since a pill's element would follow its record as that changes."""
        if not is_scripted and self.type not in _WHOLE_NUMBERS:
            return [f"{slot} = String({value});"]
        text = "String(parseInt($value, 10))" if self.type in _WHOLE_NUMBERS else "String($value)"
        if self.type in _RECORDS:
            # A script may give the record itself.
            text = 'String(typeof $value == "object" ? $value.sys_id : $value)'
        return [f"var $value = {value};", f'{slot} = gs.nil($value) ? "" : {text};']


class Declarations:
    """Those of one table that belong to the first of some owners that has any."""

    def __init__(self, index: RecordIndex, table: str, owners: Sequence[str]) -> None:
        found = (index.where(table, "model", owner) or index.where(table, "model_id", owner) for owner in owners)
        records = next(filter(None, found), ())
        self.by_name = {record.get("element").lower(): Declaration.of(record) for record in records}

    def get(self, name: str) -> Declaration:
        return self.by_name.get(name.lower()) or Declaration(name)


@dataclass(frozen=True, slots=True)
class Slots:
    """The generated variables that hold one set of declared values."""

    prefix: str
    declared: Declarations

    def slot(self, name: str) -> str:
        return f"{self.prefix}_{name.lower() if js.is_name(name) else hashlib.sha256(name.encode()).hexdigest()[:8]}"

    def read(self, name: str) -> Scalar:
        return self.declared.get(name).read(self.slot(name))

    def store(self, name: str, value: str, *, is_scripted: bool = False) -> list[str]:
        declaration = self.declared.get(name)
        # Only its use is a gap.
        return [] if declaration.is_structure else declaration.store(self.slot(name), value, is_scripted=is_scripted)

    def first_values(self, *, is_reused: bool) -> list[str]:
        """A subflow in a loop starts afresh each time."""
        declared = (each for each in self.declared.by_name.values() if not each.is_structure)
        return [f"{self.slot(each.name)} = {quote(each.default)};" for each in declared if each.default or is_reused]
