"""The IR as text, for people to read."""

import json
from collections.abc import Iterator

from knockon.ir import expressions as e
from knockon.ir import statements as s
from knockon.ir.queries import Operator, Query, Term
from knockon.ir.rules import Rule

_INFIX = frozenset(op for op in e.Op if not op.value[0].isalpha()) - {e.Op.NOT, e.Op.CHOOSE}
_READS = {e.Form.ELEMENT: "{}", e.Form.VALUE: "value({})", e.Form.DISPLAY: "display({})"}


def format_rule(rule: Rule) -> str:
    trigger, code = rule.trigger, rule.code
    operations = "/".join(trigger.listed_operations)
    when = " ".join(filter(None, [trigger.phase.name.lower().replace("_", " "), trigger.event, operations]))
    lines = [f"{rule.kind} {_quoted(rule.name)}: {when} on {trigger.table or 'any table'}, order {trigger.order}"]
    if code.test:
        lines += ["  test:", *_lines(code.test, 2)]
    if code.fires != e.Const(True):
        lines.append(f"  when {format_expression(code.fires)}")
    lines += _lines(code.body, 1)
    lines += [f"  gap at {gap.span.path}:{gap.span.line}: {gap.reason}" for gap in rule.gaps]
    return "\n".join(lines)


def format_query(query: Query[str] | Query[e.Expr]) -> str:
    def clause(terms: tuple[Term[str | e.Expr], ...], alone: bool) -> str:
        text = " or ".join(map(_term, terms))
        return text if alone or len(terms) == 1 else f"({text})"

    parts = [" and ".join(clause(each, len(clauses) == 1) for each in clauses) for clauses in query.alternatives]
    text = " or ".join(f"({each})" if len(parts) > 1 else each for each in parts) or "any row"
    order = ", ".join(".".join(each.path) + " descending" * each.descending for each in query.order)
    return f"{text} by {order}" if order else text


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _term(term: Term[str | e.Expr]) -> str:
    value = _quoted(term.value) if isinstance(term.value, str) else _operand(term.value)
    takes_no_value = term.operator in (Operator.IS_EMPTY, Operator.IS_NOT_EMPTY, Operator.CHANGES, Operator.ANYTHING)
    return " ".join(filter(None, [".".join(term.path), term.operator, "" if takes_no_value else value]))


def _operand(expression: e.Expr) -> str:
    text = format_expression(expression)
    return f"({text})" if isinstance(expression, e.Apply) and expression.op in _INFIX | {e.Op.CHOOSE} else text


def _call(name: str, operands: tuple[e.Expr, ...]) -> str:
    return f"{name}({', '.join(map(format_expression, operands))})"


def format_expression(expression: e.Expr) -> str:
    match expression:
        case e.Const(value):
            return "undefined" if isinstance(value, e.Undefined) else json.dumps(value, ensure_ascii=False)
        case e.Var(name):
            return name
        case e.Read(record, path, form):
            return _READS.get(form, f"{form}({{}})").format(".".join((record, *path)))
        case e.About(record, fact):
            return f"{fact}({record})"
        case e.Aggregate(record, function, field):
            return f"{function.lower()}({'.'.join(filter(None, (record, field)))})"
        case e.Matches(record, query):
            return f"{record} matches [{format_query(query)}]"
        case e.Input(source, key):
            return f"${source}({_quoted(key)})" if key else f"${source}"
        case e.Apply(e.Op.NOT, (operand,)):
            return f"!{_operand(operand)}"
        case e.Apply(e.Op.CHOOSE, operands):
            return "{} ? {} : {}".format(*map(_operand, operands))
        case e.Apply(op, operands):
            return f" {op} ".join(map(_operand, operands)) if op in _INFIX else _call(op, operands)
        case e.Pure(e.LOCAL, operands):
            return _call(e.LOCAL, operands[:1])
        case e.Pure(name, operands):
            return _call(name, operands)
        case e.Risk():
            return f"{'risk' if expression.is_described else 'doubt'}({_quoted(expression.reason)})"
        case e.Unknown(gap, inputs):
            return _call("gap" if gap else "untracked", inputs)


def _lines(body: s.Body, depth: int) -> Iterator[str]:
    indent = "  " * depth
    for statement in body:
        yield indent + _head(statement)
        if isinstance(statement, s.If):
            yield from _lines(statement.then, depth + 1)
            if statement.otherwise:
                yield f"{indent}else:"
                yield from _lines(statement.otherwise, depth + 1)
        elif isinstance(statement, s.Block | s.Loop):
            yield from _lines(statement.body, depth + 1)


def _giving(result: str, text: str) -> str:
    return f"{result} = {text}" if result else text


def _opaque(statement: s.Opaque) -> str:
    text = (
        f"assume {statement.gap.call}" if statement.declared else f"opaque {statement.gap.call or statement.gap.kind}"
    )
    handed = ", ".join([*statement.records, *map(format_expression, statement.arguments)])
    writes = "anything" if statement.writes is None else ", ".join(statement.writes) or "nothing"
    return f"{text}({handed}) may write {writes}"


def _head(statement: s.Statement) -> str:
    match statement:
        case s.Assign(variable, value):
            return _giving(variable, format_expression(value))
        case s.Open(record, table, _, aggregate):
            return _giving(record, f"{'aggregate' if aggregate else 'open'} {table}")
        case s.Follow(record, source, path):
            return _giving(record, f"follow {'.'.join((source, *path))}")
        case s.Initialize(record, with_defaults):
            return f"initialize {record}{' with defaults' * with_defaults}"
        case s.Filter(record, query):
            return f"filter {record} [{format_query(query)}]"
        case s.OrFilter(record, _, term):
            return f"filter {record} or [{_term(term)}]"
        case s.Sort(record, ordering):
            return f"sort {record} by {'.'.join(ordering.path)}{' descending' * ordering.descending}"
        case s.SetOption(record, option, value):
            return _call(f"{record}.{option}", (value,))
        case s.RunQuery(record):
            return f"query {record}"
        case s.NextRow(record, result):
            return _giving(result, f"next {record}")
        case s.Get(record, field, value, result):
            return _giving(result, f"get {record} [{field or 'sys_id'} = {_operand(value)}]")
        case s.Write(record, field, value):
            return f"{record}.{field} := {format_expression(value)}"
        case s.Save(record, kind, result):
            return _giving(result, f"{kind} {record}")
        case s.Abort(record, value):
            return f"abort {record}" + ("" if value == e.Const(True) else f" = {format_expression(value)}")
        case s.QueueEvent(name, record, parameters):
            return _call(f"queue {_quoted(name)}{f' on {record}' if record else ''} with ", parameters)
        case s.Call(name, arguments):
            return _call(name, arguments)
        case s.Opaque():
            return _opaque(statement)
        case s.If(test):
            return f"if {format_expression(test)}:"
        case s.Block(label) | s.Loop(label):
            return f"{'repeat' if isinstance(statement, s.Loop) else 'block'} {label}:"
        case s.Leave(label):
            return "throw" if label == s.THROWN else f"leave {label}"
