"""Which rules a change touches. Places do not count, so moving a rule to another file changes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from knockon.analysis.graph.accesses import FieldKey
from knockon.analysis.graph.dependencies import Graph
from knockon.ir.program import Program
from knockon.ir.rules import Rule
from knockon.ir.schema import Column, OnDelete, Schema, Table
from knockon.runtime.codec import parts_but

Key = TypeVar("Key")

_shape = parts_but(Table, "label", "columns", "overrides", "span")


def changed_rules(base: Graph, head: Graph) -> frozenset[str]:
    """The sys_ids of the rules that were added, removed or edited, or that use something that was."""
    old, new = base.program, head.program
    changed = _differing(_declarations(old), _declarations(new))
    properties = _differing(old.properties, new.properties)
    edited = _differing(old.schema.tables, new.schema.tables)
    columns = _differing(_columns(old.schema, edited), _columns(new.schema, edited))
    tables = _differing(_shapes(old.schema), _shapes(new.schema)) | _differing(old.data, new.data)
    for graph in (base, head):
        program = graph.program
        sources = {include.sys_id: include.script.text for include in program.includes}
        for rule in program.rules:
            if _names_any(rule, sources, properties) or _uses_any(graph, rule, columns, tables):
                changed.add(rule.sys_id)
    return frozenset(changed)


def surroundings(base: Graph, head: Graph, changed: frozenset[str]) -> frozenset[str]:
    """The changed rules, and enough others that every save which runs one in either version is found in both.

    A save cannot be found through a rule that it no longer runs, so its other rules and its callers stand in.
    """
    found = set(changed)
    for graph, other in ((base, head), (head, base)):
        own, others = graph.program.by_id, other.program.by_id
        moved = {
            own[key] for key in changed & own.keys() if key not in others or others[key].trigger != own[key].trigger
        }
        if not moved:
            continue
        schema, triggers = graph.program.schema, {rule.trigger for rule in moved}
        causes = {cause for rule in graph.program.rules for cause in graph.causes(rule)}
        reaching = {cause for cause in causes if not moved.isdisjoint(graph.run_by(cause))}
        related = {
            (table, op)
            for each in triggers
            for table in (*schema.chain(each.table), *schema.family(each.table))
            for op in each.operations
        }
        found.update(
            rule.sys_id
            for rule in graph.program.rules
            if any((rule.trigger.table, op) in related for op in rule.trigger.operations)
            or not reaching.isdisjoint(graph.causes(rule))
        )
    return frozenset(found)


def _differing(old: Mapping[Key, object], new: Mapping[Key, object]) -> set[Key]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


def _declarations(program: Program) -> dict[str, object]:
    reached = {key for rule in program.rules for key in rule.code.includes}
    includes = {
        each.sys_id: (each.name, each.scope, _text(each.script.text))
        for each in program.includes
        if each.sys_id in reached
    }
    return {
        rule.sys_id: (
            (
                rule.kind,
                rule.scope,
                rule.trigger,
                rule.filter,
                rule.roles,
                rule.template,
                rule.aborts,
                rule.entry_point,
            ),
            [script and _text(script.text) for script in (rule.condition, rule.script)],
            {key: includes.get(key) for key in rule.code.includes},
        )
        for rule in program.rules
    }


def _text(script: str) -> str:
    return script.replace("\r\n", "\n").strip()


def _columns(schema: Schema, tables: Iterable[str]) -> dict[FieldKey, dict[str, Column]]:
    """Each column that these tables declare or override, as they see it."""
    views: dict[FieldKey, dict[str, Column]] = {}
    for table in map(schema.table, tables):
        for column in (*table.columns.values(), *table.overrides.values()):
            views.setdefault(column.key, {})[table.name] = replace(column, label="")
    return views


def _shapes(schema: Schema) -> dict[str, tuple[object, set[object]]]:
    """What bears on a table's saves whichever fields a rule uses."""
    return {
        name: (
            _shape(table),
            {(each.key, each.on_delete) for each in schema.referrers(name) if each.on_delete is not OnDelete.CLEAR}
            | {each.key for each in table.columns.values() if each.unique},
        )
        for name, table in schema.tables.items()
    }


def _names_any(rule: Rule, sources: Mapping[str, str], properties: set[str]) -> bool:
    if not properties:
        return False
    texts = [script.text for script in (rule.condition, rule.script) if script]
    texts += (term.value for term in (*rule.filter.terms(), *rule.template))
    texts += (sources.get(key, "") for key in rule.code.includes)
    # A scoped script may build a property's name from its scope and the rest.
    return any(name.removeprefix(f"{rule.scope}.") in text for name in properties for text in texts)


def _uses_any(graph: Graph, rule: Rule, columns: set[FieldKey], tables: set[str]) -> bool:
    if not columns and not tables:
        return False
    accesses = graph.accesses(rule)
    if not columns.isdisjoint([*accesses.reads, *(write.key for write in accesses.writes)]):
        return True
    used = {rule.trigger.table, *accesses.queried, *rule.code.tables.values()}
    return bool(tables) and any(not tables.isdisjoint(graph.program.schema.chain(table)) for table in used)
