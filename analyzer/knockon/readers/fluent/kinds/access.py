"""Roles and access controls."""

from knockon.readers.fluent.options import Fields, Layout, Options
from knockon.readers.fluent.output import Output
from knockon.readers.fluent.values import Declared, Value, name_of
from knockon.servicenow.values import is_sys_id

ROLE = Layout(
    "sys_user_role",
    "name description",
    passive="assignable_by can_delegate elevated_privilege grantable scoped_admin federated_id",
)
ACL = Layout(
    "sys_security_acl",
    "operation description condition applies_to script security_attribute",
    defaults={"active": "true", "admin_overrides": "true", "decision_type": "allow", "type": "record"},
    passive="local_or_existing data_broker",
)


def role(output: Output, options: Options) -> Declared:
    declared = output.declare(ROLE, options)
    for contained in options.items("contains_roles"):
        _link(output, options, "sys_user_role_contains", {"role": declared, "contains": named_role(output, contained)})
    return declared


def acl(output: Output, options: Options) -> Declared:
    target = ".".join(filter(None, map(options.word, ("table", "field"))))
    fields: Fields = {"name": options.get("name") or target, "advanced": options.get("script") is not None}
    declared = output.declare(ACL, options, fields)
    link_roles(output, options, ACL.table, declared)
    return declared


def link_roles(output: Output, options: Options, table: str, owner: Declared) -> None:
    """The rows that say which roles an ACL or a UI action asks for."""
    for given in options.items("roles"):
        _link(output, options, f"{table}_role", {table: Declared(owner.sys_id), ROLE.table: named_role(output, given)})


def named_role(output: Output, given: Value) -> Declared:
    """A role may be given as its declaration, its name or its sys_id."""
    if isinstance(given, Declared):
        return given
    name = name_of(given)
    return Declared(name) if is_sys_id(name) else Declared(output.sys_id(None, ROLE.table, name), name)


def _link(output: Output, options: Options, table: str, ends: dict[str, Declared]) -> None:
    sys_id = output.sys_id(None, *map(name_of, ends.values()))
    output.add(table, sys_id, ends, options.span, **{field: end.name for field, end in ends.items() if end.name})
