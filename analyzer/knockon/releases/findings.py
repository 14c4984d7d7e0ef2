"""What the findings of a release have in common."""

from knockon.checks.check import Check
from knockon.ir.findings import Finding, Place
from knockon.ir.uses import Name, NameKind, Use
from knockon.servicenow.record_kinds import kind_of_record


def titled(kind: str, name: str) -> str:
    return f'{kind_of_record(kind)} "{name}"'


def about_use(check: Check, message: str, use: Use, name: Name, origin: Place) -> Finding:
    is_column = name.kind in (NameKind.FIELD, NameKind.CHOICE)
    return Finding(
        check.code,
        check.severity,
        message,
        table=name.owner if is_column else name.name if name.kind is NameKind.TABLE else "",
        field=name.name if is_column else "",
        rules=(use.ref,),
        places=(Place(use.span, f"{use.how} it", use.ref), origin),
        fix=check.page.advice,
        subject=f"{name.kind} {name}",
    )


def one_each(uses: tuple[Use, ...]) -> list[Use]:
    """The first use in each record."""
    by_place = sorted(uses, key=lambda use: use.span, reverse=True)
    return list({(use.kind, use.sys_id, use.name): use for use in by_place}.values())


def whole_of(name: Name) -> list[Name]:
    """The names that it is a part of: a method's include, a choice's field and table."""
    if name.kind is NameKind.METHOD:
        return [Name(NameKind.INCLUDE, name.name, name.owner)]
    table = [Name(NameKind.TABLE, name.owner)] if name.kind in (NameKind.FIELD, NameKind.CHOICE) else []
    return [Name(NameKind.FIELD, name.name, name.owner), *table] if name.kind is NameKind.CHOICE else table
