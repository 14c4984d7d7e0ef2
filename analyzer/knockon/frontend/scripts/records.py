"""GlideRecord and GlideAggregate."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from knockon.frontend.encoded_query import operator_named, parse_query
from knockon.frontend.scripts import foreign, heap
from knockon.frontend.scripts.machine import Machine, Model
from knockon.frontend.scripts.queries import lower_term, query_of, unknown_term, with_encoded_query
from knockon.frontend.scripts.scalars import (
    BOOLEAN,
    EMPTY,
    FALSE,
    NULL,
    NULLISH,
    TEXT,
    TRUE,
    VOID,
    Temp,
    any_of,
    apply,
    choose,
    kinds_of,
    negate,
    text,
)
from knockon.frontend.scripts.texts import with_name
from knockon.frontend.scripts.values import (
    Arguments,
    Condition,
    Element,
    Record,
    Thing,
    Value,
    argument,
    is_array,
    tick,
)
from knockon.ir.expressions import CURRENT, PREVIOUS, About, Aggregate, Const, Expr, Fact, Form, Op, Returns
from knockon.ir.queries import Operator, Ordering, Query, Term
from knockon.ir.remarks import RemarkKind
from knockon.ir.source import GapKind
from knockon.ir.statements import (
    Abort,
    Filter,
    Get,
    Initialize,
    Opaque,
    Open,
    Option,
    OrFilter,
    RunQuery,
    Save,
    SaveKind,
    SetOption,
    Sort,
    Step,
    Write,
)
from knockon.servicenow import api

Method: TypeAlias = Callable[[Machine, Record, Arguments], Value | None]
_AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG")
_MOST_CLASSES = 8


def new_record(m: Machine, table: str) -> Record:
    record = Record(m.fresh(table), table)
    m.tables[record.name] = table
    return record


def _construct(aggregate: bool, m: Machine, arguments: Arguments) -> Value | None:
    def opened(table: str) -> Record:
        record = new_record(m, table.strip())
        record.is_aggregate, record.opening = aggregate, m.leave_room()
        record.opening.append(Open(record.name, record.table, m.span, aggregate))
        return record

    def unknown() -> Value:
        gap = m.gap(GapKind.DYNAMIC_NAME, "opens a table whose name is known only at run time")
        return foreign.opaque(m, Opaque(gap, writes=()), arguments, "GlideRecord")

    return with_name(m, argument(arguments, 0), opened, unknown)


def element(m: Machine, record: Record, name: str) -> Element:
    return Element(record, tuple(step for step in name.split(".") if not step.startswith("ref_")) or (name,), m.span)


def with_field(m: Machine, record: Record, name: Value, use: Callable[[Element], Value | None]) -> Value | None:
    def unknown() -> Value:
        gap = m.gap(GapKind.DYNAMIC_NAME, f"reads a field of {record.table} whose name is known only at run time")
        return foreign.opaque(m, Opaque(gap, (record.name,), writes=()), [name], "GlideElement")

    return with_name(m, name, lambda known: use(element(m, record, known)), unknown)


def write(m: Machine, target: Element, value: Value) -> None:
    if len(target.path) > 1:
        gap = m.gap(GapKind.UNSUPPORTED, f"assigns {target.dotted} through a reference, which saves nothing by itself")
        foreign.opaque(m, Opaque(gap, writes=()), [value])
        return
    scalar = _term_value(m, value)
    m.out.append(Write(target.record.name, target.path[0], scalar, m.span))


def write_named(m: Machine, record: Record, name: Value, value: Value) -> None:
    def unknown() -> None:
        gap = m.gap(GapKind.DYNAMIC_NAME, f"assigns a field of {record.table} whose name is known only at run time")
        foreign.opaque(m, Opaque(gap, (record.name,), writes=(record.table,)), [name, value])

    with_name(m, name, lambda known: write(m, element(m, record, known), value), unknown)


def _term_value(m: Machine, value: Value) -> Expr:
    return m.scalar(m.each(value, lambda leaf: element(m, leaf, "sys_id") if isinstance(leaf, Record) else leaf))


def _with_term(m: Machine, record: Record, arguments: Arguments, use: Callable[[Term[Expr]], None]) -> None:
    """The term that `addQuery(field, value)` or `addQuery(field, operator, value)` means."""
    value = arguments[2] if len(arguments) > 2 else argument(arguments, 1)

    def unknown() -> None:
        reason = f"queries {record.table} by a field or an operator that is known only at run time"
        use(unknown_term(m, GapKind.DYNAMIC_NAME, reason, (), *m.inputs(arguments)))

    def build(name: str, spelling: str) -> None:
        path, operator = element(m, record, name.strip()).path, operator_named(spelling)
        if operator is None:
            use(unknown_term(m, GapKind.BAD_QUERY, f"queries {name} with the unknown operator `{spelling}`", path))
        elif isinstance(value, Const) and isinstance(value.value, str):
            use(lower_term(m, Term(path, operator, value.value)))
        else:
            use(Term(path, operator, _term_value(m, value)))

    spelling = arguments[1] if len(arguments) > 2 else Const("IN" if is_array(value) else "=")
    with_name(m, argument(arguments, 0), lambda name: with_name(m, spelling, partial(build, name), unknown), unknown)


def _narrow(m: Machine, record: Record, clause: str, query: Query[Expr]) -> None:
    if query.alternatives:
        m.out.append(Filter(record.name, Query(query.alternatives), m.span, clause))
    m.out += [Sort(record.name, ordering, m.span) for ordering in query.order]


def _add_query(m: Machine, record: Record, arguments: Arguments) -> Condition:
    narrow = partial(_narrow, m, record, clause := m.fresh("clause"))
    if len(arguments) > 1:
        _with_term(m, record, arguments, lambda term: narrow(query_of(term)))
    elif arguments:
        with_encoded_query(m, arguments[0], narrow)
    return Condition(record, clause)


def _add_fixed_query(operator: Operator, m: Machine, record: Record, arguments: Arguments) -> Condition:
    return _add_query(m, record, [argument(arguments, 0), Const(operator.value), EMPTY])


def call_condition_method(m: Machine, condition: Condition, method: str, arguments: Arguments) -> Value:
    record = condition.record

    def widen(term: Term[Expr]) -> None:
        m.out.append(OrFilter(record.name, condition.clause, term, m.span))

    def widen_by(query: Query[Expr]) -> None:
        clauses = [clause for clauses in query.alternatives for clause in clauses]
        reason = "gives addOrCondition() an encoded query of several clauses"
        for term in query.terms() if len(clauses) <= 1 else [unknown_term(m, GapKind.UNSUPPORTED, reason)]:
            widen(term)

    if method == "addCondition":
        return _add_query(m, record, arguments)
    if method != "addOrCondition":
        return _unmodelled(m, record, f"GlideQueryCondition.{method}", arguments)
    if len(arguments) > 1:
        _with_term(m, record, arguments, widen)
    else:
        with_encoded_query(m, argument(arguments, 0), widen_by)
    return condition


def _add_join(m: Machine, record: Record, arguments: Arguments) -> Value:
    term = unknown_term(m, GapKind.UNSUPPORTED, f"joins {record.table} to another table in a query")
    _narrow(m, record, "", query_of(term))
    gap = m.gap(GapKind.UNSUPPORTED, f"joins {record.table} to another table in a query")
    return foreign.opaque(m, Opaque(gap, writes=()), arguments, "GlideQueryCondition")


def _sort(descending: bool, m: Machine, record: Record, arguments: Arguments) -> None:
    def sort(field: Element) -> None:
        m.out.append(Sort(record.name, Ordering(field.path, descending), m.span))

    with_field(m, record, argument(arguments, 0), sort)
    if record.is_aggregate:
        _group(m, record, ())


def _flag(m: Machine, arguments: Arguments) -> Expr:
    """A boolean parameter, which is true when left out and takes the text 'false' for false."""
    if argument(arguments, 0) == VOID:
        return TRUE
    value = m.truth(arguments[0]) if isinstance(arguments[0], Thing) else arguments[0]
    spelled_false = apply(Op.IDENTICAL, text(value), Const("false")) if kinds_of(value) != BOOLEAN else FALSE
    return m.truth(choose(spelled_false, FALSE, value))


def _set_option(option: Option, m: Machine, record: Record, arguments: Arguments) -> None:
    value = m.scalar(argument(arguments, 0)) if option is Option.LIMIT else _flag(m, arguments)
    m.out.append(SetOption(record.name, option, value, m.span))


def _choose_window(m: Machine, record: Record, arguments: Arguments) -> None:
    if argument(arguments, 0) != Const(0):
        _narrow(m, record, "", query_of(unknown_term(m, GapKind.UNSUPPORTED, "skips rows with chooseWindow()")))
    _set_option(Option.LIMIT, m, record, arguments[1:])


def _query(m: Machine, record: Record, arguments: Arguments) -> None:
    _add_query(m, record, arguments)
    m.out.append(RunQuery(record.name, m.span))


def _step(m: Machine, record: Record, _: Arguments) -> Value:
    m.last_steps[record] = tick()
    found = Temp(m.fresh("found"), BOOLEAN)
    m.out.append(Step(record.name, found.name, m.span))
    return found


def _get(m: Machine, record: Record, arguments: Arguments) -> Value | None:
    def get(field: str) -> Value:
        m.last_steps[record] = tick()
        found, value = Temp(m.fresh("found"), BOOLEAN), _term_value(m, argument(arguments, len(arguments) > 1))
        m.out.append(Get(record.name, field, value, found.name, m.span))
        return found

    def by_query() -> Value:
        _query(m, record, arguments)
        return _step(m, record, ())

    if len(arguments) < 2:
        return get("")
    return with_name(m, arguments[0], lambda field: by_query() if "." in field else get(field), by_query)


def _save(kind: SaveKind, m: Machine, record: Record, _: Arguments) -> Value:
    result = Temp(m.fresh("saved"), BOOLEAN if kind is SaveKind.DELETE else TEXT | NULLISH)
    m.out.append(Save(record.name, kind, result.name, m.span))
    return VOID if kind in (SaveKind.UPDATE_ALL, SaveKind.DELETE_ALL) else result


def _about(fact: Fact, m: Machine, record: Record, _: Arguments) -> Expr:
    return m.capture(About(record.name, fact), fact.value)


def _get_value(m: Machine, record: Record, arguments: Arguments) -> Value | None:
    return with_field(m, record, argument(arguments, 0), lambda field: m.read(field, Form.VALUE))


def _get_display_value(m: Machine, record: Record, arguments: Arguments) -> Value | None:
    name = arguments[0] if arguments else Const(m.program.schema.display_field(record.table))
    if name == EMPTY:
        return m.unknown([element(m, record, "sys_id")], Returns.TEXT)
    return with_field(m, record, name, lambda field: m.read(field, Form.DISPLAY))


def _class_name(m: Machine, record: Record, _: Arguments) -> Expr:
    """A choice among constants where it can be, so that it can name a table to open."""
    family = m.program.schema.family(record.table)
    if len(family) == 1 and record.table not in ("", "global"):
        return Const(record.table)
    actual = m.text(element(m, record, "sys_class_name"))
    if len(family) > _MOST_CLASSES or record.table in ("", "global"):
        return actual
    name: Expr = Const(record.table)
    for child in family[1:]:
        name = choose(apply(Op.IDENTICAL, actual, Const(child)), Const(child), name)
    return name


def _table_name(m: Machine, record: Record, arguments: Arguments) -> Expr:
    return _class_name(m, record, arguments) if record.name in (CURRENT, PREVIOUS) else Const(record.table)


def _instance_of(m: Machine, record: Record, arguments: Arguments) -> Value | None:
    def extends(table: str) -> Expr:
        if m.program.schema.extends(record.table, table):
            return TRUE
        if not (m.program.schema.extends(table, record.table) or m.program.schema.is_complete(record.table)):
            return m.unknown(returns=Returns.BOOLEAN)
        actual = _class_name(m, record, ())
        return any_of(*(apply(Op.IDENTICAL, actual, Const(each)) for each in m.program.schema.family(table)))

    return with_name(m, argument(arguments, 0), extends, lambda: m.unknown(arguments, Returns.BOOLEAN))


def _is_valid_field(m: Machine, record: Record, arguments: Arguments) -> Value | None:
    def exists(name: str) -> Expr:
        if m.program.schema.lacks(record.table, name):
            return FALSE
        return TRUE if m.program.schema.find(record.table, name) else m.unknown(returns=Returns.BOOLEAN)

    return with_name(m, argument(arguments, 0), exists, lambda: m.unknown(arguments, Returns.BOOLEAN))


def _aggregate_asked(m: Machine, arguments: Arguments) -> tuple[str, str]:
    function, field = (m.scalar(argument(arguments, index)) for index in range(2))
    if not isinstance(function, Const) or not isinstance(field, Const):
        return "", ""
    return str(function.value).upper(), field.value if isinstance(field.value, str) else ""


def _add_aggregate(m: Machine, record: Record, arguments: Arguments) -> None:
    function, field = _aggregate_asked(m, arguments)
    record.aggregates.add((function, field))
    if function == "COUNT" and field:
        _group(m, record, arguments[1:])


def _group(m: Machine, record: Record, arguments: Arguments) -> None:
    """The groups are stood for by the rows themselves, and their totals are not tracked."""
    m.unknown([with_field(m, record, name, lambda field: field) or VOID for name in arguments])
    m.remark(RemarkKind.GROUPED_AGGREGATE, record.name)
    record.grouped = True
    record.opening[:] = [Open(each.record, each.table, each.span) for each in record.opening if isinstance(each, Open)]


def _set_group(m: Machine, record: Record, arguments: Arguments) -> None:
    if argument(arguments, 0) == FALSE:
        record.grouped = False
        opens = [each for each in record.opening if isinstance(each, Open)]
        record.opening[:] = [Open(each.record, each.table, each.span, record.is_aggregate) for each in opens]


def _get_aggregate(m: Machine, record: Record, arguments: Arguments) -> Expr:
    function, field = asked = _aggregate_asked(m, arguments)
    if function and asked not in record.aggregates and ("", "") not in record.aggregates:
        m.remark(RemarkKind.AGGREGATE_NOT_ASKED_FOR, " ".join(asked).strip())
    if record.grouped or not record.is_aggregate or function not in _AGGREGATES or "." in field:
        return m.unknown([element(m, record, field)] if field else [], Returns.TEXT)
    total = m.capture(Aggregate(record.name, function, field, m.span), function.lower())
    # The platform gives an aggregate as text.
    return text(total) if function == "COUNT" else choose(apply(Op.IDENTICAL, total, NULL), NULL, text(total))


def _set_new_guid(m: Machine, record: Record, _: Arguments) -> Expr:
    write(m, element(m, record, "sys_id"), sys_id := m.unknown(returns=Returns.TEXT))
    return sys_id


def _apply_encoded_query(m: Machine, record: Record, arguments: Arguments) -> Value | None:
    def assign(written: str) -> None:
        for term in parse_query(written).terms():
            if term.operator is Operator.EQUALS:
                write(m, Element(record, term.path, m.span), lower_term(m, term).value)

    unknown = partial(_unmodelled, m, record, "GlideRecord.applyEncodedQuery", arguments)
    return with_name(m, argument(arguments, 0), assign, unknown)


def _unmodelled(m: Machine, record: Record, name: str, arguments: Arguments) -> Value:
    return foreign.call_named(m, name, [record, *arguments])


def _emit(build: Callable[[Machine, Record, Arguments], Abort | Initialize]) -> Method:
    return lambda m, record, arguments: m.out.append(build(m, record, arguments))


_METHODS: dict[str, Method] = {
    **dict.fromkeys(("addQuery", "addSystemQuery", "addUserQuery"), _add_query),
    **dict.fromkeys(
        ("addEncodedQuery", "addSystemEncodedQuery", "addUserEncodedQuery"),
        lambda m, record, arguments: _add_query(m, record, arguments[:1]),
    ),
    "addNullQuery": partial(_add_fixed_query, Operator.IS_EMPTY),
    "addNotNullQuery": partial(_add_fixed_query, Operator.IS_NOT_EMPTY),
    "addActiveQuery": lambda m, record, _: _add_query(m, record, [Const("active"), TRUE]),
    "addInactiveQuery": lambda m, record, _: _add_query(m, record, [Const("active"), FALSE]),
    "addJoinQuery": _add_join,
    "orderBy": partial(_sort, False),
    "orderByDesc": partial(_sort, True),
    **{option.value: partial(_set_option, option) for option in Option},
    "chooseWindow": _choose_window,
    **dict.fromkeys(("query", "_query", "queryNoDomain"), _query),
    **dict.fromkeys(("next", "_next"), _step),
    "get": _get,
    **{kind.value: partial(_save, kind) for kind in SaveKind},
    "initialize": _emit(lambda m, record, _: Initialize(record.name, False, m.span)),
    "newRecord": _emit(lambda m, record, _: Initialize(record.name, True, m.span)),
    "setAbortAction": _emit(lambda m, record, given: Abort(record.name, _flag(m, given), m.span)),
    "isValidRecord": partial(_about, Fact.IS_VALID),
    "isNewRecord": partial(_about, Fact.IS_NEW),
    "isActionAborted": partial(_about, Fact.IS_ABORTED),
    "changes": partial(_about, Fact.HAS_CHANGES),
    "operation": partial(_about, Fact.OPERATION),
    "hasNext": partial(_about, Fact.HAS_NEXT),
    "getRowCount": partial(_about, Fact.ROW_COUNT),
    "isValid": lambda m, record, _: TRUE,
    "nil": lambda m, record, given: negate(_about(Fact.IS_VALID, m, record, given)),
    "getValue": _get_value,
    "getUniqueValue": lambda m, record, _: _get_value(m, record, [Const("sys_id")]),
    "getDisplayValue": _get_display_value,
    "getElement": lambda m, record, given: with_field(m, record, argument(given, 0), lambda field: field),
    "setValue": lambda m, record, given: write_named(m, record, argument(given, 0), argument(given, 1)),
    "setDisplayValue": lambda m, record, given: write_named(m, record, argument(given, 0), heap.summary(m, given[1:])),
    "setNewGuidValue": lambda m, record, given: write_named(m, record, Const("sys_id"), argument(given, 0)),
    "setNewGuid": _set_new_guid,
    "applyEncodedQuery": _apply_encoded_query,
    "getTableName": _table_name,
    "getRecordClassName": _class_name,
    "instanceOf": _instance_of,
    "isValidField": _is_valid_field,
    "addAggregate": _add_aggregate,
    "groupBy": _group,
    "setGroup": _set_group,
    "getAggregate": _get_aggregate,
}
CONSTRUCTORS: dict[str, Model] = {
    "GlideRecord": partial(_construct, False),
    "GlideRecordSecure": partial(_construct, False),
    "GlideAggregate": partial(_construct, True),
}


def is_method(name: str) -> bool:
    return name in _METHODS


def call_method(m: Machine, record: Record, method: str, arguments: Arguments) -> Value:
    if method in _METHODS:
        return _METHODS[method](m, record, arguments) or VOID
    name = f"GlideRecord.{method}"
    if api.is_read_only(name):
        return foreign.call_named(m, name, arguments)
    return _unmodelled(m, record, name, arguments)
