"""Runs lowered statements. Both sides of a branch run, each under its guard, so paths are never listed."""

from knockon.ir import statements as ir
from knockon.ir.expressions import Const, Returns
from knockon.ir.queries import Operator, Query
from knockon.ir.queries import Term as QueryTerm
from knockon.ir.source import Gap
from knockon.solver import bounds, records, text, values
from knockon.solver.cursor import Condition
from knockon.solver.frame import Frame
from knockon.solver.terms import FALSE, Term, and_, join, not_
from knockon.solver.trace import ShortLoop


def execute(frame: Frame, body: ir.Body, guard: Term) -> Term:
    """Gives the guard of the paths that come out at the end of the body."""
    for statement in body:
        if guard is FALSE:
            break
        match statement:
            case ir.Assign():
                frame.assign(statement.variable, frame.value(statement.value, guard), guard)
            case ir.If():
                guard = _branch(frame, statement, guard)
            case ir.Block():
                guard = _rejoin(
                    frame, statement.label, guard, frame.leaving.copy(), execute(frame, statement.body, guard)
                )
            case ir.Loop():
                guard = _rejoin(frame, statement.label, guard, frame.leaving.copy(), _loop(frame, statement, guard))
            case ir.Leave():
                frame.leaving[statement.label] = join(frame.leaving.get(statement.label, FALSE), guard)
                guard = FALSE
            case ir.Open():
                records.open_record(frame, statement.record, statement.table, guard, statement.aggregate)
            case ir.Follow():
                records.follow(frame, statement, guard)
            case ir.QueueEvent():
                _queue_event(frame, statement, guard)
            case ir.Opaque():
                frame.execution.doubt_call(statement, frame.run.rule, guard)
            case ir.Call():
                pass
            case _:
                for when, cursor in frame.cursors(statement.record, guard):
                    records.operate(frame, cursor, statement, when)
    return guard


def _branch(frame: Frame, statement: ir.If, guard: Term) -> Term:
    test = frame.truth(statement.test, guard)
    taken, passed = and_(guard, test), and_(guard, not_(test))
    after_then, after_else = execute(frame, statement.then, taken), execute(frame, statement.otherwise, passed)
    return guard if after_then is taken and after_else is passed else join(after_then, after_else)


def _rejoin(frame: Frame, label: str, entered: Term, leaving_before: dict[str, Term], fell_through: Term) -> Term:
    """The guard after a labelled statement: the one before it, unless a path has jumped further out."""
    left = frame.leaving.pop(label, FALSE)
    return entered if frame.leaving == leaving_before else join(fell_through, left)


def _queue_event(frame: Frame, statement: ir.QueueEvent, guard: Term) -> None:
    first, second = (values.string(frame.assigned_text(parameter, guard)) for parameter in statement.parameters)
    event = {"name": values.constant(statement.name), "parm1": first, "parm2": second}
    for when, cursor in frame.cursors(statement.record, guard) if statement.record else [(guard, None)]:
        frame.execution.queue_event(statement.name, cursor, event, when, frame.run)


def _loop(frame: Frame, loop: ir.Loop, guard: Term) -> Term:
    """Unrolls a loop. Gives the guard of the paths on which it was cut short."""
    passes = uncertain = 0
    driver = None
    # A loop that saves nothing is cheap to follow, and is often a count.
    least = 0 if any(isinstance(part, ir.Save) for part in ir.flatten(loop.body)) else 2
    while uncertain < max(least, bounds.passes_for(frame.execution, driver, frame.run)) and passes < bounds.MAX_PASSES:
        steps = len(frame.steps)
        if (after := execute(frame, loop.body, guard)) is FALSE:
            return FALSE
        driver = frame.steps[steps][0] if len(frame.steps) > steps else None
        passes, uncertain, guard = passes + 1, uncertain + (after is not guard), after

    test_end = next((index + 1 for index, part in enumerate(loop.body) if _leaves(part, loop.label)), 0)
    steps, rest = len(frame.steps), loop.body[test_end:]
    if (guard := execute(frame, loop.body[:test_end], guard)) is FALSE:
        return FALSE
    short = ShortLoop(*frame.steps[steps]) if len(frame.steps) == steps + 1 else None
    gap = bounds.cut_short(loop.span, passes)
    frame.execution.trace.cut_loops.append(guard)
    _forget(frame, loop.body, guard, gap)
    if not frame.execution.for_proof:
        return guard
    with bounds.further_passes(frame.execution, guard, gap, frame.run, short):
        guard = execute(frame, rest if _only_steps(loop.body[:test_end]) else loop.body, guard)
    _forget(frame, loop.body, guard, gap)
    return guard


def _leaves(statement: ir.Statement, label: str) -> bool:
    return any(isinstance(part, ir.Leave) and part.label == label for part in ir.flatten((statement,)))


def _only_steps(body: ir.Body) -> bool:
    return all(isinstance(part, ir.Step | ir.Assign | ir.If | ir.Leave) for part in ir.flatten(body))


def _forget(frame: Frame, body: ir.Body, guard: Term, gap: Gap) -> None:
    """Lets everything that one pass hands on to the next hold whatever further passes could leave there."""
    parts = list(ir.flatten(body))
    moved = {part.record for part in parts if isinstance(part, ir.Open | ir.Follow | ir.Step | ir.Get | ir.Initialize)}

    def after_passes(part: ir.Assign | ir.Write, now: values.Value, returns: Returns) -> values.Value:
        if not isinstance(part.value, Const):
            return frame.guess(gap, returns)
        return values.choose(values.truthy(frame.guess(gap, Returns.BOOLEAN)), values.constant(part.value.value), now)

    for part in parts:
        if isinstance(part, ir.Assign):
            frame.assign(part.variable, after_passes(part, frame.variable(part.variable, guard), Returns.ANY), guard)
        elif isinstance(part, ir.Write | ir.Filter | ir.OrFilter) and part.record not in moved:
            for when, cursor in frame.cursors(part.record, guard):
                if isinstance(part, ir.Write):
                    kind = frame.store.schema.column(cursor.table, part.field).type
                    value = after_passes(part, values.string(cursor.read(part.field)), Returns.TEXT)
                    cursor.write(part.field, text.stored(kind, values.as_assigned(value)), when)
                    continue
                term = QueryTerm((), Operator.UNKNOWN, values.as_text(frame.guess(gap, Returns.TEXT)))
                if isinstance(part, ir.OrFilter):
                    records.widen(cursor, part.clause, term, when)
                else:
                    cursor.conditions.append(Condition(cursor.local(when), Query((((term,),),))))
