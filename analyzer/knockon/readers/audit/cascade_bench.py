"""CascadeBench rows. Each is a world of its own: tables, records, business rules, one action and its audit rows."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeGuard

from knockon.errors import InputError
from knockon.ir.actions import State
from knockon.readers.audit.rows import AuditRow, Log, LoggedStep, audit_row, stored_text
from knockon.readers.known_tables import is_custom
from knockon.readers.record import Record
from knockon.servicenow.values import sys_id_from

_OPERATIONS = {"insert": "insert", "create": "insert", "update": "update", "delete": "delete"}
_PHASES = ("before", "after", "async")
_REFERENCE_TYPE = re.compile(r"reference\W+(\w+)", re.IGNORECASE)


def is_row(value: object) -> TypeGuard[Mapping[str, Any]]:
    return isinstance(value, Mapping) and "business_rules" in value and bool({"parameters", "schema"} & set(value))


def parquet_rows(path: Path) -> list[dict[str, Any]]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs pyarrow. Run: pip install pyarrow") from None
    try:
        rows: list[dict[str, Any]] = parquet.read_table(path).to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError(f"{path}: is not a readable Parquet file: {error}") from error
    return rows


def records_of(row: Mapping[str, Any], path: str, line: int) -> list[Record]:
    """The row's tables, rules and data, as an export would hold them."""
    world = _World(row, path, line)
    data = (world.record(table, fields["sys_id"], fields) for table, rows in world.data().items() for fields in rows)
    return [*world.tables(), *world.rules(), *data]


def log_of(row: Mapping[str, Any], path: str, line: int) -> Log:
    world = _World(row, path, line)
    step = LoggedStep(world.audits(), world.action())
    return Log(f"{path}:{line}", (step,), State(world.data()), (*world.tables(), *world.rules()))


