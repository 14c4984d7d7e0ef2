"""The columns of a list of business rules that a save depends on. What a list leaves out is not known."""

from enum import StrEnum


class RuleColumn(StrEnum):
    """Each value is the platform's label."""

    ACTIVE = "Active"
    FILTER = "Filter Conditions"
    CONDITION = "Condition"
    ORDER = "Order"
    INSERT = "Insert"
    UPDATE = "Update"
    DELETE = "Delete"
    QUERY = "Query"
    TEMPLATE = "Set field values"
    ABORT = "Abort action"
    SCRIPT = "Script"
    ROLES = "Role conditions"


# Without one of these, it is not known whether a rule runs at all. Roles are not among them: an admin has every role.
GUARD_COLUMNS = frozenset({RuleColumn.ACTIVE, RuleColumn.FILTER, RuleColumn.CONDITION})
