"""The records that a step found. Later steps get those, though a new look-up might find others."""

from collections.abc import Callable

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.nodes import Node
from knockon.frontend.automation.flows.pills import Rows


def as_found(node: Node, rows: Rows, ordering: Callable[[str], list[str]] = lambda record: []) -> Rows:
    """The look-up is run again where no step since can have changed its result. Elsewhere its sys_ids are kept."""
    build, ids = node.place.call.build, f"{node.variable}_ids"
    changes, noting = build.changes + bool(node.step.scripts), f'{ids} = {rows.code} || "none";'

    def among_kept(record: str) -> list[str]:
        return [f'{record}.addQuery("sys_id", "IN", {ids});', *ordering(record)]

    def find_kept(record: str) -> list[str]:
        return [js.open_record(record, rows.table), *among_kept(record), f"{record}.query();"]

    def find(record: str) -> list[str]:
        if build.changes <= changes:
            return rows.find(record)
        if all(line.text != noting for line in node.lines):
            node.emit(noting)
        opening, *narrowing, running = rows.find(record)
        # A saved state may hold a waiting run that kept no list.
        narrowed = [f'if ({ids} == "") {{', *narrowing, "} else {", *among_kept(record), "}"]
        unknown = js.gap("uses looked-up records of which one has since been deleted, or sorts differently")
        check = f'if ({ids} != "" && {ids} != ({Rows(rows.table, find_kept).code} || "none")) {unknown};'
        return [check, opening, *(narrowed if build.has_waited else among_kept(record)), running]

    return Rows(rows.table, find)
