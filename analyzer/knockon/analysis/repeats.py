"""A workflow or flow is a rule for each of its waits, and these share code. What lies in that code is told once."""

from collections.abc import Hashable

from knockon.ir.source import RuleRef


class Repeats:
    """Meet the rules in the order of their refs, so that an owner, and with it a fingerprint, is the same each time."""

    def __init__(self) -> None:
        self._owners: dict[tuple[str, Hashable], RuleRef] = {}

    def owner(self, rule: RuleRef, found: Hashable) -> RuleRef:
        """The first rule of this one's process in which the same thing was found."""
        return self._owners.setdefault((rule.process, found), rule)
