"""People who hold assets, with rules that make the order of actions matter."""

from knockon.frontend.actions import parse_action
from knockon.frontend.invariants.parsing import parse_invariants
from knockon.planning.plan import plan
from tests.support.build import program, rule, table
from tests.support.policies import state

NAME = {"display": True}
TABLES = [
    *table("u_person", name=NAME, active="boolean", points="integer"),
    *table("u_asset", name=NAME, holder="-> u_person", notes="journal_input"),
    *table("u_log", text="string"),
]
FREEZE = rule(
    "Freeze",
    "u_asset",
    "if (previous.holder && !previous.holder.active) current.holder = previous.getValue('holder');",
)
LIMIT = rule(
    "Limit",
    "u_asset",
    """var held = new GlideRecord('u_asset'); held.addQuery('holder', current.getValue('holder')); held.query();
    if (held.getRowCount() >= 2) { gs.addErrorMessage('Too many'); current.setAbortAction(true); }""",
    on="insert update",
    order=200,
    filter="holderVALCHANGES^holderISNOTEMPTY",
)
REWARD = rule(
    "Reward",
    "u_asset",
    """var p = current.holder.getRefRecord(); p.points = Number(p.getValue('points')) + 1; p.update();
    var log = new GlideRecord('u_log'); log.text = current.getValue('name'); log.insert();""",
    when="after",
    on="insert update",
    filter="holderVALCHANGES^holderISNOTEMPTY",
)
RETIRE = rule("Retire", "u_person", "current.active = false;", filter="points>=2")
TWO_EACH = "for p in u_person: count(a in u_asset where a.holder == p) <= 2"


def world(holders, people="ada bo"):
    """`holders` gives the holder of a0, a1 and so on, with - for none."""
    return state(
        u_person={name: {"name": name, "active": "1", "points": "0"} for name in people.split()},
        u_asset={f"a{n}": {"name": f"a{n}", "holder": who.strip("-")} for n, who in enumerate(holders.split())},
        u_log={},
    )


def question(built, actions, invariant=""):
    moves = [[parse_action(text, built.schema)] for text in actions]
    return moves, parse_invariants(f'invariant "policy": {invariant}', built.schema) if invariant else []


def planned(rules, start, actions, invariant=""):
    built = program(TABLES, rules)
    moves, invariants = question(built, actions, invariant)
    return plan(built, moves, start, invariants)
