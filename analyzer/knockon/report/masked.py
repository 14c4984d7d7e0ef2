"""A finished report with its secrets hidden, and still sound in its format."""

import json
import re

from knockon.runtime.masking import Mask

# Users' text is escaped, so these can only be the page's own. Its policy holds the digests of the code and the style.
_NOT_MARKUP = re.compile(r"(<(script|style)\b[^>]*>)(.*?)(</\2>)", re.DOTALL)


def masked(content: str, form: str, mask: Mask) -> str:
    mask = mask.within(content)
    if not mask.secrets:
        return content
    if form in ("json", "sarif"):
        document = json.loads(content)
        return content if (hidden := mask.document(document)) == document else json.dumps(hidden, indent=2)
    return _page(content, mask) if form == "html" else mask.text(content)


def _page(content: str, mask: Mask) -> str:
    parts, end = [], 0
    for element in _NOT_MARKUP.finditer(content):
        opening, _, body, closing = element.groups()
        if "application/json" in opening:
            body = json.dumps(mask.document(json.loads(body)), separators=(",", ":")).replace("<", "\\u003c")
        parts += [mask.text(content[end : element.start()]), opening, body, closing]
        end = element.end()
    return "".join([*parts, mask.text(content[end:])])
