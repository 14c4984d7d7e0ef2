"""Runs lowered code that touches no record, to hold the lowering to a real JavaScript engine."""

from knockon.frontend.scripts.machine import primitives, scalars
from knockon.ir import expressions as e
from knockon.ir import statements as s


class Untracked(Exception):
    """The code rests on a value that the IR does not compute."""


def logged(body, properties):
    """The texts that the code logs, with `thrown` last if it ends in an exception."""
    variables, lines = {}, []

    def value(expression):
        match expression:
            case e.Const():
                return expression
            case e.Risk():
                return scalars.FALSE
            case e.Var(name):
                return variables.get(name, scalars.VOID)
            case e.Input(e.Source.PROPERTY, key):
                return e.Const(properties.get(key))
            case e.Apply(e.Op.AND | e.Op.OR as op, (left, right)):
                return value(right) if primitives.truthy(value(left).value) == (op is e.Op.AND) else value(left)
            case e.Apply(e.Op.CHOOSE, (test, then, otherwise)):
                return value(then if primitives.truthy(value(test).value) else otherwise)
            case e.Apply(op, operands) if isinstance(result := scalars.apply(op, *map(value, operands)), e.Const):
                return result
        raise Untracked

    def assigned(expression):
        try:
            return value(expression)
        except Untracked:
            return None

    def run(statements):
        """Gives the label that is being left, if any."""
        for statement in statements:
            left = None
            match statement:
                case s.Assign(name, expression):
                    variables[name] = assigned(expression) or _Poison()
                case s.Call(_, (argument,)):
                    lines.append(primitives.to_text(value(argument).value))
                case s.If(test, then, otherwise):
                    left = run(then if primitives.truthy(value(test).value) else otherwise)
                case s.Block(_, inner):
                    left = run(inner)
                case s.Loop(_, inner):
                    left = next(filter(None, (run(inner) for _ in range(1000))))
                case s.Leave(label):
                    return label
                case _:
                    raise Untracked
            if left and left != getattr(statement, "label", None):
                return left
        return None

    ending = run(body)
    return [*lines, ending] if ending else lines


class _Poison:
    @property
    def value(self):
        raise Untracked
