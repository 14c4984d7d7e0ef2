"""Which system properties to write: only those that the pulled scripts or the stock rules read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from knockon.ir.outcomes import UNKNOWN
from knockon.readers.record import Record
from knockon.servicenow.dates import conventions
from knockon.servicenow.field_values import LOCALE_PROPERTY
from knockon.servicenow.queries import NO_ROWS_PROPERTY, RETEST_PROPERTY
from knockon.servicenow.stock.pack import stock_rules

PROPERTIES = "sys_properties"

_QUOTED_NAME = re.compile(r"""['"`]([\w.-]+)(?=\\?['"`]|\$\{)|\}([\w.-]+)`""")
_NAME_IS_COMPUTED = re.compile(r"""\b(?:gs\.getProperty|GlideProperties\.get\w*)\(\s*+(?!(['"])[^'"]*\1\s*[,)])""")


def without_unread_properties(records: Sequence[Record]) -> Iterator[Record]:
    """Where a script computes a name, any property may be read. The others then stay, but with their values unknown."""
    texts = [text for record in records if record.table != PROPERTIES for text in record.fields.values()]
    texts += (rule.script for rule in stock_rules())
    quoted = {whole or ending for text in texts for whole, ending in _QUOTED_NAME.findall(text)}
    quoted |= {NO_ROWS_PROPERTY, RETEST_PROPERTY, LOCALE_PROPERTY, *conventions.PROPERTIES}
    is_open = any(map(_NAME_IS_COMPUTED.search, texts))
    for record in records:
        if record.table != PROPERTIES or not quoted.isdisjoint(_spellings(record.get("name"), is_open)):
            yield record
        elif is_open:
            yield withheld(record)


def withheld(record: Record) -> Record:
    """The property is set, but a script that reads it gets an unknown."""
    return replace(record, fields={**record.fields, "value": UNKNOWN})


def _spellings(name: str, may_be_joined: bool) -> list[str]:
    """An application may leave out its scope, or put it in front of a quoted ending."""
    _, dot, ending = name.partition(".")
    return [name, *([ending] if name.startswith(("x_", "sn_")) else []), *([dot + ending] if may_be_joined else [])]
