"""A rule sets a system property or flushes every cache.

Why it matters: unless the property is marked Ignore cache, each node of the instance empties its caches and is slow
while it fills them again.

Example:

    rule "Remember the last order": after insert on u_order
        script: gs.setProperty('shop.last_order', current.getValue('u_ref'));

Fix: Keep values that change in a table of their own.
"""

from collections.abc import Iterator

from knockon.analysis.code.survey import Survey
from knockon.checks.check import Check, Hit
from knockon.ir.findings import Severity
from knockon.ir.rules import RuleKind

_FLUSHING = ("gs.setProperty", "gs.cacheFlush", "GlideProperties.set", "GlideCacheManager.flushAll")


def inspect(survey: Survey) -> Iterator[Hit]:
    for call in survey.calls:
        # Given a name, gs.cacheFlush() empties that cache alone.
        if call.name in _FLUSHING and not (call.name == "gs.cacheFlush" and call.arguments):
            yield Hit(call.span, f"{call.name}() can flush the caches of the whole instance.", subject=call.name)


CHECK = Check("cache-flush", Severity.NOTE, __doc__, inspect, spares=(RuleKind.FIX_SCRIPT,))
