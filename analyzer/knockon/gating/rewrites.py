"""Which rules run other code in the two versions. Comments and layout do not count."""

from collections.abc import Iterator

from knockon.frontend.scripts.syntax import Source
from knockon.ir.program import Program
from knockon.ir.rules import Rule
from knockon.ir.source import Script


def rewritten_rules(base: Program, head: Program, changed: frozenset[str]) -> frozenset[str]:
    """The sys_ids of those changed rules that both versions have, with other scripts or includes."""

    def is_rewritten(key: str) -> bool:
        old, new = (_sources(program, program.by_id[key]) for program in (base, head))
        return len(old) != len(new) or not all(map(_is_same_code, old, new))

    return frozenset(key for key in changed if key in base.by_id and key in head.by_id and is_rewritten(key))


def _sources(program: Program, rule: Rule) -> list[str]:
    includes = sorted((each.sys_id, each.script.text) for each in program.includes if each.sys_id in rule.code.includes)
    own = [script.text if script else "" for script in (rule.condition, rule.script)]
    return own + [text for _, text in includes]


def _is_same_code(old: str, new: str) -> bool:
    return old == new or list(_outline(old)) == list(_outline(new))


def _outline(text: str) -> Iterator[tuple[str, bytes | None]]:
    """Each node's type, and the text of each token. Tokens alone would miss a line break that ends a statement."""
    pending = [Source(Script(text), "").root]
    while pending:
        node = pending.pop()
        if node.type != "comment":
            yield node.type, None if node.child_count else node.text
            pending += node.children
