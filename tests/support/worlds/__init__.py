"""Seeded worlds: a schema, rules that form a chain of some shape, records, and an action."""

from dataclasses import dataclass, replace

from knockon.ir.actions import DEFAULT_SESSION, Action, State
from knockon.ir.program import Program
from knockon.ir.rules import Operation
from tests.support import build
from tests.support.worlds.dice import VALUES, VARIABLE, WORDS, ZONES, Dice
from tests.support.worlds.expressions import Expressions
from tests.support.worlds.flows import random_flow
from tests.support.worlds.queries import query
from tests.support.worlds.scripts import EVENTS, Script

SHAPES = ("linear", "flat", "branching", "cyclic")


@dataclass(frozen=True)
class World:
    program: Program
    state: State
    action: Action
    shape: str
    records: list


def generate(seed):
    return _Maker(seed).world()


def situations(seed, count):
    """The program of a world, with further states and actions for it."""
    maker = _Maker(seed)
    return maker.world().program, [maker.situation() for _ in range(count)]


class _Maker:
    def __init__(self, seed):
        self.dice = Dice(seed)
        self.pick = self.dice.choice
        self.shape = SHAPES[seed % len(SHAPES)]
        self.tables = [f"u_t{index}" for index in range(self.dice.randint(2, 3))]
        # Each table refers to the one before it, and the first to the last.
        self.target = {table: self.tables[index - 1] for index, table in enumerate(self.tables)}
        self.child = self.pick(self.tables) if self.dice.chance(0.3) else None

    def world(self):
        records = [record for table in self.tables for record in self.table(table)]
        records += build.table("u_sub", self.child, u_extra="string") if self.child else []
        records += [record for index in range(self.dice.randint(2, 6)) for record in self.rule(index)]
        raised = [event for event in EVENTS if any(event in each.get("script") for each in records)]
        records += [self.script_action(event) for event in raised for _ in range(self.pick([1, 1, 2]))]
        if self.dice.chance(0.3):
            records += random_flow(self.dice, *self.place(self.pick([0, 0, 1])))
        return World(build.program(records), *self.situation(), self.shape, records)

    def situation(self):
        ids = {table: [build.sys_id(f"{table}.{n}") for n in range(self.dice.randint(1, 3))] for table in self.tables}
        rows = {table: [self.row(table, sys_id, ids) for sys_id in ids[table]] for table in self.tables}
        zone = self.pick(ZONES) if self.dice.chance(0.1) else None
        return State(rows, replace(DEFAULT_SESSION, time_zone=zone)), self.action(ids)

    def table(self, name):
        cascade = self.pick(["", "", "delete", "restrict"])
        return build.table(
            name,
            u_stage={"default_value": self.pick(["", "new"])},
            u_tag="string",
            u_size="integer",
            u_score={"internal_type": "integer", "default_value": self.pick(["", "1"])},
            u_cost=self.pick(["decimal", "decimal", "float"]),
            u_flag="boolean",
            u_day="glide_date",
            u_due="glide_date_time",
            u_spent="glide_duration",
            u_price="currency",
            u_link={"internal_type": f"-> {self.target[name]}", "reference_cascade_rule": cascade},
        )

    def row(self, table, sys_id, ids):
        row = {name: self.pick(values) for name, values in VALUES.items() if name == "u_flag" or self.dice.chance(0.8)}
        row |= {"u_link": self.pick(ids[self.target[table]])} if self.dice.chance(0.85) else {}
        return {
            "sys_id": sys_id,
            **row,
            VARIABLE: self.pick(WORDS),
            **({"sys_class_name": "u_sub"} if table == self.child and self.dice.chance(0.5) else {}),
        }

    def action(self, ids):
        table, operation = (
            self.tables[0],
            self.pick([Operation.UPDATE] * 5 + [Operation.INSERT] * 2 + [Operation.DELETE]),
        )
        names = self.dice.sample(sorted(VALUES), 3)
        fields = {name: self.pick(VALUES[name] if name == "u_flag" else (*VALUES[name], "")) for name in names}
        fields |= {"u_link": self.pick(ids[self.target[table]])} if self.dice.chance(0.4) else {}
        fields |= {VARIABLE: self.pick(WORDS)} if operation is Operation.INSERT or self.dice.chance(0.2) else {}
        record = build.sys_id("inserted") if operation is Operation.INSERT else self.pick(ids[table])
        return Action(operation, table, record, {} if operation is Operation.DELETE else fields)

    def place(self, index):
        """The table of the rule with this index, and the tables that it may change."""
        count = len(self.tables)
        level = 0 if self.shape == "flat" else min(index, count - 1) if self.shape == "linear" else index % count
        table = self.tables[level]
        reach = {
            "linear": self.tables[level + 1 : level + 2],
            "flat": self.tables[1:],
            "branching": self.tables[level + 1 :],
            "cyclic": self.tables,
        }[self.shape]
        return table, reach

    def rule(self, index):
        """With the script includes that it calls."""
        table, reach = self.place(index)
        when = self.pick(["before"] * 4 + ["after"] * 4 + ["async"])
        script = Script(self.dice, self, has_previous=when != "async")
        statements = [script.statement(table, reach, 0) for _ in range(self.dice.randint(1, 3))]
        made = build.rule(
            f"Rule {index}",
            "u_sub" if table == self.child and self.dice.chance(0.3) else table,
            "\n".join(statements),
            when=when,
            on=self.pick(["update", "insert update", "insert update", "insert update delete"]),
            order=self.pick([100, 100, 100, 200, 1000]),
            filter=query(self.dice, changes=True) if self.dice.chance(0.5) else "",
            condition=script.say.test("current") if self.dice.chance(0.2) else "",
            set=self.pick([f"u_stage={self.pick(WORDS)}", "u_tagSAMEASu_stage", "u_size=", "u_flag=true"])
            if self.dice.chance(0.25)
            else "",
            abort=when == "before" and self.dice.chance(0.03),
        )
        return [made, *script.includes]

    def script_action(self, event):
        say, table = Expressions(self.dice, has_previous=False), self.pick(self.tables)
        opened = f"var seen = new GlideRecord('{table}');"
        filled = f"seen.u_tag = event.parm1; {self.pick(['seen.u_size = event.parm2;', say.write('seen', 'current')])}"
        silent = "seen.setWorkflow(false);" * self.dice.chance(0.7)
        script = self.pick(
            [
                f"{opened} {filled} seen.setWorkflow(false); seen.insert();",
                f"{opened} if (seen.get('u_stage', String(event.parm1))) {{ {filled} {silent} seen.update(); }}",
                f"if (event.parm2 > 0) {{ {say.write('current')} "
                f"{silent.replace('seen', 'current')} current.update(); }}",
            ]
        )
        name, condition = self.dice.fresh("On event "), say.test("current") * self.dice.chance(0.2)
        fields = {"event_name": event, "script": script, "condition_script": condition, "order": self.pick([100, 200])}
        return build.record("sysevent_script_action", name, name=name, active=True, **fields)