@dataclass(frozen=True)
class _World:
    row: Mapping[str, Any]
    path: str
    line: int

    def refusal(self, key: str, expected: str) -> InputError:
        return InputError(f"{self.path}:{self.line}: in this CascadeBench row, {key} must be {expected}")

    def decoded(self, value: object, key: str) -> Any:
        try:
            return json.loads(value or "null") if isinstance(value, str) else value
        except (ValueError, RecursionError):
            raise self.refusal(key, "JSON, or a string that holds JSON") from None

    def mapping(self, value: object, key: str) -> Mapping[str, Any]:
        found = self.decoded(value, key) or {}
        if not isinstance(found, Mapping):
            raise self.refusal(key, "an object")
        return found

    def objects(self, value: object, key: str) -> list[Mapping[str, Any]]:
        """A list of objects, or an object of equally long lists, as Hugging Face stores a sequence."""
        found = self.decoded(value, key) or []
        if isinstance(found, Mapping):
            if not all(isinstance(column, list) for column in found.values()):
                return [found]
            if len(set(map(len, found.values()))) == 1:
                return [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)]
        if not isinstance(found, list):
            raise self.refusal(key, "a list of objects")
        return [self.mapping(item, f"{key}[{index}]") for index, item in enumerate(found)]

    def text(self, fields: Mapping[str, Any], key: str, *names: str) -> str:
        value = _first(fields, *names)
        if not value or not isinstance(value, str):
            raise self.refusal(f"{key}.{names[0]}", "text")
        return value

    def record(self, table: str, key: str, fields: Mapping[str, str]) -> Record:
        return Record(table, {"sys_id": _made_up(table, key), **fields}, self.path, self.line, keeps_lines=False)

    def parameters(self) -> Mapping[str, Any]:
        return self.mapping(self.row.get("parameters"), "parameters")

    def named_record(self) -> str:
        return stored_text(_first(self.parameters(), "sys_id", "record_id"))

    def action(self) -> dict[str, Any]:
        parameters = self.parameters()
        table = self.text(parameters, "parameters", "table_name")
        operation = _OPERATIONS.get(self.text(parameters, "parameters", "operation").lower())
        if operation is None:
            raise self.refusal("parameters.operation", "insert, update or delete")
        fields = _texts(self.mapping(parameters.get("fields"), "parameters.fields"))
        sys_id = self.named_record() or fields.pop("sys_id", "")
        seeds = self.seeds(table)
        if operation != "insert" and not (sys_id or seeds):
            raise self.refusal("seed_data", f"the record to {operation}")
        if operation != "insert" and seeds:
            sys_id = sys_id or seeds[0]["sys_id"]
        return {"table_name": table, "operation": operation, "sys_id": sys_id, "fields": fields}

    def seeds(self, table: str) -> list[dict[str, str]]:
        given = self.decoded(self.row.get("seed_data"), "seed_data")
        given = given.get(table, given) if isinstance(given, Mapping) else given
        named = self.named_record() or _made_up(table, "seed")
        return [{"sys_id": named, **_texts(fields)} for fields in self.objects(given, "seed_data")]

    def data(self) -> dict[str, list[dict[str, str]]]:
        tables: dict[str, dict[str, dict[str, str]]] = {name: {} for name in self.schema()}
        for table, rows in self.mapping(self.row.get("supporting_data"), "supporting_data").items():
            for index, given in enumerate(self.objects(rows, f"supporting_data.{table}")):
                fields = {"sys_id": _made_up(table, str(index)), **_texts(given)}
                tables.setdefault(table, {})[fields["sys_id"]] = fields
        target = self.action()["table_name"]
        for seed in self.seeds(target):
            tables.setdefault(target, {}).setdefault(seed["sys_id"], {}).update(seed)
        return {table: list(rows.values()) for table, rows in tables.items()}

    def schema(self) -> Mapping[str, Any]:
        given = self.mapping(self.row.get("schema"), "schema")
        if "tables" not in given:
            return given
        if isinstance(given["tables"], Mapping):
            return given["tables"]
        listed = self.objects(given["tables"], "schema.tables")
        return {self.text(table, "schema.tables", "name", "table_name"): table for table in listed}

    def tables(self) -> Iterator[Record]:
        for table, given in self.schema().items():
            # A definition claims to list every column, which a row will not do for one of the platform's tables.
            if is_custom(table):
                yield self.record("sys_db_object", table, {"name": table})
            for name, column in self.columns(given, f"schema.{table}").items():
                kind = stored_text(_first(column, "type", "internal_type", "data_type"))
                target = _target(_first(column, "reference", "references", "reference_table", "foreign_key"))
                if spelled := _REFERENCE_TYPE.match(kind):
                    target = spelled[1]
                kind = "reference" if target else kind
                default = stored_text(_first(column, "default", "default_value"))
                declared = {"internal_type": kind.lower() or "string", "reference": target, "default_value": default}
                yield self.record("sys_dictionary", f"{table}.{name}", {"name": table, "element": name, **declared})
                for value, label in _choices(column.get("choices")):
                    choice = {"name": table, "element": name, "value": value, "label": label}
                    yield self.record("sys_choice", f"{table}.{name}.{value}", choice)

    def columns(self, table: object, key: str) -> dict[str, dict[str, Any]]:
        nested = _first(table, "columns", "fields") if isinstance(table, Mapping) else None
        given = nested if isinstance(nested, Mapping | list) else table
        if isinstance(given, list):
            items = [{"name": item} if isinstance(item, str) else self.mapping(item, key) for item in given]
            given = {self.text(item, key, "name", "element", "column_name", "field"): item for item in items}
        if not isinstance(given, Mapping) or not all(isinstance(each, Mapping | str) for each in given.values()):
            raise self.refusal(key, "a list of columns, or an object from column names to types")
        columns = {name: {"type": each} if isinstance(each, str) else dict(each) for name, each in given.items()}
        links = table.get("foreign_keys") if nested and isinstance(table, Mapping) else None
        if not isinstance(links, Mapping):
            key += ".foreign_keys"
            links = {self.text(link, key, "column", "field", "name"): link for link in self.objects(links, key)}
        for name, target in links.items():
            columns.setdefault(name, {})["reference"] = target
        return columns

    def rules(self) -> Iterator[Record]:
        for index, rule in enumerate(self.objects(self.row.get("business_rules"), "business_rules")):
            key = f"business_rules[{index}]"
            # The two keys give the phase and the operations. Which gives which is not published, so both are searched.
            trigger = stored_text([rule.get("trigger_sequence"), rule.get("trigger_type")]).lower()
            words = re.findall("|".join((*_PHASES, *_OPERATIONS)), trigger)
            phase = next((word for word in reversed(_PHASES) if word in words), None)
            operations = {_OPERATIONS[word] for word in words if word in _OPERATIONS}
            if phase is None or not operations:
                expected = "before, after or async, and insert, update or delete"
                raise self.refusal(f"{key}.trigger_sequence with trigger_type", expected)
            fields = {
                "name": self.text(rule, key, "name"),
                "collection": self.text(rule, key, "fires_on_table"),
                "when": phase,
                "active": "true",
                "order": stored_text(rule.get("order")) or "100",
                **{name: stored_text(rule.get(name)) for name in ("filter_condition", "script")},
                **{f"action_{operation}": "true" for operation in sorted(operations)},
            }
            yield self.record("sys_script", key, fields)

    def audits(self) -> tuple[AuditRow, ...]:
        key = next((key for key in ("audits", "raw_audits") if self.row.get(key) is not None), None)
        if key is None:
            raise self.refusal("audits", "a list of audit rows")
        writers: dict[tuple[str, str], dict[str, str]] = {}
        for entry in map(_texts, self.objects(self.row.get("ewm_logs"), "ewm_logs")):
            field = entry.get("u_table_name", ""), entry.get("u_field_name", "")
            writers.setdefault(field, {})[entry.get("u_br_name", "")] = entry.get("u_new_value", "")
        rows = (audit_row(each, f"{self.path}:{self.line}: {key}") for each in self.objects(self.row[key], key))
        if not writers:
            return tuple(rows)
        return tuple(_credited(row, writers.get((row.table, row.field), {})) for row in rows)


def _credited(row: AuditRow, values_by_rule: Mapping[str, str]) -> AuditRow:
    """Tier 1 is written by no rule, tier 2 by rules that agree, and tier 3 by rules that do not."""
    rule = next((name for name, value in values_by_rule.items() if value == row.new), "")
    return replace(row, rule=rule, tier=1 + min(len(set(values_by_rule.values())), 2))


def _first(fields: Mapping[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _texts(fields: Mapping[str, Any]) -> dict[str, str]:
    return {name: stored_text(value) for name, value in fields.items() if value or name != "sys_id"}


def _made_up(table: str, key: str) -> str:
    return sys_id_from(f"{table} {key}")


def _target(link: object) -> str:
    """The table of a foreign key, given as `table`, `table.column` or an object."""
    if isinstance(link, Mapping):
        return _target(_first(link, "references", "reference", "references_table", "reference_table", "table"))
    return link.partition(".")[0] if isinstance(link, str) else ""


def _choices(given: object) -> Iterator[tuple[str, str]]:
    if isinstance(given, Mapping):
        yield from ((value, stored_text(label)) for value, label in given.items())
    for choice in given if isinstance(given, list) else ():
        yield stored_text(choice), stored_text(choice.get("label", choice) if isinstance(choice, Mapping) else choice)
