"""Models of global functions and classes, by their dotted names."""

import math
from functools import partial, reduce

from knockon.frontend.scripts import dates, foreign, heap, records
from knockon.frontend.scripts.machine import Machine, Model, is_object
from knockon.frontend.scripts.queries import with_encoded_query
from knockon.frontend.scripts.scalars import (
    EMPTY,
    FALSE,
    NULL,
    TRUE,
    VOID,
    ZERO,
    any_of,
    apply,
    boolean,
    choose,
    concatenate,
    negate,
    whole_number,
)
from knockon.frontend.scripts.texts import with_name
from knockon.frontend.scripts.values import (
    Arguments,
    Foreign,
    Function,
    Named,
    Object,
    Pattern,
    Record,
    Thing,
    Value,
    argument,
    is_array,
    tick,
)
from knockon.ir.expressions import Const, Expr, Input, Matches, Op, Pure, Returns, Source
from knockon.ir.rules import Phase
from knockon.ir.source import GapKind
from knockon.ir.statements import Call, Opaque, QueueEvent
from knockon.servicenow import api


def number_of(m: Machine, value: Value) -> Expr:
    """The scalar that arithmetic and ordering see."""
    is_moment = isinstance(value, Object) and value.kind == "Date"
    return dates.milliseconds(dates.seconds_of(m, value)) if is_moment else m.scalar(value)


def _unary(op: Op, m: Machine, arguments: Arguments) -> Expr:
    return apply(op, number_of(m, argument(arguments, 0)))


def _pure(name: str, returns: Returns, m: Machine, arguments: Arguments) -> Expr:
    if any(isinstance(each, (Object, Record)) for each in heap.contents(m, arguments)):
        return heap.summary(m, arguments, returns)
    return Pure(name, tuple(map(m.scalar, arguments)), returns)


def _session_fact(name: str, returns: Returns, m: Machine, arguments: Arguments) -> Expr:
    return _pure(name, returns, m, [Input(Source.USER_ID), *arguments])


def _parse_int(m: Machine, arguments: Arguments) -> Expr:
    if argument(arguments, 1) in (VOID, Const(10)):
        return _unary(Op.PARSE_INT, m, arguments)
    return _pure("parseInt", Returns.NUMBER, m, arguments)


def _minus(value: Expr) -> Expr:
    return apply(Op.SUBTRACT, ZERO, value)


def _extreme(largest: bool, m: Machine, arguments: Arguments) -> Expr:
    def better(left: Expr, right: Expr) -> Expr:
        keeps = apply(Op.LESS, *((right, left) if largest else (left, right)))
        return m.capture(choose(any_of(apply(Op.IS_NAN, left), keeps), left, right))

    numbers = [_unary(Op.NUMBER, m, [each]) for each in arguments]
    return reduce(better, numbers) if numbers else Const(-math.inf if largest else math.inf)


def _absolute(m: Machine, arguments: Arguments) -> Expr:
    number = _unary(Op.NUMBER, m, arguments)
    return choose(apply(Op.LESS, number, ZERO), _minus(number), number)


def _nil(m: Machine, arguments: Arguments) -> Value:
    def is_nil(value: Value) -> Expr:
        plain = is_object(value) and not is_array(value) and not dates.is_date(value)
        return FALSE if plain else apply(Op.NIL, m.scalar(value))

    return m.each(argument(arguments, 0), is_nil)


def _has_role(m: Machine, arguments: Arguments) -> Value | None:
    def has_any(roles: str) -> Expr:
        return any_of(*(Input(Source.HAS_ROLE, role.strip()) for role in roles.split(",")))

    return with_name(m, argument(arguments, 0), has_any, lambda: m.unknown(arguments, Returns.BOOLEAN))


def _property(m: Machine, arguments: Arguments) -> Value | None:
    def value(name: str) -> Expr:
        setting = Input(Source.PROPERTY, name)
        if argument(arguments, 1) in (VOID, NULL):
            return setting
        return apply(Op.OR, setting, m.text(arguments[1]))

    return with_name(m, argument(arguments, 0), value, lambda: m.unknown(arguments))


