"""What a rule may do to a table of another application."""

from knockon.ir.rules import Rule, RuleKind
from knockon.ir.schema import Schema


def may_abort(rule: Rule, schema: Schema, table: str) -> bool:
    """An application's rule cannot refuse a save of another scope's table (P50)."""
    is_foreign = table in schema.tables and rule.scope not in ("global", schema.table(table).scope)
    return not (is_foreign and rule.kind is RuleKind.BUSINESS_RULE)
