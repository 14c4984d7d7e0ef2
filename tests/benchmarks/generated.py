"""Exports of any size whose write conflicts are known.

python -m tests.benchmarks.generated world 5000 FOLDER
python -m tests.benchmarks.generated crowded FOLDER
"""

import argparse
import random
from dataclasses import dataclass, field

from tests.support.build import include, rule, table
from tests.support.command_line import write_folder

RULES_A_TABLE = 10
TABLES_A_CHAIN = 5


@dataclass
class World:
    records: list = field(default_factory=list)
    # Pairs of sys_ids. The planted pairs conflict; the look-alikes write one field and never conflict.
    planted: set = field(default_factory=set)
    look_alikes: set = field(default_factory=set)

    def add_pair(self, pairs, first, second):
        self.records += [first, second]
        pairs.add(frozenset((first.sys_id, second.sys_id)))

    def faults(self, findings):
        """How many planted conflicts these JSON findings miss, and how many other conflicts they report."""
        conflicts = [each for each in findings if each["code"] == "write-conflict"]
        reported = {frozenset(named["sys_id"] for named in each["rules"]) for each in conflicts}
        return len(self.planted - reported), len(reported - self.planted)


def spread_world(rules, seed=1):
    """Tables of ten rules, no two rules alike, in short chains along which an update cascades."""
    chance, world = random.Random(seed), World()
    for number in range(rules // RULES_A_TABLE):
        name = f"u_case_{number}"
        parent = f"u_case_{number - 1}" if number % TABLES_A_CHAIN else "sys_user"
        numbers = dict.fromkeys(("u_amount", "u_count", "u_score", "u_child_amount"), "integer")
        texts = dict.fromkeys(("u_channel", "u_stage", "u_route", "u_owner", "u_note"), "string")
        world.records += table(name, **numbers, **texts, u_open="boolean", u_parent=f"-> {parent}")
        limit = 100 + 7 * number + chance.randrange(7)
        world.add_pair(world.planted, *chance.choice(_CONFLICTS)(name, limit))
        for look_alike, written in zip(chance.sample(_LOOK_ALIKES, 2), ("u_route", "u_owner"), strict=True):
            world.add_pair(world.look_alikes, *look_alike(name, limit, written))
        world.records += _bystanders(name, limit, has_parent=parent != "sys_user")
    return world


def _overlapping_filters(name, limit):
    return (
        rule(f"{name} audit", name, filter=f"u_amount>{limit}", set="u_stage=audit"),
        rule(f"{name} pay", name, filter=f"u_channel=portal{limit}", set="u_stage=pay"),
    )


def _one_shared_value(name, limit):
    return (
        rule(f"{name} audit", name, f"if (current.u_amount >= {limit}) current.u_stage = 'audit';"),
        rule(f"{name} pay", name, f"if (current.u_amount <= {limit}) current.setValue('u_stage', 'pay');"),
    )


def _through_an_alias(name, limit):
    script = f"var record = current;\nif (record.u_amount * 2 > {limit}) record.u_stage = 'pay';"
    return (
        rule(f"{name} audit", name, filter=f"u_channelCHANGESTOweb{limit}", set="u_stage=audit"),
        rule(f"{name} pay", name, script, order=200),
    )


def _adjacent_ranges(name, limit, written):
    return (
        rule(f"{name} {written} high", name, filter=f"u_amount>{limit}", set=f"{written}=high"),
        rule(f"{name} {written} low", name, f"if (current.u_amount <= {limit}) current.{written} = 'low';"),
    )


def _same_value(name, limit, written):
    return (
        rule(f"{name} {written} large", name, filter=f"u_amount>{limit}", set=f"{written}=desk"),
        rule(f"{name} {written} mail", name, f"if (current.u_channel == 'mail{limit}') current.{written} = 'desk';"),
    )


def _other_operation(name, limit, written):
    return (
        rule(f"{name} {written} new", name, on="insert", filter=f"u_amount>{limit}", set=f"{written}=new"),
        rule(f"{name} {written} old", name, on="update", filter=f"u_amount>{limit}", set=f"{written}=old"),
    )


def _opposite_flags(name, limit, written):
    script = f"current.{written} = 'shut{limit}';"
    return (
        rule(f"{name} {written} open", name, filter="u_open=true", set=f"{written}=open{limit}"),
        rule(f"{name} {written} shut", name, script, condition="!current.u_open"),
    )


_CONFLICTS = (_overlapping_filters, _one_shared_value, _through_an_alias)
_LOOK_ALIKES = (_adjacent_ranges, _same_value, _other_operation, _opposite_flags)


def _bystanders(name, limit, *, has_parent):
    scorer = f"Scorer{limit}"
    definition = f"""var {scorer} = Class.create();
{scorer}.prototype = {{
    score: function (record) {{ return record.u_count > {limit} ? 2 : 1; }},
    type: '{scorer}'
}};"""
    roll_up = """var parent = current.u_parent.getRefRecord();
if (parent.isValidRecord()) {
    parent.u_child_amount = current.u_amount;
    parent.update();
}"""
    after = roll_up if has_parent else f"gs.info('{name} changed');"
    return [
        include(scorer, definition),
        rule(f"{name} refuse", name, order=50, filter=f"u_count<-{limit}", abort=True),
        rule(f"{name} score", name, f"current.u_score = new {scorer}().score(current);", order=300),
        rule(f"{name} note", name, f"current.u_note = 'case {limit}: ' + current.u_channel;", on="insert", order=400),
        rule(f"{name} roll up", name, after, when="after", filter=f"u_amountVALCHANGES^u_amount<{limit * 9}"),
    ]


NUMBERS = [f"u_number_{index}" for index in range(8)]
CHOICES = [f"u_choice_{index}" for index in range(8)]
FLAGS = [f"u_flag_{index}" for index in range(4)]
VALUES = ("new", "open", "held", "done", "void")


def crowded_table(rules=150, tied=100, seed=1):
    """One table whose rules read and write 20 shared fields, through filters, Set field values and scripts."""
    chance = random.Random(seed)
    choice = {"internal_type": "string", "choices": {value: value.title() for value in VALUES}}
    columns = dict.fromkeys(NUMBERS, "integer") | dict.fromkeys(CHOICES, choice) | dict.fromkeys(FLAGS, "boolean")
    records = table("u_ticket", **columns)
    for number in range(rules):
        (term, test), (other_term, other_test) = _condition(chance), _condition(chance)
        written, value = _setting(chance)
        assignment = f"current.{written} = {value if written not in CHOICES else repr(value)};"
        target, source = chance.sample(NUMBERS, 2)
        parts = chance.choice(
            [
                {"filter": term, "set": f"{written}={value}"},
                {"filter": f"{term}^{other_term}", "set": f"{written}={value}"},
                {"filter": term, "script": f"if ({other_test})\n    {assignment}"},
                {"condition": test, "script": assignment},
                {"script": f"if ({test} && {other_test}) {{\n    {assignment}\n}}"},
                {"filter": term, "script": f"current.{target} = current.{source} + {chance.randint(1, 9)};"},
            ]
        )
        order = 100 if number < tied else chance.choice((10, 110)) + number - tied
        operations = chance.choice(("update", "insert update"))
        records.append(rule(f"Ticket rule {number}", "u_ticket", on=operations, order=order, **parts))
    return World(records)


def _condition(chance):
    """One test, as a filter's term and as JavaScript."""
    number, limit = chance.choice(NUMBERS), chance.randrange(100)
    choice, value, flag = chance.choice(CHOICES), chance.choice(VALUES), chance.choice(FLAGS)
    return chance.choice(
        [
            (f"{number}>{limit}", f"current.{number} > {limit}"),
            (f"{number}<={limit}", f"current.{number} <= {limit}"),
            (f"{choice}={value}", f"current.{choice} == '{value}'"),
            (f"{choice}!={value}", f"current.{choice} != '{value}'"),
            (f"{choice}CHANGESTO{value}", f"current.{choice}.changesTo('{value}')"),
            (f"{number}VALCHANGES", f"current.{number}.changes()"),
            (f"{choice}ISEMPTY", f"current.{choice}.nil()"),
            (f"{flag}=true", f"current.{flag}"),
        ]
    )


def _setting(chance):
    written = chance.choice(NUMBERS + CHOICES + FLAGS)
    values = VALUES if written in CHOICES else ("true", "false") if written in FLAGS else range(100)
    return written, chance.choice(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    kinds = parser.add_subparsers(dest="kind", required=True)
    spread = kinds.add_parser("world")
    spread.add_argument("rules", type=int)
    for each in (spread, kinds.add_parser("crowded")):
        each.add_argument("folder")
    arguments = parser.parse_args()
    world = spread_world(arguments.rules) if arguments.kind == "world" else crowded_table()
    write_folder(arguments.folder, world.records)


if __name__ == "__main__":
    main()
