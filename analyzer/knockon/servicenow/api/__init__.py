"""The script API as one table, with an entry for each call. A call or an argument that no entry covers is a gap.

A call is named by its class and method, without `global.` or `sn_ws.`: `RESTMessageV2.execute`.
"""

from knockon.servicenow.api.entries import Basis, Effect, Entry
from knockon.servicenow.api.system import INSTANCE_PROPERTIES, NOBODY
from knockon.servicenow.api.table import (
    ENTRIES,
    LOG_CALLS,
    MOVING_METHODS,
    READING_METHODS,
    RECORD_METHODS,
    SAVING_METHODS,
    TABLE,
    TRANSPARENT_SCOPES,
    entry_for,
    evaluates,
    is_class_or_scope_name,
    is_global,
    is_platform,
    is_read_only,
    is_scope_name,
    resting_on,
)

__all__ = [
    "ENTRIES",
    "INSTANCE_PROPERTIES",
    "LOG_CALLS",
    "MOVING_METHODS",
    "NOBODY",
    "READING_METHODS",
    "RECORD_METHODS",
    "SAVING_METHODS",
    "TABLE",
    "TRANSPARENT_SCOPES",
    "Basis",
    "Effect",
    "Entry",
    "entry_for",
    "evaluates",
    "is_class_or_scope_name",
    "is_global",
    "is_platform",
    "is_read_only",
    "is_scope_name",
    "resting_on",
]
