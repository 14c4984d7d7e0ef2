"""The opt-in pack of base behaviour, as rules."""

from collections.abc import Iterator

from knockon.frontend.automation.index import ON_UPDATE, ON_WRITE, RecordIndex, RuleSource, name_of, partition
from knockon.frontend.automation.javascript import Line
from knockon.ir.rules import Rule, RuleKind, Trigger
from knockon.ir.source import Span
from knockon.servicenow import base_behaviour as base

_PATH = "<base behaviour>"


def base_rules(index: RecordIndex) -> Iterator[Rule]:
    schema = index.schema
    declared = {table: schema.table(table).attributes.get("close_states", "") for table in schema.family("task")}
    close_states = {"task": "", **{table: states for table, states in declared.items() if states}}
    for table, inherited in partition(close_states, schema):
        states = next(close_states[owner] for owner in schema.chain(table) if owner in close_states)
        for number, rule in enumerate(base.active_state_rules(states.split(";")) if states else base.TASK_RULES):
            yield from _unless_exported(index, rule, table, inherited, f"{table}.{number}")
    for rule in base.INCIDENT_RULES:
        yield from _unless_exported(index, rule, "incident", True, "")


def _unless_exported(index: RecordIndex, rule: base.BaseRule, table: str, inherited: bool, step: str) -> Iterator[Rule]:
    """An inactive copy counts too: it says that the instance has turned the rule off."""
    chain = index.schema.chain(table)
    own = [record for owner in chain for record in index.where("sys_script", "collection", owner)]
    if rule.name == base.PRIORITY_LOOKUP:
        own = list(index.where("dl_definition", "source_table", table))
        setters = (
            each for lookup in own for each in index.where("dl_definition_rel_set", "dl_definition", lookup.sys_id)
        )
        if any(setter.get("source_table_field") == "priority" for setter in setters):
            return
    if any(name_of(record).casefold() == rule.name.casefold() for record in own):
        return
    sys_id = "base_" + rule.name.lower().replace(" ", "_")
    source = RuleSource(sys_id, rule.name, Span(_PATH, 1, rule.name), RuleKind.BASE_BEHAVIOUR)
    script = [Line(text, Span(_PATH, row, text.strip())) for row, text in enumerate(rule.script.splitlines(), 1)]
    trigger = Trigger(table, rule.phase, ON_WRITE if rule.on_insert else ON_UPDATE, rule.order, inherited=inherited)
    yield source.rule(trigger, script, step=step, filter=rule.filter)