def _message(m: Machine, arguments: Arguments) -> Expr:
    """A message with no parameters is taken as untranslated."""
    return m.text(arguments[0]) if len(arguments) == 1 else _pure("gs.getMessage", Returns.TEXT, m, arguments)


def _queue_event(m: Machine, arguments: Arguments) -> None:
    first, second = (
        m.scalar(EMPTY if each in (NULL, VOID) else each) for each in [*arguments, VOID, VOID, VOID, VOID][2:4]
    )

    def unknown(what: str) -> None:
        gap = m.gap(GapKind.DYNAMIC_NAME, f"queues an event whose {what} is known only at run time")
        foreign.opaque(m, Opaque(gap), arguments)

    def queue(name: str, record: Value) -> None:
        if isinstance(record, (Record, Const)):
            carried = record.name if isinstance(record, Record) else ""
            m.out.append(QueueEvent(name, carried, (first, second), m.span))
        else:
            unknown("record")

    def named(name: str) -> None:
        m.each(argument(arguments, 1), partial(queue, name))

    with_name(m, argument(arguments, 0), named, partial(unknown, "name"))


def _schedule_event(m: Machine, arguments: Arguments) -> None:
    """An event for later is no part of this action's cascade, and nor is one that an event's own rule schedules."""
    is_later = apply(Op.LESS, dates.seconds_of(m, dates.NOW), dates.seconds_of(m, argument(arguments, 4)))
    m.branch(
        TRUE if m.rule.trigger.phase is Phase.EVENT else is_later,
        lambda: m.announce("gs.eventQueueScheduled", arguments),
        lambda: _queue_event(m, arguments),
    )


def _check_record(m: Machine, arguments: Arguments) -> Value:
    def check(record: Value) -> Value | None:
        if not isinstance(record, Record):
            return m.unknown(arguments, Returns.BOOLEAN)
        name = record.name
        return with_encoded_query(m, argument(arguments, 1), lambda query: m.capture(Matches(name, query, m.span)))

    return m.each(argument(arguments, 0), check)


def _extend(m: Machine, arguments: Arguments) -> Value:
    parent, members = argument(arguments, 0), argument(arguments, 1)
    prototype = heap.get(m, parent, "prototype") if isinstance(parent, Object) else parent
    return heap.new_object(m, m.slots(members) if isinstance(members, Object) else {}, prototype=prototype)


def _keys(m: Machine, arguments: Arguments) -> Value:
    def keys(target: Value) -> Value:
        if isinstance(target, Object) and not heap.is_blurred(m, target):
            names = heap.keys_of(m, target)
            if all(heap.presence(m.slots(target)[name]) == TRUE for name in names):
                return heap.new_array(m, [Const(name) for name in names])
        return heap.untracked_array(m, heap.summary(m, [target]))

    return m.each(argument(arguments, 0), keys)


def _is_array(m: Machine, arguments: Arguments) -> Value:
    def test(value: Value) -> Expr:
        unsure = isinstance(value, (Foreign, Named)) if isinstance(value, Thing) else heap.may_be_object(value)
        return m.unknown([value], Returns.BOOLEAN) if unsure else Const(is_array(value))

    return m.each(argument(arguments, 0), test)


def _new_array(m: Machine, arguments: Arguments) -> Value:
    if len(arguments) != 1:
        return heap.new_array(m, arguments)
    if whole_number(arguments[0]) is not None:
        return heap.new_object(m, {"length": arguments[0]}, "Array")
    return heap.untracked_array(m, heap.summary(m, arguments))


def _new_pattern(m: Machine, arguments: Arguments) -> Value:
    flags = m.text(arguments[1]) if len(arguments) > 1 else EMPTY
    stateful = not isinstance(flags, Const) or bool({"g", "y"} & set(str(flags.value)))
    return Pattern(concatenate(Const("/"), m.text(argument(arguments, 0)), Const("/"), flags), stateful, tick())


def _parse_json(m: Machine, arguments: Arguments) -> Expr:
    m.may_throw()
    return m.unknown(arguments)


