"""The rows that a state gives for one table and its children."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from knockon.ir.actions import Row
from knockon.ir.schema import Column, FieldType
from knockon.servicenow.values import number_of, seconds_of, stored
from knockon.solver.logic.text import EARLIEST

# Up to this many rows are all put to the solver. Of more, only those that a question can be seen to reach.
MOST_SPELLED_OUT = 500
_FEW_VALUES = 16
_MOST_KINDS_OF_ROW = 24


class GivenRow(NamedTuple):
    place: int
    table: str
    fields: Row


class GivenRows:
    def __init__(self) -> None:
        self.by_id: dict[str, GivenRow] = {}
        self._by_value: dict[str, dict[str, list[str]]] = {}
        self._by_folded_value: dict[str, dict[str, list[str]]] = {}

    def add(self, table: str, fields: Row) -> None:
        self.by_id[fields.get("sys_id", "")] = GivenRow(len(self.by_id), fields.get("sys_class_name") or table, fields)

    @property
    def are_many(self) -> bool:
        return len(self.by_id) > MOST_SPELLED_OUT

    def _values(self, name: str) -> dict[str, list[str]]:
        if name not in self._by_value:
            index = self._by_value[name] = {}
            for sys_id, row in self.by_id.items():
                index.setdefault(row.fields.get(name, ""), []).append(sys_id)
        return self._by_value[name]

    def having(self, name: str, value: str) -> list[str]:
        """The rows whose field holds this, in any letter case."""
        if name not in self._by_folded_value:
            index = self._by_folded_value[name] = {}
            for each, sys_ids in self._values(name).items():
                index.setdefault(each.lower(), []).extend(sys_ids)
        return self._by_folded_value[name].get(value.lower(), [])

    def few_values(self, name: str) -> Collection[str]:
        """All that a field holds, or nothing if that is much."""
        return found if len(found := self._values(name)) <= _FEW_VALUES else ()

    def all_fit(self, column: Column) -> bool:
        """Whether every value is one that an open row could hold."""
        kind, found = column.type, self._values(column.name)
        if kind is FieldType.BOOLEAN:
            return found.keys() <= {"0", "1"}
        if kind.is_date:
            return all(
                stored(kind, each) == each and (seconds_of(each) or EARLIEST) > EARLIEST for each in found if each
            )
        return not kind.is_number or all(
            stored(kind, each) == each and number_of(each) is not None for each in found if each
        )

    def samples(self, columns: Collection[Column], mentioned: Iterable[str]) -> Iterator[str]:
        """Some rows for a witness to choose from: with each usual, extreme or mentioned value of these fields."""
        plain = [column.name for column in columns if self.few_values(column.name)]
        kinds = {tuple([row.fields.get(name, "") for name in plain]): sys_id for sys_id, row in self.by_id.items()}
        yield from islice(kinds.values(), _MOST_KINDS_OF_ROW)
        for column in columns:
            found = self._values(column.name)
            size = (lambda each: number_of(each) or 0) if column.type.is_number else str
            filled = [each for each in found if each] or [""]
            wanted = ("", min(filled, key=size), max(filled, key=size), *self.few_values(column.name), *mentioned)
            yield from (found[each][0] for each in wanted if each in found)
