"""Create, write and delete ACLs. They bind the action unless its user is an admin, and never bind a rule (P23).

The most specific name that has any ACL decides, and one passing ACL under it is enough.
"""

from collections.abc import Iterator, Mapping, Sequence

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.index import RecordIndex, label_of, partition
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.ir.rules import Operation, Phase, Rule, RuleKind, Trigger
from knockon.ir.source import Span
from knockon.readers.record import Record

_OPERATIONS = {"create": Operation.INSERT, "write": Operation.UPDATE, "delete": Operation.DELETE}

# By table, then by field: '' for the record itself, '*' for any field.
_Controls = Mapping[str, Mapping[str, Sequence[Record]]]


def access_rules(index: RecordIndex) -> Iterator[Rule]:
    for verb, operation in _OPERATIONS.items():
        controls: dict[str, dict[str, list[Record]]] = {}
        for acl in index.where("sys_security_acl", "operation", verb):
            table, _, field = acl.get("name").strip().partition(".")
            if acl.flag("active", True) and acl.get("type") in ("", "record") and (verb != "delete" or not field):
                controls.setdefault(table, {}).setdefault(field, []).append(acl)
        for table, inherited in partition(controls.keys() - {"*"}, index.schema):
            trigger = Trigger(table, Phase.ACCESS, frozenset({operation}), inherited=inherited)
            yield _rule(index, controls, trigger, verb)


def _rule(index: RecordIndex, controls: _Controls, trigger: Trigger, verb: str) -> Rule:
    table = trigger.table
    deciding = {
        field: acls
        for owner in ("*", *reversed(index.schema.chain(table)))
        for field, acls in controls.get(owner, {}).items()
    }
    # An update is judged on the record as it is stored.
    record = "previous" if verb == "write" else "current"
    first = next(iter(controls.get(table, deciding).values()))[0]
    source = index.source(first, RuleKind.ACL, name=f"Access to {verb} {table}")
    condition = at(source.span, 'if (gs.hasRole("admin")) return false;')
    for field, acls in sorted(deciding.items()):
        if field == "*":
            others = [name for name in index.schema.columns(table) if name not in deciding]
            touched = js.any_of(f"{js.element('current', name)}.changes()" for name in others)
        else:
            touched = f"{js.element('current', field)}.changes()" if field else "true"
        condition += [*at(source.span, f"if ({touched}) {{"), *_refusal(index, acls, record), *at(source.span, "}")]
    message = quote(f"The user may not {verb} this {table} record, or one of the fields given")
    script = at(source.span, f"gs.addErrorMessage({message});", "current.setAbortAction(true);")
    return source.rule(trigger, script, step=table, condition=condition + at(source.span, "return false;"))


def _refusal(index: RecordIndex, acls: Sequence[Record], record: str) -> Lines:
    """Returns true if these ACLs refuse. Every deny-unless ACL must pass, and one of the others."""
    span = _span(acls[0])
    lines = at(
        span, f"var $granted = {'false' if any(acl.get('decision_type') != 'deny' for acl in acls) else 'true'};"
    )
    for acl in acls:
        if acl.get("decision_type") == "deny":
            lines += _passing(index, acl, record, "$met", "true") + at(_span(acl), "if (!$met) return true;")
        else:
            lines += _passing(index, acl, record, "$granted", "!$granted")
    return lines + at(span, "if (!$granted) return true;")


def _span(acl: Record) -> Span:
    return Span(acl.path, acl.line, f"{acl.get('operation')} ACL on {acl.get('name')}")


def _passing(index: RecordIndex, acl: Record, record: str, result: str, needed: str) -> Lines:
    span, script = _span(acl), acl.script("script")
    roles = [f"gs.hasRole({quote(role)})" for role in _roles(index, acl)]
    test = js.all_of([js.any_of(roles or ["true"]), js.matches(record, acl.get("condition"))])
    lines = at(span, f"if ({needed}) {{", f"var {result} = {test};")
    if script and not js.is_stock(script):
        lines += [*at(span, f"if ({result}) {{"), *js.evaluate_script(script, result, current=record), *at(span, "}")]
    return lines + at(span, "}")


def _roles(index: RecordIndex, acl: Record) -> list[str]:
    """The roles that an ACL names, and those that contain them."""

    def named(record: Record, column: str) -> tuple[str, str]:
        sys_id = record.get(column)
        role = index.get("sys_user_role", sys_id)
        return sys_id, role.get("name") if role else record.hints.get(f"{column}.name") or label_of(record, column)

    pending = [
        named(each, "sys_user_role") for each in index.where("sys_security_acl_role", "sys_security_acl", acl.sys_id)
    ]
    roles: dict[str, str] = {}
    while pending:
        sys_id, name = pending.pop()
        if sys_id not in roles:
            roles[sys_id] = name or sys_id
            pending += [named(each, "role") for each in index.where("sys_user_role_contains", "contains", sys_id)]
    return sorted(set(roles.values()))
