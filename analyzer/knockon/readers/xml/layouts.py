"""A form section, a list or a set of related lists, whose entries are nested in it, as one record."""

from knockon.readers.record import Record
from knockon.readers.xml.document import Document, Element

# Each kind of layout, with the field of an entry that says what it shows.
LAYOUTS = {"sys_ui_section": "element", "sys_ui_list": "element", "sys_ui_related": "related_list"}
# What the fields that hold the entries begin with. Their position follows.
ENTRY = "entry "


def is_layout(element: Element) -> bool:
    return element.tag in LAYOUTS and element.get("table") is not None


def read_layout(document: Document, layout: Element, path: str) -> Record:
    fields = {name: layout.get(name, "") for name in ("table", "view", "caption")}
    parts = (fields["table"], fields["caption"], fields["view"] and f"view {fields['view']}")
    fields["sys_name"] = ", ".join(filter(None, parts))
    own_id = layout.get("section_id") or layout.findtext(f"{layout.tag}/sys_id")
    fields["sys_id"] = own_id or " ".join(layout.get(name, "") for name in ("table", "view", "parent", "relationship"))
    fields["sys_updated_on"] = layout.findtext(f"{layout.tag}/sys_updated_on") or ""
    lines = {}
    for position, entry in enumerate(layout.iterfind(f"*/{LAYOUTS[layout.tag]}")):
        if entry.text:
            fields[f"{ENTRY}{position}"], lines[f"{ENTRY}{position}"] = entry.text, document.line(entry)
    action = layout.get("action", "INSERT_OR_UPDATE").upper()
    return Record(layout.tag, fields, path, document.line(layout), lines, action=action)
