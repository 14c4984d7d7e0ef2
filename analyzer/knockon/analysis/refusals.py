"""The rules that may have refused a simulated save, where the simulator could not tell and let it go ahead."""

from collections.abc import Iterator

from knockon.analysis.graph.effects import accesses_of
from knockon.ir.expressions import CURRENT
from knockon.ir.outcomes import Outcome
from knockon.ir.program import Program
from knockon.ir.source import RuleRef


def doubtful_refusers(program: Program, outcome: Outcome) -> Iterator[RuleRef]:
    """Those that come before the write and can abort it, and met a gap or read a value that rests on one."""
    schema, table = program.schema, outcome.action.table
    if outcome.aborted or not outcome.gaps:
        return
    at_gap = {gap.rule for gap in outcome.gaps}
    inexact = {schema.column(write.table, write.field).key for write in outcome.writes if not write.exact}
    for rule in program.rules:
        trigger = rule.trigger
        if not (rule.ref in at_gap or inexact) or not trigger.phase.is_before_write:
            continue
        is_on_table = trigger.table == "global" or schema.overlap(trigger.table, table)
        if not is_on_table or outcome.action.operation not in trigger.operations:
            continue
        accesses = accesses_of(rule, schema)
        if rule.ref in at_gap:
            # Code that is handed the record can abort its save.
            if accesses.aborts or any(CURRENT in each.records and each.writes is None for each in accesses.opaque):
                yield rule.ref
        elif accesses.aborts and not inexact.isdisjoint(accesses.current_reads):
            yield rule.ref
