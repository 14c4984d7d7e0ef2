"""The actions that look up, create, update and delete records."""

import re
from collections.abc import Collection, Iterator

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.conditions import narrow
from knockon.frontend.automation.flows.found_records import as_found
from knockon.frontend.automation.flows.nodes import Node, Unmodelled
from knockon.frontend.automation.flows.pills import PILL, Kind, Row, Rows, Scalar, offering
from knockon.frontend.automation.index import RecordIndex
from knockon.frontend.automation.javascript import Lines, at, quote
from knockon.frontend.automation.templates import assignments
from knockon.frontend.encoded_query import parse_template
from knockon.ir.queries import SCRIPT_PREFIX, Operator, Term
from knockon.ir.schema import FieldType


def own_record(node: Node, table: str) -> str:
    if not js.is_name(table):
        raise Unmodelled("names no table")
    node.tables[node.variable] = table
    return node.variable


def target(node: Node) -> str:
    """The variable that holds the record to act on. The step fails if there is no such record."""
    record, table = node.pills.value(node.step.get("record")), node.step.get("table")
    if node.step.script("record"):
        record = Scalar(node.input("record"))
        record = Scalar(f'(typeof {record.code} == "object" && {record.code} ? {record.code}.sys_id : {record.code})')
    if isinstance(record, Row) and not record.path and js.is_name(record.variable[1:]):
        node.fail_if(f"!{record.variable}.isValidRecord()" if record.may_be_missing else "false")
        return record.variable
    if isinstance(record, Row) and not table:
        table = node.pills.column(record).reference if record.path else node.tables[record.variable]
    variable = own_record(node, table or (record.table if isinstance(record, Scalar) else ""))
    node.fail_if(f'!{variable}.get("sys_id", {record.code})')
    return variable


def _fields_set(node: Node) -> list[str]:
    return [".".join(term.path) for term in parse_template(node.step.get("values"))]


def _set_fields(node: Node, record: str) -> None:
    values = node.step.get("values")
    if PILL.fullmatch(values) or node.step.script("values"):
        node.emit(js.gap("takes its list of field values from a data pill or a script") + ";")
    else:
        node.emit(*assignments(record, values, node.value))


def _refusal(node: Node, verb: str, table: str, record: str, fields: Collection[str] = ()) -> Lines:
    call = node.place.call
    return call.permissions.refusal(node.step.span, verb, table, record, fields, after_wait=call.build.has_waited)


def _check_access(node: Node, verb: str, record: str) -> None:
    if refusal := _refusal(node, verb, node.tables[record], record, _fields_set(node)):
        node.lines += refusal
        node.fail_if("$refused")


def _mandatory(index: RecordIndex, table: str) -> Iterator[tuple[str, bool]]:
    """The fields that the dictionary makes mandatory, and whether it gives each a default."""
    is_mandatory: dict[str, bool] = {}
    defaults: dict[str, str] = {}
    for owner in reversed(index.schema.chain(table)):
        for entry in (
            *index.where("sys_dictionary", "name", owner),
            *index.where("sys_dictionary_override", "name", owner),
        ):
            name, is_own = entry.get("element"), entry.table == "sys_dictionary"
            if is_own or entry.flag("mandatory_override"):
                is_mandatory[name] = (
                    entry.flag("mandatory") and entry.flag("active", True) and not entry.flag("virtual")
                )
            if is_own or entry.flag("default_value_override"):
                defaults[name] = entry.get("default_value") or entry.get("dynamic_default_value")
    for name in sorted(filter(is_mandatory.get, is_mandatory)):
        if name and not name.startswith("sys_") and index.schema.column(table, name).type is not FieldType.BOOLEAN:
            yield name, bool(defaults.get(name))


def _may_be_filled(index: RecordIndex, table: str, name: str) -> bool:
    """Whether something in the export may fill a field before the write."""
    chain, named = index.schema.chain(table), re.compile(rf"\b{re.escape(name)}\b")
    rules = (each for owner in chain for each in index.where("sys_script", "collection", owner))
    setters = [each for each in rules if each.get("when") == "before" and each.flag("active", True)]
    setters += (each for owner in chain for each in index.where("sysrule_assignment", "table", owner))
    is_assigned = name in ("assigned_to", "assignment_group")
    return bool(index.where("dl_definition_rel_set", "source_table_field", name)) or any(
        named.search(each.get("script") + " " + each.get("template")) or (is_assigned and each.table != "sys_script")
        for each in setters
    )


def _check_mandatory(node: Node, record: str, *, is_new: bool) -> None:
    """Unlike a script, a flow may not leave a mandatory field of a new record empty, or empty one."""
    index, table, given = node.pills.index, node.tables[record], _fields_set(node)
    terms = parse_template(node.step.get("values"))
    written = {term.path[0] for term in terms if term.path and term.path[0] not in node.step.scripts and _is_text(term)}
    for name, has_default in _mandatory(index, table):
        if name not in written and (not has_default if is_new else name in given):
            is_empty = f"{js.element(record, name)}.nil()"
            if _may_be_filled(index, table, name):
                node.emit(f"if ({is_empty}) {js.gap(f'leaves the mandatory field {name} for a rule to fill')};")
            else:
                node.fail_if(is_empty)


def _is_text(term: Term[str]) -> bool:
    """Whether a field's value is sure not to be empty."""
    is_plain = term.operator is Operator.EQUALS and not term.value.startswith(SCRIPT_PREFIX)
    return is_plain and bool(PILL.sub("", term.value).strip())


