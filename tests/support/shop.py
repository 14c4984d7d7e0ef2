"""A small export of orders, for the commands that follow a finding."""

from tests.support.build import table
from tests.support.command_line import run_json, write_folder

TABLES = [
    *table("u_customer", u_name="string", u_points="integer"),
    *table(
        "u_order",
        u_number="string",
        u_total="integer",
        u_kind="string",
        u_status="string",
        u_note="string",
        u_paid="boolean",
        u_buyer="-> u_customer",
    ),
    *table("u_task", u_order="-> u_order", u_title="string", u_done="boolean"),
]


def export(*rules):
    return write_folder("export", TABLES, *rules)


def fingerprint(code, *paths):
    return next(each["fingerprint"] for each in run_json("check", *paths)[1]["findings"] if each["code"] == code)
