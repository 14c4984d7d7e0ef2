"""A field object is compared with `===`, `!==` or `switch`.

Why it matters: `record.field` is an object, so it is never identical to a string, number or boolean. `===` is always
false, `!==` always true, and no `case` matches.

Example:

    rule "Rush": before update on u_order
        script: if (current.u_kind === 'rush') current.u_team = 'couriers';

Fix: Compare `getValue('field')` or `toString()`, or use `==`.

    rule "Rush": before update on u_order
        script: if (current.getValue('u_kind') === 'rush') current.u_team = 'couriers';
"""

from collections.abc import Iterator

from knockon.checks.analysis.columns import is_field_name
from knockon.checks.analysis.fields import comparisons
from knockon.checks.analysis.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.expressions import Apply, Const, Expr, Form, Input, Op, Read
from knockon.ir.findings import Severity


def inspect(survey: Survey) -> Iterator[Hit]:
    for test, side, other, span in comparisons(survey):
        read = survey.values.origin(side)
        if test.op is not Op.IDENTICAL or not isinstance(read, Read) or read.form is not Form.ELEMENT:
            continue
        is_redundant = other == Const("") and _is_tested_for_emptiness(survey, read)
        if is_field_name(read.path[-1]) and _is_scalar(survey, other) and not is_redundant:
            message = f"{'.'.join(read.path)} is a field object, so a strict comparison or a switch never matches it."
            yield Hit(read.span if side is read else span, message, survey.table_of(read.record), read.path[0])


def _is_tested_for_emptiness(survey: Survey, read: Read) -> bool:
    """As in `!field || field === ''`, where the first test does the work."""
    tests = (test for test, _ in survey.parts(Apply) if test.op in (Op.NOT, Op.NIL))
    return any(survey.values.origin(test.operands[0]) == read for test in tests)


def _is_scalar(survey: Survey, expr: Expr) -> bool:
    """Null and undefined do not count: code that takes any kind of value tests for them."""
    match survey.values.origin(expr):
        case Read(form=form):
            return form in (Form.VALUE, Form.DISPLAY)
        case Input() | Apply(Op.TEXT):
            return True
    return survey.values.text(expr) is not None


CHECK = Check("strict-field-comparison", Severity.ERROR, __doc__, inspect)
