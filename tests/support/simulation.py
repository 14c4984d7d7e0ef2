"""A small shop to simulate saves in, and a readable view of what a save did."""

from dataclasses import replace

from knockon.frontend.actions import parse_action
from knockon.frontend.program import declare_program
from knockon.ir.actions import Session, State
from knockon.ir.settings import Platform, Settings
from knockon.ir.source import GapKind
from knockon.simulator.engine import Simulator
from knockon.simulator.resolve import resolve_names
from tests.support.build import records_of, rule, table

STATES = {"internal_type": "integer", "choices": {"1": "New", "3": "On Hold", "6": "Resolved"}}
TABLES = [
    *table("u_person", u_name="string", u_email={"unique": True}, u_vip="boolean", u_boss="-> u_person"),
    *table(
        "u_order",
        u_name="string",
        u_state=STATES,
        u_note="string",
        u_text="string",
        u_total="integer",
        u_rate="decimal",
        u_paid="boolean",
        u_due="glide_date_time",
        u_comments="journal_input",
        u_buyer="-> u_person",
        u_parent="-> u_order",
    ),
    *table("u_rush", "u_order", u_courier="string"),
    *table(
        "u_item",
        u_order={"internal_type": "-> u_order", "reference_cascade_rule": "delete"},
        u_name="string",
        u_price="integer",
        u_sold="boolean",
    ),
    *table("u_log", u_text="string", u_level={"internal_type": "integer", "default_value": "3"}),
]


def shop(*parts, calls=None, **platform):
    """The simulator runs the declared rules, so nothing is lowered."""
    return declare_program(records_of([TABLES, *parts]), Settings(platform=Platform(**platform), calls=calls or {}))


def state(session=None, **tables):
    """Each table is a dict of rows by sys_id. Every table of the shop is given, and there is an order `o`."""
    given = {"u_person": {}, "u_order": {"o": {}}, "u_item": {}, "u_log": {}} | tables
    rows = {name: [{"sys_id": key, **row} for key, row in rows.items()] for name, rows in given.items()}
    return State(rows, session or Session())


def log(text):
    """A script that inserts a u_log row."""
    return f"var entry = new GlideRecord('u_log'); entry.u_text = {text}; entry.insert();"


class Run:
    def __init__(self, program, action="update u_order o set u_state=6", start=None, **options):
        self.simulator, self.start = Simulator(program, **options), start or state()
        self.action = resolve_names(parse_action(action, program.schema), self.start, program.schema)
        self.outcome, self.state = self.simulator.step(self.start, self.action)
        assert not [gap for gap in self.outcome.gaps if gap.kind is GapKind.INTERNAL]

    def row(self, sys_id="o"):
        return next((row for rows in self.state.tables.values() for row in rows if row["sys_id"] == sys_id), None)

    def change(self, field):
        (found,) = (change for change in self.outcome.changes if change.field == field)
        return found

    def effects(self, kind):
        return [effect.text for effect in self.outcome.effects if effect.kind == kind]

    @property
    def fired(self):
        return [firing.rule.name for firing in self.outcome.fired]

    @property
    def logged(self):
        return [row.get("u_text", "") for row in self.state.tables["u_log"]]

    @property
    def gaps(self):
        return [gap.reason for gap in self.outcome.gaps]


def run_script(script, *parts, action="update u_order o set u_state=6", session=None, when="before", **tables):
    program = shop(rule("Probe", "u_order", script, when=when, on="insert update delete"), *parts)
    return Run(program, action, state(session, **tables))


def value_of(expression, *parts, setup="", **given):
    """What an expression gives in a before rule, as text. Nothing in it may be a gap or throw."""
    run = run_script(f"{setup}\ngs.addInfoMessage('' + ({expression}));", *parts, **given)
    assert (run.gaps, run.effects("exception")) == ([], [])
    return run.effects("message")[-1]


def changed(program, name, **parts):
    """The program with some parts of one rule replaced."""
    return replace(
        program, rules=tuple(replace(each, **parts) if each.name == name else each for each in program.rules)
    )
