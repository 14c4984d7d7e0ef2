"""A small schema and states for tests of the invariant language."""

from knockon.frontend.invariants.parsing import parse_invariants
from knockon.ir.actions import State
from knockon.ir.schema import Choice, Column, FieldType, Schema, Table


def _table(name, parent="", /, *, choices=None, **kinds):
    columns = {}
    for field, kind in kinds.items():
        reference = kind[1:] if kind.startswith(">") else ""
        listed = tuple(Choice(*pair) for pair in (choices or {}).get(field, {}).items())
        kind = FieldType("reference" if reference else kind)
        columns[field] = Column(name, field, kind, reference=reference, choices=listed)
    return Table(name, parent, columns=columns, complete=True)


SCHEMA = Schema(
    [
        _table("u_person", name="text", active="boolean", level="integer", manager=">u_person"),
        _table("u_asset", tag="text", holder=">u_person", cost="decimal", due="date_time", count="integer"),
        _table(
            "u_task",
            state="integer",
            stage="text",
            size="text",
            owner=">u_person",
            choices={
                "state": {"1": "New", "6": "Resolved", "7": "Closed", "8": "Closed"},
                "stage": {"in_review": "In Review", "done": "Done"},
                "size": {"1": "Small", "2": "Large"},
            },
        ),
        _table("u_outage", "u_task", minutes="integer"),
    ]
)


def invariant(body):
    return parse_invariants(f'invariant "x": {body}', SCHEMA)[0]


def state(**tables):
    """Each table is a dict from sys_id to fields."""
    return State({name: [{"sys_id": key, **row} for key, row in rows.items()] for name, rows in tables.items()})
