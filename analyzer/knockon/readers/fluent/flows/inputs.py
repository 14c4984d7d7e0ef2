"""The inputs of a step, in the texts that the platform stores them as."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeGuard

from knockon.ir.source import Span
from knockon.readers.fluent.evaluation import Call
from knockon.readers.fluent.values import (
    UNKNOWN_MEMBERS,
    Function,
    Object,
    Text,
    Unknown,
    Value,
    items_of,
    options_of,
    placed,
    text_of,
)
from knockon.servicenow.values import SECONDS_A_DAY, date_time_text

# Names no step, so it is a gap wherever its value is needed.
_UNKNOWN_PILL = "{{unknown}}"
# In a list of field values, stands for one that a script computes.
_SCRIPTED = "fd-scripted"
_SECONDS = {"days": SECONDS_A_DAY, "hours": 3600, "minutes": 60, "seconds": 1}
_DUE_DATE_KEYS = {"days_schedule": "schedule"}


@dataclass(frozen=True)
class Scripted(Function):
    """An input that scripts compute, in whole or in part."""

    text: str
    # By the field whose value each gives. The key is empty for a script that gives the whole input.
    scripts: Mapping[str, str]


def inline_script(call: Call) -> Value:
    script = call.argument(0)
    return Scripted("", {"": script.text}) if isinstance(script, Text) else Unknown("it is not text", call.span)


def template_value(call: Call) -> Value:
    """`TemplateValue({a: 1})` is a=1."""
    values = call.argument(0)
    if not isinstance(values, Object):
        return values or Unknown("it is empty", call.span)
    if UNKNOWN_MEMBERS in values.members:
        return values.members[UNKNOWN_MEMBERS]
    scripts = {name: value.scripts[""] for name, value in values.members.items() if _is_script(value)}
    terms = (
        f"{name}={_SCRIPTED if name in scripts else text(value).replace('^', '^^')}"
        for name, value in values.members.items()
    )
    joined = "^".join(terms)
    return Scripted(joined, scripts) if scripts else placed(joined, call.span)


def _is_script(value: Value) -> TypeGuard[Scripted]:
    return isinstance(value, Scripted) and "" in value.scripts


def duration(amounts: Value, span: Span) -> Value:
    """The platform stores a duration, or a time of day, as a time counted from 1970."""
    given = options_of(amounts)
    texts = {unit: text_of(given.get(unit, 0.0)) or "" for unit in _SECONDS}
    if not given or given.keys() - _SECONDS or not all(re.fullmatch(r"[0-9]{1,6}", each) for each in texts.values()):
        return Unknown("this duration is not made of whole numbers", span)
    return placed(date_time_text(sum(int(each) * _SECONDS[unit] for unit, each in texts.items())), span)


def approval_rules(call: Call) -> Value:
    """Sets are joined by Or, a set's rules by &, and a rule's alternatives by |."""
    sets = items_of(options_of(call.argument(0)).get("rule_sets"))
    rules = [[items_of(row) for row in items_of(options_of(each).get("rules"))] for each in sets]
    parts = [call.argument(0), *sets, *(rule for rows in rules for row in rows for rule in row)]
    if not all(isinstance(each, Object) and UNKNOWN_MEMBERS not in each.members for each in parts):
        return Unknown("these approval rules could not be read", call.span)
    written = (
        text(options_of(each).get("action")) + "&".join("|".join(map(_approval_rule, row)) for row in rows if row)
        for each, rows in zip(sets, rules, strict=True)
    )
    return placed("Or".join(written) or "Approves", call.span)


def _approval_rule(given: Value) -> str:
    rule = options_of(given)
    kind = text(rule.get("rule_type"))
    needed = {"Count": f"{text(rule.get('count'))}#", "Percent": f"{text(rule.get('percent'))}%"}.get(kind, kind)
    if rule.get("manual"):
        return f"{needed}M"
    for key in ("users", "groups"):
        named = [
            each if each.startswith("{{") else f"{{{{static.{each}}}}}" for each in map(text, items_of(rule.get(key)))
        ]
        needed += f"{key[0].upper()}[{','.join(named)}]" if named else ""
    return needed


def due_date(call: Call) -> Value:
    if not isinstance(given := call.argument(0), Object):
        return Unknown("this due date could not be read", call.span)
    members = {_DUE_DATE_KEYS.get(name, name): text(value) for name, value in given.options().items()}
    return placed(json.dumps(members), call.span)


def text(value: Value) -> str:
    written = value.text if isinstance(value, Scripted) else text_of(value)
    return _UNKNOWN_PILL if written is None else written


def scripts_of(name: str, value: Value) -> dict[str, object]:
    scripts = value.scripts if isinstance(value, Scripted) else {}
    return {field or name: {"scriptActive": True, "script": script} for field, script in scripts.items()}


def entries(inputs: Mapping[str, Value]) -> list[dict[str, object]]:
    """As the `values` of a step lists them."""
    return [{"name": name, "value": text(value), "script": scripts_of(name, value)} for name, value in inputs.items()]
