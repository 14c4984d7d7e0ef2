"""A small lending library, and short ways to write its rules and to ask the solver about them."""

from knockon.checks.asking import ask
from knockon.frontend.actions import parse_action
from knockon.ir.actions import State
from tests.support.build import program, rule, sys_id, table

TABLES = [
    *table("u_member", u_name={"display": True}, u_standing="string", u_strikes="integer", u_enrolled="boolean"),
    *table(
        "u_loan",
        u_code={"display": True},
        u_stage="string",
        u_desk="string",
        u_days="integer",
        u_borrower="-> u_member",
        u_guarantor="-> u_member",
    ),
    *table("u_short_loan", parent="u_loan", u_hours="integer"),
    *table("u_fine", u_loan="-> u_loan", u_amount="integer", u_stage="string"),
    *table("u_notice", u_text="string", u_round="integer"),
    *table("u_shelf", u_above="-> u_shelf", u_books="integer"),
]
STATE = State(
    {
        "u_member": [{"sys_id": sys_id(name), "u_name": name, "u_strikes": "0"} for name in ("Ines", "Omar")],
        "u_loan": [
            {
                "sys_id": sys_id("L1"),
                "u_code": "L1",
                "u_stage": "asked",
                "u_borrower": sys_id("Ines"),
                "u_guarantor": sys_id("Omar"),
            }
        ],
        "u_fine": [],
        "u_notice": [],
    }
)


def before(name, script="", table="u_loan", **settings):
    return rule(name, table, script, **settings)


def after(name, script="", table="u_loan", **settings):
    return rule(name, table, script, when="after", **settings)


def later(name, script="", table="u_loan", **settings):
    return rule(name, table, script, when="async", **settings)


def edit(body, reference="u_borrower", table="u_member"):
    """A script that changes and saves `row`, to which a reference of `current` points."""
    found = f"row.get(current.getValue('{reference}'))"
    return f"var row = new GlideRecord('{table}'); if ({found}) {{ {body} row.update(); }}"


def each(body, table="u_loan", reference="u_borrower", narrow="", test="row.next()"):
    """A script that loops over each `row` that points at `current`."""
    query = f"row.addQuery('{reference}', current.getUniqueValue()); {narrow} row.query();"
    return f"var row = new GlideRecord('{table}'); {query} while ({test}) {{ {body} }}"


def notice(body=""):
    return f"var row = new GlideRecord('u_notice'); row.initialize(); {body} row.insert();"


def library(*rules, settings=None):
    return program(TABLES, *rules, settings=settings)


def parsed(built, actions):
    return [parse_action(text, built.schema) for text in actions]


def found(*rules, actions=(), state=None):
    """Each finding as `code table.field severity verdict`. No question may be left open."""
    built = library(*rules)
    report = ask(built, actions=parsed(built, actions), state=state, workers=1)
    assert not report.undecided
    return sorted(
        f"{each.code} {f'{each.table}.{each.field}'.rstrip('.')} {each.severity} {each.verdict}"
        for each in report.findings
    )


def codes_found(*rules):
    return {finding.split()[0] for finding in found(*rules)}
