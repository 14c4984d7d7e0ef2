"""Puts names for the sys_ids of a finding, and labels beside its values."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from knockon.ir.actions import ADMIN_ID, Row, State, Witness
from knockon.ir.findings import Finding
from knockon.ir.program import Program
from knockon.ir.schema import FieldType

SYS_ID = re.compile(r"\b[0-9a-f]{32}\b")
_QUOTED_SYS_ID = re.compile(f'"({SYS_ID.pattern})"')


def numbered(state: State) -> list[tuple[str, int, Row]]:
    """Each row with its own table, which may be a child of the one that lists it, and its place in that table."""
    counts, found = Counter[str](), []
    for listed, rows in state.tables.items():
        for row in rows:
            counts[table := row.get("sys_class_name") or listed] += 1
            found.append((table, counts[table], row))
    return found


def aliases(witness: Witness) -> dict[str, str]:
    """A short name, such as `incident#1`, for the sys_id of each record of a witness."""
    names = {row.get("sys_id", ""): f"{table}#{number}" for table, number, row in numbered(witness.state)}
    for number, action in enumerate(witness.actions, 1):
        names.setdefault(action.record, f"new#{number}")
    return names


def with_names(text: str, names: Mapping[str, str]) -> str:
    return SYS_ID.sub(lambda match: names.get(match[0], match[0]), text)


def named(program: Program, finding: Finding) -> Finding:
    if not (witness := finding.witness):
        return finding
    cells, own = list(_cells(witness)), aliases(witness)

    def name_of(sys_id: str) -> str:
        # A waiting run's row holds the key of its step.
        steps = (rule.filter_span.excerpt for rule in program.rules if rule.step == f"resume:{sys_id}")
        name = program.names.get(sys_id) or ("admin" if sys_id == ADMIN_ID else next(steps, ""))
        return f'"{" ".join(name.split())}"' if name else ""

    def worded(text: str) -> str:
        return _QUOTED_SYS_ID.sub(lambda match: name_of(match[1]) or own.get(match[1], match[0]), text)

    ids = {value for *_, value in cells if SYS_ID.fullmatch(value)} | {witness.state.session.user or ""} - {""}
    names = {sys_id: name for sys_id in sorted(ids) if (name := name_of(sys_id))}
    names |= {_spelled(cell): label for cell in cells if (label := _label(program, *cell))}
    used = {name for each in finding.rules if (rule := program.by_id.get(each.sys_id)) for name in rule.code.fields}
    idle = (cell for cell in cells if cell[1] not in used and cell[2] == _default(program, *cell[:2]))
    return replace(
        finding,
        witness=replace(witness, names=names, defaults=frozenset(map(_spelled, idle))),
        details=tuple(map(worded, finding.details)),
        places=tuple(replace(place, label=worded(place.label)) for place in finding.places),
    )


def _default(program: Program, table: str, name: str) -> str:
    column = program.schema.column(table, name)
    return column.default or ("0" if column.type is FieldType.BOOLEAN else "")


def _spelled(cell: tuple[str, str, str]) -> str:
    return "{}.{}={}".format(*cell)


def _cells(witness: Witness) -> Iterator[tuple[str, str, str]]:
    holders = [(table, row) for table, _, row in numbered(witness.state)]
    for table, values in (*holders, *((action.table, action.fields or {}) for action in witness.actions)):
        yield from ((table, name, value) for name, value in values.items() if value)


def _label(program: Program, table: str, name: str, value: str) -> str:
    column = program.schema.column(table, name)
    if column.type is FieldType.BOOLEAN:
        return "true" if value == "1" else "false"
    label = next((each.label for each in column.choices if each.value == value), "")
    return "" if label.lower() == value.lower() else label
