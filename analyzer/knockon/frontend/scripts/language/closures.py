"""Makes a function value from its syntax."""

from tree_sitter import Node

from knockon.frontend.scripts.machine.state import Machine
from knockon.frontend.scripts.machine.values import Closure


def closure(m: Machine, node: Node) -> Closure:
    scope = m.stack.frame.scope
    while scope.parent and not scope.captured:
        scope.captured, scope = True, scope.parent
    made = Closure(node, m.stack.frame.source, m.stack.frame.scope)
    if node.type == "arrow_function":
        made.this = m.stack.frame.this
    return made
