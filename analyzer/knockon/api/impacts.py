"""What uses something, and what follows from that."""

from dataclasses import replace

from knockon.api.loading import read_everything
from knockon.ir.findings import UNREAD_KINDS
from knockon.ir.program import Program
from knockon.ir.source import GapKind
from knockon.ir.uses import Impact, Name, NameKind, Use, Uses
from knockon.runtime.collector import collector_paused
from knockon.uses.downstream import downstream_of
from knockon.uses.index import UseIndex
from knockon.uses.targets import target_named


def impact(program: Program, of: str) -> Impact:
    """The direct uses of a table, field, choice, include, method, event, property or rule, and what they lead to."""
    with collector_paused():
        export = read_everything(program)
        index = UseIndex(export.records, program)
        target, notes = target_named(of, program, index)
        is_rule = target.kind is NameKind.RULE
        uses = _setting_off(target, program, index) if is_rule else index.uses(target)
        downstream = downstream_of([target.owner] if is_rule else (use.sys_id for use in uses.certain), program)
    unread = (gap for gap in export.gaps if gap.kind in (*UNREAD_KINDS, GapKind.UNSUPPORTED))
    files = (Use("file", gap.span.path, "", gap.span, f"was not read in full: {gap.reason}") for gap in unread)
    return Impact(target, uses.certain, uses.possible, uses.inactive, (*uses.doubts, *files), downstream, tuple(notes))


def _setting_off(target: Name, program: Program, index: UseIndex) -> Uses:
    """Nothing calls a rule by name. Its users are what raises its event or saves its table."""
    trigger = next(rule.trigger for rule in program.rules if rule.process == target.owner)
    names = [Name(NameKind.TABLE, table) for table in sorted(program.schema.relatives(trigger.table)) if table]
    hows = {"raises"} if trigger.event else {f"{operation}s" for operation in trigger.operations}
    found = [index.uses(name) for name in ([Name(NameKind.EVENT, trigger.event)] if trigger.event else names)]

    def starters(uses: list[Use]) -> tuple[Use, ...]:
        return tuple(replace(use, how="sets off") for use in dict.fromkeys(uses) if use.how in hows)

    certain, inactive = ([use for each in found for use in getattr(each, part)] for part in ("certain", "inactive"))
    doubts = dict.fromkeys(use for each in found for use in each.doubts)
    return Uses(starters(certain), (), starters(inactive), tuple(doubts))
