"""Seeded worlds: a schema, rules that form a chain of some shape, records, and an action."""

import random
from dataclasses import dataclass

from knockon.ir.actions import DEFAULT_SESSION, Action, State
from knockon.ir.program import Program
from knockon.ir.rules import Operation
from tests.support import build

SHAPES = ("linear", "flat", "branching", "cyclic")
WORDS = ("new", "open", "Open", "held", "done")
NUMBERS = ("0", "1", "2", "5", "10", "-3")
DATES = ("2024-12-31 23:59:59", "2025-01-15 12:00:00", "2025-03-01 08:30:00")
VALUES = {"u_stage": WORDS, "u_tag": WORDS, "u_size": NUMBERS, "u_score": NUMBERS, "u_flag": ("0", "1"), "u_due": DATES}
TEXTS, INTEGERS = ("u_stage", "u_tag"), ("u_size", "u_score")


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


def _compared(left, operator, right):
    """Whether a field is strictly itself is not known, so the solver allows both and has no one state to compare."""
    return f"{left} {'==' if operator == '===' and left == right else operator} {right}"


class _Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.shape = SHAPES[seed % len(SHAPES)]
        self.tables = [f"u_t{index}" for index in range(self.random.randint(2, 3))]
        # Each table refers to the one before it, and the first to the last.
        self.target = {table: self.tables[index - 1] for index, table in enumerate(self.tables)}
        self.child = self.pick(self.tables) if self.chance(0.3) else None
        self.names = 0

    def chance(self, odds):
        return self.random.random() < odds

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def world(self):
        records = [record for table in self.tables for record in self.table(table)]
        records += build.table("u_sub", self.child, u_extra="string") if self.child else []
        records += [self.rule(index) for index in range(self.random.randint(2, 6))]
        records += [self.script_action()] if any("eventQueue" in each.get("script") for each in records) else []
        return World(build.program(records), *self.situation(), self.shape, records)

    def situation(self):
        ids = {table: [build.sys_id(f"{table}.{n}") for n in range(self.random.randint(1, 3))] for table in self.tables}
        rows = {table: [self.row(table, sys_id, ids) for sys_id in ids[table]] for table in self.tables}
        return State(rows, DEFAULT_SESSION), self.action(ids)

    def table(self, name):
        cascade = self.pick(["", "", "delete", "restrict"])
        return build.table(
            name,
            u_stage={"default_value": self.pick(["", "new"])},
            u_tag="string",
            u_size="integer",
            u_score={"internal_type": "integer", "default_value": self.pick(["", "1"])},
            u_flag="boolean",
            u_due="glide_date_time",
            u_link={"internal_type": f"-> {self.target[name]}", "reference_cascade_rule": cascade},
        )

    def row(self, table, sys_id, ids):
        row = {name: self.pick(values) for name, values in VALUES.items() if name == "u_flag" or self.chance(0.8)}
        row |= {"u_link": self.pick(ids[self.target[table]])} if self.chance(0.85) else {}
        return {
            "sys_id": sys_id,
            **row,
            **({"sys_class_name": "u_sub"} if table == self.child and self.chance(0.5) else {}),
        }

    def action(self, ids):
        table, operation = (
            self.tables[0],
            self.pick([Operation.UPDATE] * 5 + [Operation.INSERT] * 2 + [Operation.DELETE]),
        )
        names = self.random.sample(sorted(VALUES), 3)
        fields = {name: self.pick(VALUES[name] if name == "u_flag" else (*VALUES[name], "")) for name in names}
        fields |= {"u_link": self.pick(ids[self.target[table]])} if self.chance(0.4) else {}
        record = build.sys_id("inserted") if operation is Operation.INSERT else self.pick(ids[table])
        return Action(operation, table, record, {} if operation is Operation.DELETE else fields)

    def rule(self, index):
        count = len(self.tables)
        level = 0 if self.shape == "flat" else min(index, count - 1) if self.shape == "linear" else index % count
        table = self.tables[level]
        reach = {
            "linear": self.tables[level + 1 : level + 2],
            "flat": self.tables[1:],
            "branching": self.tables[level + 1 :],
            "cyclic": self.tables,
        }[self.shape]
        when = self.pick(["before"] * 4 + ["after"] * 4 + ["async"])
        self.has_previous = when != "async"
        statements = [self.statement(table, reach, 0) for _ in range(self.random.randint(1, 3))]
        return build.rule(
            f"Rule {index}",
            "u_sub" if table == self.child and self.chance(0.3) else table,
            "\n".join(statements),
            when=when,
            on=self.pick(["update", "insert update", "insert update", "insert update delete"]),
            order=self.pick([100, 100, 100, 200, 1000]),
            filter=self.query(changes=True) if self.chance(0.5) else "",
            condition=self.test("current") if self.chance(0.2) else "",
            set=self.pick([f"u_stage={self.pick(WORDS)}", "u_tagSAMEASu_stage", "u_size=", "u_flag=true"])
            if self.chance(0.25)
            else "",
            abort=when == "before" and self.chance(0.03),
        )

    def script_action(self):
        self.has_previous = False
        opened = f"var seen = new GlideRecord('{self.tables[-1]}');"
        script = f"{opened} seen.u_tag = event.parm1; seen.setWorkflow(false); seen.insert();"
        return build.record(
            "sysevent_script_action", "On event", name="On event", active=True, event_name="world.event", script=script
        )

    def term(self, changes):
        text, number = self.pick(TEXTS), self.pick(INTEGERS)
        word, amount = self.pick(WORDS), self.pick(NUMBERS)
        terms = [
            f"{text}{self.pick(['=', '!=', '!=', 'STARTSWITH', 'ENDSWITH', 'LIKE', 'NOT LIKE'])}{word}",
            f"{text}{self.pick(['IN', 'NOT IN'])}{word},{self.pick(WORDS)}",
            f"{number}{self.pick(['=', '!=', '<', '<=', '>', '>='])}{amount}",
            f"{number}BETWEEN0@{amount}",
            f"{self.pick([text, number, 'u_link', 'u_due'])}{self.pick(['ISEMPTY', 'ISNOTEMPTY', 'ISNOTEMPTY'])}",
            f"u_flag{self.pick(['=', '!='])}{self.pick(['true', 'false'])}",
            f"u_due{self.pick(['<', '>='])}{self.pick(DATES)}",
            f"u_link.{text}{self.pick(['=', '!='])}{word}",
            self.pick(["u_stageSAMEASu_tag", "u_stageNSAMEASu_tag", "u_sizeGT_FIELDu_score"]),
        ]
        changed = [f"{self.pick([text, number])}VALCHANGES"] * 3 + [
            f"{text}{self.pick(['CHANGESTO', 'CHANGESFROM'])}{word}"
        ]
        return self.pick(terms + changed * changes)

    def query(self, changes=False):
        joined = self.term(changes)
        while self.chance(0.35):
            joined += self.pick(["^", "^OR", "^OR", "^NQ" if changes else "^"]) + self.term(changes)
        return joined

    def text(self, record):
        field, word = self.pick(TEXTS), self.pick(WORDS)
        return self.pick(
            [
                f"'{word}'",
                f"'{word}'",
                f"{record}.{field}",
                f"{record}.getValue('{field}')",
                f"{record}.u_link.{field}",
                f"{record}.{field} + '-{word}'",
                f"('' + {record}.{field}).toLowerCase()",
                f"({record}.{field} || '{word}')",
                f"'n' + {record}.{self.pick([*INTEGERS, 'u_flag'])}",
                f"previous.getValue('{field}')" if self.has_previous else "null",
            ]
        )

    def number(self, record):
        field, amount = self.pick(INTEGERS), self.pick(NUMBERS)
        return self.pick(
            [
                amount,
                f"'{amount}'",
                f"{record}.{field} + 1",
                f"{record}.{field} * 2 - {record}.u_score",
                f"Number({record}.getValue('{field}')) + {amount}",
                f"(parseInt({record}.{field}, 10) || 0) - 1",
                f"({record}.u_flag ? {amount} : {record}.u_link.{field})",
                f"Math.max({record}.{field}, {amount})",
            ]
        )

    def test(self, record, depth=0):
        if depth < 2 and self.chance(0.25):
            return f"({self.test(record, depth + 1)} {self.pick(['&&', '||'])} {self.test(record, depth + 1)})"
        any_field = f"{record}.{self.pick([*VALUES, 'u_link'])}"
        return self.pick(
            [
                _compared(f"{record}.{self.pick(TEXTS)}", self.pick(["==", "!=", "==="]), self.text(record)),
                f"{record}.{self.pick(INTEGERS)} {self.pick(['==', '!=', '<', '>='])} {self.number(record)}",
                any_field,
                f"!{any_field}",
                f"{any_field}.nil()",
                f"{any_field}.changes()",
                f"{record}.u_stage.changesTo('{self.pick(WORDS)}')",
                f"{record}.u_flag == {self.pick(['true', 'false', repr('true')])}",
                f"{record}.getValue('u_flag') == '1'",
                f"{record}.u_tag.indexOf('e') {self.pick(['> -1', '== -1'])}",
                f"{record}.u_due < '{self.pick(DATES)}'",
                self.pick(["current.isNewRecord()", "current.operation() == 'update'", "current.isActionAborted()"]),
                self.pick(["gs.hasRole('itil')", "gs.isInteractive()", "gs.getProperty('no.such', 'x') == 'x'"]),
            ]
        )

    def write(self, record, source=None):
        source = source or record
        field, value = self.pick(
            [
                (self.pick(TEXTS), self.text(source)),
                (self.pick(TEXTS), self.text(source)),
                (self.pick(INTEGERS), self.number(source)),
                (self.pick(INTEGERS), self.number(source)),
                ("u_flag", self.pick(["true", "false", f"!{source}.u_flag"])),
                (self.pick([*TEXTS, *INTEGERS, "u_link"]), self.pick(["''", "null", "'NULL'"])),
                ("u_due", self.pick(["new GlideDateTime()", f"{source}.u_link.u_due"])),
            ]
        )
        return f"{record}.{field} = {value};" if self.chance(0.7) else f"{record}.setValue('{field}', {value});"

    def statement(self, table, reach, depth):
        kinds = ["write"] * 5 + ["count", "abort", "resave", "event", "helper"] + ["branch"] * 2 * (depth < 2)
        kinds += (["loop"] * 3 + ["lookup", "lookup", "insert", "insert", "bulk"]) * bool(reach)
        other, name = self.pick(reach or self.tables), self.fresh("r")
        opened = f"var {name} = new GlideRecord('{other}');"
        silent = f"{name}.setWorkflow(false); " * self.chance(0.15)
        match self.pick(kinds):
            case "write":
                return self.write("current")
            case "branch":
                then, otherwise = (self.statement(table, reach, depth + 1) for _ in range(2))
                ending = self.pick([f" else {{ {otherwise} }}", "", ""])
                return f"if ({self.test('current')}) {{ {then} {'return;' * self.chance(0.2)} }}{ending}"
            case "abort":
                return f"if ({self.test('current')}) current.setAbortAction(true);"
            case "resave":
                return f"{self.write('current')} {'current.setWorkflow(false); ' * self.chance(0.3)}current.update();"
            case "event":
                return f"gs.eventQueue('world.event', current, '{self.pick(WORDS)}', '');"
            case "helper":
                body = f"if ({self.test('record')}) return {self.text('record')}; return '{self.pick(WORDS)}';"
                return f"var {name} = function (record) {{ {body} }}; current.u_tag = {name}(current);"
            case "count":
                return self.count(name, other, table)
            case "lookup":
                found = self.lookup(name, opened, other, table)
                return f"{found} {{ {self.write(name, self.pick([name, 'current']))} {silent}{name}.update(); }}"
            case "insert":
                link = f"{name}.u_link = current.sys_id; " * (self.target[other] == table)
                start = self.pick(["", f"{name}.initialize(); ", f"{name}.newRecord(); "])
                quiet = f"{name}.setWorkflow(false); " if self.shape == "cyclic" and self.chance(0.8) else silent
                return f"{opened} {start}{self.write(name, 'current')} {link}{quiet}{name}.insert();"
            case "bulk":
                ending = self.pick(
                    [
                        f"{name}.setValue('u_tag', '{self.pick(WORDS)}'); {name}.updateMultiple();",
                        f"{name}.deleteMultiple();",
                    ]
                )
                return f"{opened} {self.narrowing(name, other, table)} {silent}{ending}"
        ending = self.pick(
            [f"{self.write(name, self.pick([name, 'current']))} {silent}{name}.update();"] * 5
            + [f"{name}.deleteRecord();"]
        )
        skip = f"if ({self.test(name)}) {self.pick(['continue', 'break'])}; " * self.chance(0.25)
        return (
            f"{opened} {self.narrowing(name, other, table)} {name}.query(); while ({name}.next()) {{ {skip}{ending} }}"
        )

    def narrowing(self, name, other, table):
        calls = [f"{name}.addQuery('u_link', current.sys_id);"] * (self.target[other] == table and self.chance(0.7))
        calls += [f"{name}.addEncodedQuery('{self.query()}');"] * self.chance(0.35)
        widened = f"{name}.addQuery('u_stage', current.u_stage).addOrCondition('u_size', '>', {self.pick(NUMBERS)});"
        calls += [widened] * self.chance(0.2)
        calls += [f"{name}.{self.pick(['orderBy', 'orderByDesc'])}('{self.pick(INTEGERS)}');"] * self.chance(0.25)
        return " ".join(calls + [f"{name}.setLimit({self.pick([1, 2])});"] * self.chance(0.1))

    def lookup(self, name, opened, other, table):
        if self.target[table] != other:
            return f"{opened} if ({name}.get('u_stage', '{self.pick(WORDS)}'))"
        followed = f"var {name} = current.u_link.getRefRecord(); if ({name}.isValidRecord())"
        return self.pick([f"{opened} if ({name}.get(current.getValue('u_link')))", followed])

    def count(self, name, other, table):
        narrowing = self.narrowing(name, other, table)
        if self.chance(0.4):
            function, field = self.pick([("COUNT", ""), ("SUM", ", 'u_size'"), ("MAX", ", 'u_size'")])
            unsorted = " ".join(call + ";" for call in narrowing.split(";") if "Query" in call)
            return (
                f"var {name} = new GlideAggregate('{other}'); {unsorted} "
                f"{name}.addAggregate('{function}'{field}); {name}.query(); "
                f"if ({name}.next()) current.u_score = {name}.getAggregate('{function}'{field});"
            )
        total = f"var {name}n = 0; while ({name}.next()) {name}n += Number({name}.u_size); current.u_score = {name}n;"
        ending = self.pick([f"current.u_score = {name}.getRowCount();", f"current.u_flag = {name}.hasNext();", total])
        return f"var {name} = new GlideRecord('{other}'); {narrowing} {name}.query(); {ending}"
