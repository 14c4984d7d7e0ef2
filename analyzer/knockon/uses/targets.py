"""What the target of `impact` means."""

from collections.abc import Iterator

from knockon.errors import InputError
from knockon.ir.program import Program
from knockon.ir.schema import Origin
from knockon.ir.uses import Name, NameKind
from knockon.readers.suggestions import did_you_mean
from knockon.uses.index import UseIndex
from knockon.uses.scripts.includes import include_named, outline_of, provider_of

_FORMS = (
    "TABLE, TABLE.FIELD, TABLE.FIELD=CHOICE, INCLUDE, INCLUDE.METHOD, or the name of an event, a property or a rule"
)


def target_named(text: str, program: Program, index: UseIndex) -> tuple[Name, list[str]]:
    """The target, and notes on how it was read. `KIND:NAME` says which kind is meant."""
    kind, _, rest = (text := text.strip()).partition(":")
    kinds, text = ([NameKind(kind)], rest.strip()) if kind in list(NameKind) else (list(NameKind), text)
    if known := [name for name in _known(text, program) if name.kind in kinds]:
        target, *others = dict.fromkeys(known)
        if any(other.kind is target.kind for other in others):
            ids = ", ".join(name.owner for name in (target, *others) if name.kind is target.kind)
            raise InputError(f'Several rules are called "{text}". Give the sys_id of one: {ids}.')
        return target, [f"It is also the name of {other.described}: ask for {other.kind}:{text}." for other in others]
    for name in _readings(text):
        if name.kind in kinds and ((uses := index.uses(name, with_doubts=False)).certain or uses.inactive):
            return name, [f"The export uses {name.described}, but does not define it."]
    hint = did_you_mean(text, _spellings(text, program)) or f" Give {_FORMS}."
    raise InputError(f'Nothing in the export defines or uses "{text}".{hint}')


def _known(text: str, program: Program) -> Iterator[Name]:
    schema = program.schema
    subject, equals, value = (part.strip() for part in text.partition("="))
    table, _, field = subject.partition(".")
    if (column := schema.find(table, field)) and not equals and column.origin is not Origin.INFERRED:
        yield Name(NameKind.FIELD, field, table)
    elif column and equals:
        values = {choice.label.lower(): choice.value for choice in column.choices}
        if value in (*values.values(), *column.inactive_choices):
            yield Name(NameKind.CHOICE, field, table, value)
        elif value.lower() in values:
            yield Name(NameKind.CHOICE, field, table, values[value.lower()])
    if text in schema.tables:
        yield Name(NameKind.TABLE, text)
    scope, written = (table, field) if table in program.include_scopes else ("", subject)
    name, _, method = written.removesuffix("()").partition(".")
    if not equals and (include := include_named(program, name, scope, "global")):
        if not method:
            yield Name(NameKind.INCLUDE, name, include.scope)
        elif provider := provider_of(program, include, method):
            yield Name(NameKind.METHOD, provider.name, provider.scope, method)
    yield from (
        each for each in (Name(NameKind.EVENT, text), Name(NameKind.PROPERTY, text)) if each in program.declared
    )
    for rule in program.rules:
        if text in (rule.name, rule.process):
            yield Name(NameKind.RULE, rule.name, rule.process)


def _readings(text: str) -> Iterator[Name]:
    """What it could be if nothing defines it."""
    subject, equals, value = (part.strip() for part in text.partition("="))
    owner, _, name = subject.rpartition(".")
    if not name:
        return
    if equals:
        yield Name(NameKind.CHOICE, name, owner, value)
        return
    yield from (Name(NameKind.EVENT, text), Name(NameKind.PROPERTY, text))
    yield Name(NameKind.FIELD, name, owner) if owner else Name(NameKind.TABLE, name)
    yield Name(NameKind.INCLUDE, name, owner or "global")
    if owner:
        scope, _, include = owner.rpartition(".")
        yield Name(NameKind.METHOD, include, scope or "global", name)


def _spellings(text: str, program: Program) -> Iterator[str]:
    first = text.partition(".")[0]
    yield from program.schema.tables
    yield from (f"{first}.{field}" for field in program.schema.columns(first))
    yield from map(str, program.declared)
    yield from (rule.name for rule in program.rules)
    for include in program.includes:
        yield include.name
        if include.name == first:
            yield from (f"{first}.{method}" for method in outline_of(include.script).methods)
