"""What the export calls the records that its rules can name by sys_id."""

from collections.abc import Iterable

from knockon.readers.record import NAME_OF, Record

_SHOWN = ".display_value"


def record_names(records: Iterable[Record]) -> dict[str, str]:
    """A record's own name, or else what came with a reference to it."""
    own: dict[str, str] = {}
    referred: dict[str, str] = {}
    for record in records:
        if name := record.get("name") or record.get("number") or record.get("u_name"):
            own[record.sys_id] = name
        for hint, shown in record.hints.items():
            if shown and hint.endswith(_SHOWN):
                referred[record.get(hint.removesuffix(_SHOWN))] = shown
            elif hint.startswith(NAME_OF):
                referred[hint.removeprefix(NAME_OF)] = shown
    return referred | own