def _gap(m: Machine, arguments: Arguments) -> Value:
    reason = argument(arguments, 0)
    return foreign.unsupported(m, str(reason.value) if isinstance(reason, Const) else "has a step that is not modelled")


def _effect(m: Machine, arguments: Arguments) -> None:
    m.out.append(Call("__knockon.effect", tuple(map(m.scalar, arguments)), m.span))


def _always(value: Value) -> Model:
    return lambda m, arguments: value


_CONVERSIONS: dict[str, Model] = {
    "String": lambda m, given: m.text(given[0]) if given else EMPTY,
    "Number": lambda m, given: _unary(Op.NUMBER, m, given or [ZERO]),
    "Boolean": lambda m, given: boolean(m.truth(argument(given, 0))),
    "Array": _new_array,
    "Object": lambda m, given: given[0] if given else heap.new_object(m, {}),
    "RegExp": _new_pattern,
}
CONSTRUCTORS: dict[str, Model] = {
    **records.CONSTRUCTORS,
    **dates.CONSTRUCTORS,
    **_CONVERSIONS,
    **{name: _always(Named(name)) for name in ("JSON", "ArrayUtil", "JSUtil")},
}
FUNCTIONS: dict[str, Model] = {
    **{name: partial(_pure, name, returns) for name, returns in api.PURE_FUNCTIONS.items()},
    **{name: partial(_session_fact, name, returns) for name, returns in api.SESSION_FACTS.items()},
    **dates.FUNCTIONS,
    **_CONVERSIONS,
    "parseInt": _parse_int,
    "parseFloat": partial(_unary, Op.PARSE_FLOAT),
    "isNaN": partial(_unary, Op.IS_NAN),
    "Math.floor": partial(_unary, Op.FLOOR),
    "Math.ceil": lambda m, given: _minus(apply(Op.FLOOR, _minus(number_of(m, argument(given, 0))))),
    "Math.round": lambda m, given: apply(Op.FLOOR, apply(Op.ADD, _unary(Op.NUMBER, m, given), Const(0.5))),
    "Math.abs": _absolute,
    "Math.max": partial(_extreme, True),
    "Math.min": partial(_extreme, False),
    **dict.fromkeys(("JSON.parse", "JSON.decode"), _parse_json),
    "Class.create": lambda m, _: Function(),
    "Object.extendsObject": _extend,
    "Object.create": lambda m, given: heap.new_object(m, {}, prototype=next(filter(NULL.__ne__, given), None)),
    **dict.fromkeys(("Object.keys", "Object.getOwnPropertyNames"), _keys),
    "Array.isArray": _is_array,
    **dict.fromkeys(("gs.nil", "GlideStringUtil.nil"), _nil),
    "GlideStringUtil.notNil": lambda m, given: negate(m.truth(_nil(m, given))),
    **dict.fromkeys(("gs.getUserID", "gs.userID", "GlideUser.getID"), _always(Input(Source.USER_ID))),
    **dict.fromkeys(("gs.getUserName", "GlideUser.getName"), _always(Input(Source.USER_NAME))),
    **dict.fromkeys(("gs.isInteractive", "GlideSession.isInteractive"), _always(Input(Source.INTERACTIVE))),
    **dict.fromkeys(("gs.hasRole", "GlideUser.hasRole"), _has_role),
    **dict.fromkeys(("gs.getUser", "GlideSession.getUser"), _always(Named("GlideUser"))),
    **dict.fromkeys(("gs.getSession", "GlideSession.get"), _always(Named("GlideSession"))),
    **dict.fromkeys(("gs.getProperty", "GlideProperties.get"), _property),
    "gs.getCurrentScopeName": lambda m, _: Const(m.frame.source.application.replace("global", "rhino.global", 1)),
    "gs.getMessage": _message,
    "gs.eventQueue": _queue_event,
    "gs.eventQueueScheduled": _schedule_event,
    **dict.fromkeys(("GlideFilter.checkRecord", "SNC.Filter.checkRecord"), _check_record),
    "__knockon.gap": _gap,
    "__knockon.effect": _effect,
}
