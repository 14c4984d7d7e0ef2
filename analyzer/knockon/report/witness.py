"""States and actions as JSON that `predict` reads back, and as text that a person can retype."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain, groupby, islice

from knockon.ir.actions import Action, Row, Session, State, Witness, record_run_on, run_of

_MOST_ROWS = 12
_SYS_ID = re.compile(r"\b[0-9a-f]{32}\b")
_PLAIN = re.compile(r"-?\d+(\.\d+)?|[0-9a-f]{32}")
_ONE_WORD = re.compile(r"(?!(set|where)$)\w[\w.@-]*", re.IGNORECASE)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def state_json(state: State) -> dict[str, object]:
    document: dict[str, object] = {table: [dict(row) for row in rows] for table, rows in state.tables.items()}
    if state.partial:
        document["partial_tables"] = sorted(state.partial)
    if session := _session_json(state.session):
        document["session"] = session
    return document


def _session_json(session: Session) -> dict[str, object]:
    given = asdict(session) | {"order": session.order or None}
    return {
        key: list(value) if isinstance(value, tuple) else value for key, value in given.items() if value is not None
    }


def action_json(action: Action) -> dict[str, object]:
    if run := run_of(action.table):
        return {"table_name": run.table, "operation": "run", "name": run.name, "sys_id": record_run_on(action)}
    document: dict[str, object] = {"table_name": action.table, "operation": str(action.operation)}
    document |= {"sys_id": action.record, "fields": dict(action.fields or {})}
    return document | ({"where": dict(action.where)} if action.where else {})


def witness_json(witness: Witness) -> dict[str, object]:
    return {"state": state_json(witness.state), "actions": [action_json(action) for action in witness.actions]}


def quoted(value: str) -> str:
    return f'"{value.translate(_ESCAPES)}"'


def _pairs(values: Mapping[str, str | None]) -> str:
    def spelled(value: str | None) -> str:
        return "?" if value is None else value if _PLAIN.fullmatch(value) else quoted(value)

    return ", ".join(f"{name}={spelled(value)}" for name, value in values.items())


def action_text(action: Action) -> str:
    """In the action language."""
    named = record_run_on(action) if run_of(action.table) else action.record
    record = named if not named or _ONE_WORD.fullmatch(named) else quoted(named)
    if run_of(action.table):
        return f"{action.table} {record}".strip()
    where = f"where {_pairs(action.where)}" if action.where else ""
    fields = f"set {_pairs(action.fields)}" if action.fields else ""
    return " ".join(filter(None, (action.operation, action.table, record, where, fields)))


def aliases(witness: Witness) -> dict[str, str]:
    """A short name, such as `incident#1`, for the sys_id of each record of a witness."""
    names = {row.get("sys_id", ""): f"{table}#{number}" for table, number, row in _numbered(witness.state)}
    for number, action in enumerate(witness.actions, 1):
        names.setdefault(action.record, f"new#{number}")
    return names


def with_names(text: str, names: Mapping[str, str]) -> str:
    return _SYS_ID.sub(lambda match: names.get(match[0], match[0]), text)


def witness_lines(witness: Witness, names: Mapping[str, str] | None = None) -> list[str]:
    """The records to start from, then what to do. `names` are put for sys_ids in place of their aliases."""
    lines = _given(witness)
    session = witness.state.session
    facts = {"user": session.user, "now": session.now}
    facts["roles"] = None if session.roles is None else ",".join(session.roles)
    if stated := {name: value for name, value in facts.items() if value is not None}:
        lines.append(f"given a session with {_pairs(stated)}")
    if session.interactive is False:
        lines.append("given a session that is not interactive")
    known = aliases(witness) | dict(names or {})
    return [with_names(line, known) for line in (*lines, *map(action_text, witness.actions))]


def _numbered(state: State) -> list[tuple[str, int, Row]]:
    return [(table, number, row) for table, rows in state.tables.items() for number, row in enumerate(rows, 1)]


def _given(witness: Witness) -> list[str]:
    """A line for each run of equal rows. Of a large state, only the rows next to the actions are shown."""

    def filled(row: Row) -> dict[str, str]:
        return {name: value for name, value in row.items() if value and name != "sys_id"}

    def line(label: str, row: Row) -> str:
        return f"given {label}" + (f" with {_pairs(filled(row))}" if filled(row) else ", with every field empty")

    def label_of(table: str, number: int, row: Row) -> str:
        return sys_id if _SYS_ID.fullmatch(sys_id := row.get("sys_id", "")) else f"{table}#{number}"

    rows, lines = _numbered(witness.state), list[str]()
    for (table, _), run in groupby(rows, lambda each: (each[0], filled(each[2]))):
        if len(equal := list(run)) > 2:
            (_, first, row), (_, last, _) = equal[0], equal[-1]
            lines.append(line(f"each of {table}#{first} to {table}#{last}", row))
        else:
            lines += (line(label_of(table, number, row), row) for _, number, row in equal)
        if len(lines) > _MOST_ROWS:
            break
    else:
        return lines
    near = _nearest(rows, witness.actions)
    left_out = Counter(table for table, _, _ in rows) - Counter(table for table, _, _ in near)
    rest = ", ".join(f"{number:,} of {table}" for table, number in left_out.items())
    shown = (line(label_of(table, number, row), row) for table, number, row in near)
    return [*shown, f"given more rows, which the JSON report has: {rest}"]


def _nearest(rows: Sequence[tuple[str, int, Row]], actions: Sequence[Action]) -> list[tuple[str, int, Row]]:
    """Those that the actions name, those that these point at, and those that point at these."""
    named = {value for action in actions for value in (action.record, *(action.fields or {}).values()) if value}
    own = [each for each in rows if each[2].get("sys_id") in named]
    sys_ids, pointed_at = {row["sys_id"] for _, _, row in own}, {v for _, _, row in own for v in row.values()}
    others = [each for each in rows if each[2].get("sys_id") not in sys_ids]
    above = [each for each in others if each[2].get("sys_id") in pointed_at]
    below = (each for each in others if not sys_ids.isdisjoint(each[2].values()) and each not in above)
    return list(islice(chain(own, above, below), _MOST_ROWS // 2))
