"""What a rule may do to a table of another application."""

from knockon.ir.rules import Rule, RuleKind
from knockon.ir.schema import Schema
from knockon.servicenow.base_tables import base_tables


def may_abort(rule: Rule, schema: Schema, table: str) -> bool:
    """A business rule cannot refuse a save of another scope's table (P50). A guessed scope does not count."""
    is_foreign = rule.scope != schema.table(table).scope and (schema.table(table).complete or table in base_tables())
    return not (is_foreign and rule.kind is RuleKind.BUSINESS_RULE)