def _update(node: Node, record: str) -> None:
    _check_access(node, "write", record)
    _set_fields(node, record)
    _check_mandatory(node, record, is_new=False)
    node.fail_if(f"!{record}.update()")


def update_record(node: Node) -> None:
    record = target(node)
    _update(node, record)
    node.outputs = offering(record=Row(record), table_name=Scalar(quote(node.tables[record])))


def delete_record(node: Node) -> None:
    record = target(node)
    _check_access(node, "delete", record)
    node.fail_if(f"!{record}.deleteRecord()")


def create_record(node: Node, table: str = "", **fields: str) -> None:
    record = own_record(node, table or node.step.get("table"))
    node.emit(f"{record}.initialize();", *(js.assign(record, name, value) for name, value in fields.items()))
    _set_fields(node, record)
    _check_access(node, "create", record)
    _check_mandatory(node, record, is_new=True)
    node.fail_if(f"!{record}.insert()")
    created, name = Row(record), Scalar(quote(node.tables[record]))
    node.outputs = offering(record=created, task=created, catalog_task=created, table_name=name, table=name)


def _narrowed(node: Node, record: str) -> list[str]:
    step = node.step
    lines = narrow(node.pills, record, step.get("condition"))
    if step.script("condition"):
        node.emit(f"{node.variable}_query = String({node.input('condition')});")
        lines = [f"{record}.addEncodedQuery({node.variable}_query);"]
    return lines + _ordering(node, record)


def _ordering(node: Node, record: str) -> list[str]:
    column, direction = node.step.get("order_by"), "Desc" if "desc" in node.step.get("sort_type") else ""
    return [f"{record}.orderBy{direction}({quote(column)});"] if column else []


def _readable(node: Node, table: str) -> str:
    """A test for whether the flow's user is shown the table's rows."""
    permissions, hidden = node.place.call.permissions, f"{node.variable}_hidden"
    if permissions.reads_some_rows(table):
        unknown = js.gap(f"looks up {table} as its user, whom a read ACL may show only some records")
        node.emit(f"if (!{permissions.is_admin}) {unknown};")
    elif refusal := _refusal(node, "read", table, ""):
        node.lines += refusal
        node.emit(f'{hidden} = $refused ? "true" : "";')
        return f'{hidden} == ""'
    return "true"


def look_up_record(node: Node) -> None:
    step, record = node.step, own_record(node, node.step.get("table"))
    status, is_tolerant = f"{record}_status", step.flag("dont_fail")
    is_found = js.all_of([_readable(node, step.get("table")), f"{record}.next()"])
    node.emit(*_narrowed(node, record), f"{record}.query();", f"var {status} = {is_found} ? 0 : 1;")
    if step.get("if_several") == "error":
        unknown = js.gap("goes on after a look-up that found several records, and may or may not have the first")
        node.emit(f"if ({record}.hasNext()) {{ {status} = 1; {f'{unknown};' if is_tolerant else ''} }}")
    node.fail_if("false" if is_tolerant else f"{status} == 1")
    table = Scalar(quote(step.get("table")))
    found = Row(record, may_be_missing=is_tolerant)
    node.outputs = offering(record=found, status=Scalar(status), table=table, table_name=table)


def _rows(node: Node) -> Rows:
    table, limit = node.step.get("table"), node.step.get("max_results")
    if not js.is_name(table):
        raise Unmodelled("names no table")
    if not re.fullmatch(r"\d{0,9}", limit, re.ASCII) or node.step.script("max_results"):
        node.admit("computes how many records to look up")
        limit = ""
    is_readable = _readable(node, table)
    # The pills are read now, while those of the block that the step is in still have their values.
    narrowing = _narrowed(node, "$rows")

    def find(record: str) -> list[str]:
        narrowed = [record + line.removeprefix("$rows") for line in narrowing]
        limited = [f"{record}.setLimit({int(limit)});"] if limit else []
        hidden = [f'if (!({is_readable})) {record}.addNullQuery("sys_id");'] if is_readable != "true" else []
        return [js.open_record(record, table), *narrowed, *limited, *hidden, f"{record}.query();"]

    return Rows(table, find)


def look_up_records(node: Node) -> None:
    rows, found, count = _rows(node), f"{node.variable}_found", f"{node.variable}_count"
    node.emit(*rows.find(found), f"var {count} = {found}.getRowCount();")
    table = Scalar(quote(rows.table))
    rows = as_found(node, rows, lambda record: _ordering(node, record))
    node.outputs = offering(records=rows, count=Scalar(count, Kind.NUMBER), table=table, table_name=table)


def each_record(node: Node, *, deletes: bool) -> None:
    step, rows = node.step, _rows(node)
    record, count, status = (f"{node.variable}_{name}" for name in ("found", "count", "status"))
    node.emit(*rows.find(record), f"var {count} = {record}.getRowCount(), {status} = 0;")
    for name, method in (("set_workflow", "setWorkflow"), ("set_autosysfields", "autoSysFields")):
        if not step.flag(name, default=True):
            node.emit(f"{record}.{method}(false);")
    node.emit(f"while ({record}.next()) {{")
    if refusal := _refusal(node, "delete" if deletes else "write", rows.table, record, _fields_set(node)):
        node.lines += refusal + at(step.span, f"if ($refused) {{ {status} = 1; {count}--; continue; }}")
    _set_fields(node, record)
    node.emit(f"if (!{record}.{'deleteRecord' if deletes else 'update'}()) {{ {status} = 1; {count}--; }}", "}")
    node.fail_if("false" if step.flag("dont_fail") else f"{status} == 1")
    node.outputs = offering(count=Scalar(count, Kind.NUMBER), status=Scalar(status))
