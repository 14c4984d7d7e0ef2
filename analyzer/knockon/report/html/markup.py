"""Builds elements. Every text goes in as a text node."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from lxml import etree

from knockon.report.terminal import printable

Element: TypeAlias = etree._Element
Content: TypeAlias = "Element | str | Iterable[Content] | None"


def tag(name: str, *content: Content, **attributes: str) -> Element:
    """`name` may end in `.class`."""
    tag, *classes = name.split(".")
    element = etree.Element(tag, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), printable(value))
    last = None
    for item in _flattened(content):
        if not isinstance(item, str):
            element.append(last := item)
        elif last is None:
            element.text = (element.text or "") + printable(item)
        else:
            last.tail = (last.tail or "") + printable(item)
    return element


def _flattened(content: Iterable[Content]) -> Iterator[Element | str]:
    for item in content:
        if isinstance(item, str | etree._Element):
            yield item
        elif item is not None:
            yield from _flattened(item)


def anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def section(title: str, items: Sequence[Element], opening: Content = None) -> Element | None:
    return tag("section", tag("h2", title), opening, items, id=anchor(title)) if items else None


def bullets(sentences: Sequence[str], most: int = 10) -> list[Element]:
    """Those past the first `most` start folded."""
    if not sentences:
        return []
    items = [tag("li", each) for each in sentences]
    rest = [tag("details.rest", tag("summary", f"{len(items) - most:,} more"), tag("ul.bullets", items[most:]))]
    return [tag("ul.bullets", items[:most]), *(rest if items[most:] else ())]


def folded(title: str, items: Sequence[Element]) -> Element | None:
    return tag("details.list", tag("summary", f"{title} ({len(items):,})"), tag("ul", items)) if items else None


def facts(entries: dict[str, Sequence[Content]]) -> Element:
    return tag("dl", ((tag("dt", name), tag("dd", content)) for name, content in entries.items() if content))
