"""States and actions as JSON that `predict` reads back, and as text that a person can retype."""

import re
from collections.abc import Mapping
from dataclasses import asdict

from knockon.ir.actions import Action, Session, State, Witness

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
    record = action.record if not action.record or _ONE_WORD.fullmatch(action.record) else quoted(action.record)
    where = f"where {_pairs(action.where)}" if action.where else ""
    fields = f"set {_pairs(action.fields)}" if action.fields else ""
    return " ".join(filter(None, (action.operation, action.table, record, where, fields)))


def witness_lines(witness: Witness) -> list[str]:
    """The records to start from, then what to do. Each sys_id is shortened to a name such as `incident#1`."""
    rows = [
        (table, number, row) for table, given in witness.state.tables.items() for number, row in enumerate(given, 1)
    ]
    names = {row.get("sys_id", ""): f"{table}#{number}" for table, number, row in rows}
    for number, action in enumerate(witness.actions, 1):
        names.setdefault(action.record, f"new#{number}")
    lines = []
    for table, number, row in rows:
        filled = {name: value for name, value in row.items() if value and name != "sys_id"}
        lines.append(f"given {table}#{number}" + (f" with {_pairs(filled)}" if filled else ", with every field empty"))
    session = witness.state.session
    facts = {"user": session.user, "now": session.now}
    facts["roles"] = None if session.roles is None else ",".join(session.roles)
    if stated := {name: value for name, value in facts.items() if value is not None}:
        lines.append(f"given a session with {_pairs(stated)}")
    if session.interactive is False:
        lines.append("given a session that is not interactive")
    lines += map(action_text, witness.actions)
    return [re.sub(r"\b[0-9a-f]{32}\b", lambda match: names.get(match[0], match[0]), line) for line in lines]
