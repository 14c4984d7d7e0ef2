"""Builds programs from the notation that the manual's examples use."""

import re
from textwrap import dedent

from tests.support import build

_PART = re.compile(r"^(\S.*)((?:\n(?: .*|$))*)", re.MULTILINE)
_RULE = re.compile(r'rule "(.+)": (\w+) ?(.*?) on (\w+)(?:, order (\d+))?(?:, scope (\w+))?')
_TABLE = re.compile(r"table (\w+)(?: extends (\w+))?(?:, scope (\w+))?(?:: (.*))?")
_COLUMN = re.compile(r"(\w+) (.+?)(?: = (.+))?")
_LEVELS = {"ES5": "helsinki_es5", "ES2021": "es_latest"}


def parts(text):
    """Each (header, indented body) of an example."""
    return [(header, dedent(body).strip("\n")) for header, body in _PART.findall(dedent(text))]


def mended(example, changes):
    """The example with the parts of the same kind and name replaced."""
    changed = {_name(header) for header, _ in parts(changes)}
    return [part for part in parts(example) if _name(part[0]) not in changed] + parts(changes)


def program(example, settings=None):
    """From an example's text, or its parts."""
    example = parts(example) if isinstance(example, str) else example
    records = (_records(header, body, index) for index, (header, body) in enumerate(example))
    return build.program(*records, settings=settings)


def invariants_text(example):
    return "\n".join(f"{header}\n    {body}" for header, body in example if header.startswith("invariant"))


def _name(header):
    return re.match(r'\w+ ("[^"]*"|\w+)', header)[0]


def _records(header, body, index):
    kind, _, rest = header.partition(" ")
    name, _, value = rest.partition(":")
    if kind == "rule":
        return _rule(header, body)
    if kind == "table":
        return _table(header)
    if kind == "include":
        return build.record("sys_script_include", f"{name}{index}", name=name, api_name=f"global.{name}", script=body)
    if kind == "application":
        return build.record("sys_app", name, sys_id=name, scope=name, js_level=_LEVELS[value.strip()])
    assert kind == "invariant", f"not part of an example: {header}"
    return []


def _rule(header, body):
    name, when, operations, table, order, scope = _RULE.fullmatch(header).groups()
    settings, _, script = body.partition("script:")
    given = dict(line.partition(": ")[::2] for line in settings.splitlines())
    if "abort" in given:
        given["abort"] = True
    if scope:
        given["sys_scope"] = scope
    return build.rule(name, table, dedent(script).strip(), when=when, on=operations, order=order or 100, **given)


def _table(header):
    name, parent, scope, declared = _TABLE.fullmatch(header).groups()
    columns = {}
    for column in declared.split(", ") if declared else ():
        field, kind, default = _COLUMN.fullmatch(column).groups()
        choices = re.fullmatch(r"choice\((.*)\)", kind)
        columns[field] = {"internal_type": "string" if choices else kind, "default_value": default or ""}
        if choices:
            columns[field]["choices"] = {value: value.capitalize() for value in choices[1].split()}
    records = build.table(name, parent or "", **columns)
    return [*records, build.record("sys_scope", scope, sys_id=scope, scope=scope)] if scope else records
