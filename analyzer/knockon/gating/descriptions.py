"""How a behaviour change is put to a reviewer."""

from collections.abc import Collection

from knockon.checks.cascade import wording
from knockon.gating.endings import Kind, Respect
from knockon.gating.versions import Versions
from knockon.ir.findings import BehaviourChange, Verdict
from knockon.search.claim import Confirmed, Evidence, Inconclusive
from knockon.search.replay import Replay


def describe_change(
    versions: Versions, respect: Respect, changed: Collection[str], evidence: Evidence[Replay], orders: int
) -> BehaviourChange | None:
    """With every way in which each version can end. None if those are the same."""
    assert evidence.witness
    witness, root, schema = evidence.witness, versions.root, versions.schema
    start = Replay(versions.sides[0].simulator, witness)
    outcomes = [
        [outcome for _, outcome in side.simulator.tie_orders(witness.state, witness.actions[0], orders)]
        for side in versions.sides
    ]
    now, then = ({respect.ending(each, start, schema) for each in ends} for ends in outcomes)
    if now == then and isinstance(evidence, Confirmed):
        return None
    after, before = (tuple(sorted({respect.described(each, start, schema) for each in ends})) for ends in outcomes)
    fired = (each.rule for ends in outcomes for outcome in ends for each in outcome.fired)
    rules = tuple({rule.sys_id: rule for rule in reversed(list(fired)) if rule.sys_id in changed}.values())
    table = (
        root.table
        if not respect.table or (respect.field and schema.extends(root.table, respect.table))
        else respect.table
    )
    what = {
        Kind.REFUSAL: "is refused by only one version",
        Kind.EFFECTS: "sets off other messages, events or calls",
        Kind.ROWS: f"leaves different rows in {table}",
        Kind.VALUE: f"leaves {table}.{respect.field} with a different value",
    }[respect.kind]
    doubt = f", possibly: it rests on {evidence.reason}" if isinstance(evidence, Inconclusive) else ""
    message, verdict = (
        f"{wording.naming(root).capitalize()} {what}{doubt}.",
        Verdict.POSSIBLE if doubt else Verdict.CONFIRMED,
    )
    return BehaviourChange(
        table, respect.field, message, witness, before, after, verdict, rules, respect.kind.name.lower()
    )
