"""Boxes and their parts, for cases that both engines run."""

from knockon.ir.actions import State
from tests.support.build import record, rule, sys_id, table

SCHEMA = [
    *table("u_box", u_name="string", u_note="string", u_hit="boolean", u_size="integer", u_from="glide_date_time",
           u_to="glide_date_time", u_log="journal"),
    *table("u_mark", u_name="string"),
    *table("u_crate", "u_box"),
    *table("u_part", u_name="string", u_size="integer", u_spare="boolean", u_code={"unique": True},
           u_box={"internal_type": "-> u_box", "reference_cascade_rule": "delete"}),
]  # fmt: skip
BOX = sys_id("box")
STATE = State(
    {
        "u_box": [{"sys_id": BOX, "u_name": "b", "u_from": "2025-01-01 00:00:00", "u_to": "2025-01-02 00:00:00"}],
        "u_mark": [],
        "u_pin": [],
        "u_part": [
            {"sys_id": sys_id("small"), "u_box": BOX, "u_size": "1", "u_spare": "0", "u_code": "A"},
            {"sys_id": sys_id("large"), "u_box": BOX, "u_size": "9", "u_spare": "0", "u_name": "bolt"},
        ],
    }
)
EDIT = f"update u_box {BOX} set u_size=1"
PARTS = "var p = new GlideRecord('u_part');"
FIRST_PART = f"{PARTS} p.query(); p.next();"
MARK, MARKED = "new GlideRecord('u_mark').insert()", "exists(m in u_mark)"


def hit_if(test, first="", name="Hit", **fields):
    return rule(name, "u_box", f"{first}\nif ({test}) current.u_hit = true;", **fields)


def setting(name, value):
    return record("sys_properties", name, name=name, value=value)
