"""The actions on attachments, which are rows of sys_attachment. A file's content is no part of a state."""

from knockon.frontend.automation import javascript as js
from knockon.frontend.automation.flows.found_records import as_found
from knockon.frontend.automation.flows.nodes import Node
from knockon.frontend.automation.flows.pills import Kind, Rows, Scalar, offering
from knockon.frontend.automation.javascript import quote

_ATTACHMENTS = "sys_attachment"


def get_attachments(node: Node) -> None:
    owner, name = node.input("source_record"), node.input("file_name")
    found, count = f"{node.variable}_found", f"{node.variable}_count"

    def find(record: str) -> list[str]:
        *narrowing, run = js.query(record, _ATTACHMENTS, table_sys_id=owner)
        return [*narrowing, *([f'{record}.addQuery("file_name", "CONTAINS", {name});'] if name != '""' else []), run]

    node.emit(*find(found), f"var {count} = {found}.getRowCount();")
    node.outputs = offering(parameter=as_found(node, Rows(_ATTACHMENTS, find)), parameter1=Scalar(count, Kind.NUMBER))


def delete_attachments(node: Node) -> None:
    found = f"{node.variable}_found"
    named = {} if node.step.flag("delete_all_", default=True) else {"file_name": node.input("attachment_file_name")}
    node.emit(*js.query(found, _ATTACHMENTS, table_sys_id=node.input("record"), **named))
    node.emit(f"while ({found}.next()) {found}.deleteRecord();")


def _opened(node: Node, name: str) -> tuple[str, dict[str, str]]:
    """The attachment that an input names, and the fields that tie one to the target record."""
    found = f"{node.variable}_found"
    node.emit(js.open_record(found, _ATTACHMENTS))
    node.fail_if(f'!{found}.get("sys_id", {node.input(name)})')
    return found, {"table_name": quote(node.step.get("table")), "table_sys_id": node.input("target_record")}


def copy_attachment(node: Node) -> None:
    found, owner = _opened(node, "attachment_record")
    kept = {name: f"{found}.getValue({quote(name)})" for name in ("file_name", "content_type", "size_bytes")}
    node.emit(*js.insert(f"{node.variable}_copy", _ATTACHMENTS, **owner, **kept))


def move_attachment(node: Node) -> None:
    found, owner = _opened(node, "source_attachment_record")
    node.emit(*(js.assign(found, name, value) for name, value in owner.items()))
    node.fail_if(f"!{found}.update()")
