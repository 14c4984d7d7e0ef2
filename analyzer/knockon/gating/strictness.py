"""The settings that judge a change, which cannot be looser than those of its base."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from knockon.checks.catalog import all_checks
from knockon.ir.findings import Severity
from knockon.ir.settings import Settings


def stricter(base: Settings, head: Settings) -> Settings:
    """`[severity]` is left as the change has it: its default differs by finding, so `Review` grades by both."""
    select = (code for code in base.select if code in all_checks() and code not in head.select)
    return replace(
        head,
        exclude=tuple(pattern for pattern in head.exclude if pattern in base.exclude),
        ignore=tuple(code for code in head.ignore if code in base.ignore),
        select=(*head.select, *select),
        fail_on=max(base.fail_on, head.fail_on, key=_rank),
        baseline=base.baseline if _switches_baseline(base, head) else head.baseline,
        # Either value of a switch can hide a finding, and so can taking a declaration away.
        platform=base.platform,
        calls={call: tuple(dict.fromkeys((*writes, *head.calls.get(call, ())))) for call, writes in base.calls.items()},
    )


def edits_not_applied(base: Settings, head: Settings) -> Iterator[str]:
    """What `stricter` leaves out, each as the subject of a sentence."""
    yield from (f'Excluding "{pattern}"' for pattern in head.exclude if pattern not in base.exclude)
    yield from (f"Ignoring {code}" for code in head.ignore if code not in base.ignore)
    yield from (f"No longer selecting {code}" for code in base.select if code not in head.select)
    yield from (f"Dropping the schema {path}" for path in base.schemas if path not in head.schemas)
    if _rank(head.fail_on) < _rank(base.fail_on):
        yield f"Raising fail_on from {base.fail_on} to {head.fail_on}"
    for code, check in all_checks().items():
        before, after = base.severity.get(code), head.severity.get(code)
        if _rank(after or check.severity) > _rank(before or check.severity):
            yield f"Lowering {code} from {before or check.severity} to {after or check.severity}"
    if _switches_baseline(base, head):
        yield f"Using the baseline {head.baseline} in place of {base.baseline}"
    for switch, value in asdict(head.platform).items():
        if value != getattr(base.platform, switch):
            yield f"Setting {switch} to {str(value).lower()}"
    for call in dict.fromkeys([*head.calls, *base.calls]):
        if call not in base.calls:
            yield f"Declaring the call {call}"
        elif call not in head.calls:
            yield f"No longer declaring the call {call}"
        elif not set(base.calls[call]) <= set(head.calls[call]):
            yield f"Declaring that {call} writes less"


def _switches_baseline(base: Settings, head: Settings) -> bool:
    """A first baseline is no switch: its entries are new ones, which pass and are shown."""
    return bool(base.baseline and head.baseline) and base.baseline != head.baseline


def _rank(severity: str) -> int:
    return Severity(severity).rank
