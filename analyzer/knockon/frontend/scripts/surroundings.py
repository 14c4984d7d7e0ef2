"""What the code around a slip says about whether it does any harm."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from knockon.readers.syntax_trees import children, part, source_of

# A write or save of a record, an event, an outbound call, or a value that leaves the function.
_HAS_EFFECT = re.compile(
    r"\.(?:insert|update|delete|set|eventQueue|execute|start)\w*\(|\.[\w$]+\s*\+?=(?!=)|\b(?:return|new|answer)\b"
)


def _around(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def is_failure_ignored(node: Node | None) -> bool:
    """Whether it is in a `try` that only gathers values if it can: it has no effect, and its `catch` is empty."""
    for block in _around(node):
        if (attempt := block.parent) and attempt.type == "try_statement" and part(attempt, "body") == block:
            handler = attempt.child_by_field_name("handler")
            return bool(handler and not children(part(handler, "body")) and not _HAS_EFFECT.search(source_of(block)))
    return False


def is_only_counted(node: Node | None) -> bool:
    """Whether it adds to an array of which the script never reads more than the length."""
    around = list(_around(node))
    statement = next((each for each in around if each.type.endswith("_statement")), None)
    if not (pushed := re.match(r"([\w$]+)\.push\(", source_of(statement))):
        return False
    name, root = re.escape(pushed[1]).encode(), around[-1]
    text = root.text or b""
    uses = re.finditer(rb"(?<![\w$])%b(?![\w$]|\.push\(|\.length\b|\s*=\s*\[\s*\])" % name, text)
    words = (root.descendant_for_byte_range(root.start_byte + use.start(), root.start_byte + use.end()) for use in uses)
    # An array that is never read at all is there for other code.
    is_counted = re.search(rb"(?<![\w$.])%b\.length\b" % name, text)
    return bool(is_counted) and not any(word and "identifier" in word.type for word in words)
