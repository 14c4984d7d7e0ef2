"""The update sets of a release, each with its entries."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from knockon.ir.source import RuleRef, Span
from knockon.readers.content import BULK_DELETE, BULK_PATCH, DELETE, PAYLOAD_SIZE, UPDATE
from knockon.readers.record import Record
from knockon.readers.versions import natural_key
from knockon.uses.holders import title_of

_HEADERS = ("sys_remote_update_set", "sys_update_set")
_CHOICE = "sys_choice"


@dataclass(frozen=True, eq=False)
class Entry:
    """One record as a set carries it. A choice list, a flow or a workflow is one entry with many rows."""

    main: Record
    name: str
    rows: tuple[Record, ...]
    # Says what it does, and is the same in every copy of the set.
    digest: str

    @property
    def is_choice_list(self) -> bool:
        return self.main.table == _CHOICE and self.main.action == BULK_DELETE

    @property
    def deletes(self) -> bool:
        return not self.rows if self.is_choice_list else self.main.action == DELETE

    @property
    def key(self) -> Hashable:
        return choice_list_key(self.main) if self.is_choice_list else key_of(self.main)

    @property
    def span(self) -> Span:
        return Span(self.main.path, self.main.line)

    @property
    def ref(self) -> RuleRef:
        return RuleRef(self.name, self.main.sys_id or self.name, self.main.path, self.main.line)


@dataclass(frozen=True, eq=False)
class ShippedSet:
    name: str
    path: str
    # Which of the paths that were given holds it. Sets that share one are in no order among themselves.
    step: int
    batch: str
    entries: tuple[Entry, ...]

    @property
    def rows(self) -> list[Record]:
        return [row for entry in self.entries if not entry.deletes for row in entry.rows if row.action != DELETE]

    def is_committed_with(self, other: "ShippedSet") -> bool:
        return self is other or (bool(self.batch) and (self.batch, self.step) == (other.batch, other.step))


def key_of(record: Record) -> Hashable:
    return natural_key(record) or (record.table, record.sys_id or title_of(record))


def choice_list_key(record: Record) -> Hashable:
    return _CHOICE, record.get("name"), record.get("element")


def sets_in(updates: Sequence[Sequence[Record]]) -> Iterator[ShippedSet]:
    """`updates` are as in `Export`."""
    for step, records in enumerate(updates):
        headers = {record.sys_id: record for record in records if record.table in _HEADERS}
        by_file: dict[str, list[Record]] = {}
        for record in records:
            by_file.setdefault(record.path, []).append(record)
        for path, own in by_file.items():
            yield from _sets_of_file(path, own, step, headers)


def _sets_of_file(path: str, records: Sequence[Record], step: int, headers: dict[str, Record]) -> Iterator[ShippedSet]:
    entries: dict[str, list[Entry]] = {record.sys_id: [] for record in records if record.table in _HEADERS}
    names = {key: headers[key].get("name").strip() for key in entries}
    usual = next(iter(entries), "")
    for position, update in enumerate(records):
        if update.table == UPDATE:
            payload = records[position + 1 : position + 1 + int(update.hints.get(PAYLOAD_SIZE, 0))]
            owner = next(filter(names.__contains__, map(update.get, ("remote_update_set", "update_set"))), usual)
            entries.setdefault(owner, []).append(_entry(update, payload))
    for key, own in entries.items():
        yield ShippedSet(names.get(key) or PurePath(path).stem, path, step, _batch(key, headers), tuple(own))


def _batch(key: str, headers: dict[str, Record]) -> str:
    """The name of the set at the top of the batch, if it is in one."""
    parents = {each: header.get("parent") or header.get("remote_base_update_set") for each, header in headers.items()}
    chain = [key]
    while (parent := parents.get(chain[-1], "")) in headers and parent not in chain:
        chain.append(parent)
    has_children = any(parent == key != child for child, parent in parents.items())
    return headers[chain[-1]].get("name").strip() if key and (chain[1:] or has_children) else ""


def _entry(update: Record, payload: Sequence[Record]) -> Entry:
    rows = tuple(record for record in payload if record.action not in (BULK_DELETE, BULK_PATCH))
    if payload and (payload[0].table, payload[0].action) == (_CHOICE, BULK_DELETE):
        table, _, field = payload[0].hints.get("query", "").removeprefix("name=").partition("^element=")
        return Entry(
            replace(payload[0], fields={"name": table, "element": field}), f"{table}.{field}", rows, update.sys_id
        )
    table, _, sys_id = update.get("name").rpartition("_")
    unread = replace(update, table=table or UPDATE, fields={"sys_id": sys_id})
    main = next((record for record in rows if record.sys_id == sys_id), rows[0] if rows else unread)
    name = title_of(main) if title_of(main) != main.sys_id else update.get("target_name") or main.sys_id
    return Entry(main, name, rows, update.sys_id)
