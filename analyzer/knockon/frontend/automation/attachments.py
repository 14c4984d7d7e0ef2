"""Workflows and flows that have no trigger of their own, and that an SLA or a catalog item starts."""

from collections.abc import Iterator

from knockon.frontend.automation.index import RecordIndex

# The table whose insert starts the run, its reference to the owner, the owner's table, and the owner's fields.
_OWNERS = (
    ("task_sla", "sla", "contract_sla", ("workflow", "flow")),
    ("sc_req_item", "cat_item", "sc_cat_item", ("workflow", "flow_designer_flow")),
)


def attached_start(index: RecordIndex, sys_id: str, table: str) -> str:
    """The filter under which an insert into this table starts the workflow or flow. Empty if none does."""
    return "^NQ".join(_filters(index, sys_id, table))


def _filters(index: RecordIndex, sys_id: str, table: str) -> Iterator[str]:
    for started_on, reference, owner, fields in _OWNERS:
        owners = [record.sys_id for name in fields for record in index.where(owner, name, sys_id)]
        if started_on == table and owners:
            yield f"{reference}IN{','.join(owners)}"
