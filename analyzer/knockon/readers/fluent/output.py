"""Collects the records that one Fluent file declares, and what in it could not be worked out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from knockon.errors import InputError
from knockon.ir.source import Gap, GapKind, Span
from knockon.readers.fluent.bundling import bundle
from knockon.readers.fluent.evaluation import UNKNOWN_MEMBERS, Closure
from knockon.readers.fluent.modules import Sources
from knockon.readers.fluent.values import Declared, Symbol, Text, Unknown, Value, placed, text_of
from knockon.readers.record import Record
from knockon.servicenow.values import is_sys_id, sys_id_from

# For each script field: what the SDK passes to a module function, and the variable that takes its result.
_SCRIPT_FIELDS = {
    ("sys_script", "script"): ("current, previous", ""),
    ("sys_script_include", "script"): ("", ""),
    ("sysevent_script_action", "script"): ("current, event", ""),
    ("sys_security_acl", "script"): ("current", "answer"),
    ("sys_ui_action", "script"): ("current, action", ""),
    ("sys_script_fix", "script"): ("", ""),
    ("sysauto_script", "script"): ("", ""),
    ("sysauto_script", "condition"): ("", "answer"),
    ("sys_transform_map", "script"): ("source, target, map, log, isUpdate", ""),
    ("sys_transform_script", "script"): ("source, map, log, target", ""),
    ("sys_transform_entry", "source_script"): ("source", "answer"),
    ("sysevent_in_email_action", "script"): ("current, event, email, logger, classifier", ""),
    ("sys_ws_operation", "operation_script"): ("request, response", ""),
    **{
        ("sc_cat_item_producer", name): ("current, producer", "")
        for name in ("script", "post_insert_script", "save_script")
    },
    ("sys_dictionary", "calculation"): ("current", ""),
}
_CONDITION_FIELDS = {"sys_script": "condition", "sysevent_script_action": "condition_script"}
# Without these, nothing can be said of when a rule runs.
_TRIGGER_FIELDS = ("collection", "when", "event_name")
_WORDING_FIELDS = ("description", "message", "label", "hint", "subject", "message_html", "choices", "roles")
_CONFIGURATION_TABLES = (
    *("sys_script", "sysevent_script", "sysevent_email_action", "sys_dictionary", "sys_choice", "sys_properties"),
    *("sys_data_policy", "sysrule", "contract_sla", "sys_security_acl", "sys_hub_", "wf_", "dl_"),
    *("sys_ui_action", "sysauto_script", "sys_transform_", "sysevent_in_", "sys_ws_operation", "sc_cat_item_producer"),
)


@dataclass
class Output:
    sources: Sources
    scope: str
    # The sys_id of each `Now.ID` key.
    keys: Mapping[str, str]
    records: list[Record] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # The kind of each declaration that gives no record.
    unread: list[str] = field(default_factory=list)

    def sys_id(self, identity: Value, *fallback: str) -> str:
        """The sys_id that a `$id` means. Before the first build it has none, and gets one that stays the same."""
        key = identity.path[-1] if isinstance(identity, Symbol) and identity.path else text_of(identity)
        if key and (key in self.keys or is_sys_id(key)):
            return self.keys.get(key, key)
        return sys_id_from(repr((self.scope, key or fallback)))

    def gap(self, reason: str, span: Span) -> None:
        self.gaps.append(Gap(GapKind.UNSUPPORTED, reason, span))

    def add(self, table: str, sys_id: str, values: Mapping[str, Value | str], span: Span, **hints: str) -> Declared:
        """Adds a record. Each keyword gives the name of the row that the field of that name points at."""
        texts = {name: self._text(table, name, value, span) for name, value in values.items()}
        known = {name: text for name, text in texts.items() if isinstance(text, Text)}
        name = known["name"].text if "name" in known else ""
        for key, text in texts.items():
            if isinstance(text, Unknown) and key not in _WORDING_FIELDS and table.startswith(_CONFIGURATION_TABLES):
                self._admit(table, name, key, text, known)
        fields = {"sys_scope": self.scope} if table.startswith(("sys", "contract_sla", "sc_cat_item_producer")) else {}
        fields |= {key: text.text for key, text in known.items()} | {"sys_id": sys_id}
        record = Record(
            table,
            fields,
            span.path,
            span.line,
            lines={key: text.origins[0].line for key, text in known.items() if text.origins[0].path == span.path},
            hints={f"{key}.name": target for key, target in hints.items()},
            origins={key: text.origins for key, text in known.items() if _is_elsewhere(text, span)},
        )
        self.records.append(record)
        return Declared(sys_id, name)

    def _text(self, table: str, name: str, value: Value | str, span: Span) -> Text | Unknown:
        if isinstance(value, Text | Unknown):
            return value
        if isinstance(value, Closure) and (table, name) in _SCRIPT_FIELDS:
            arguments, result = _SCRIPT_FIELDS[table, name]
            try:
                return bundle(value, arguments, self.sources, result)
            except InputError as error:
                return Unknown(str(error), span)
        if isinstance(value, Declared) and ((table, name) in _SCRIPT_FIELDS or name == _CONDITION_FIELDS.get(table)):
            return Unknown("it is a declaration, not code", span)
        text = value if isinstance(value, str) else text_of(value)
        return Unknown("it is not text", span) if text is None else placed(text, span)

    def _admit(self, table: str, name: str, key: str, unknown: Unknown, known: dict[str, Text]) -> None:
        """Makes an unread field a gap: in the rule's own code where it has some, so that it shows when it runs."""
        what = "some settings" if key == UNKNOWN_MEMBERS else f"the {key}"
        carrier = key if (table, key) in _SCRIPT_FIELDS else _CONDITION_FIELDS.get(table)
        if carrier and key not in (*_TRIGGER_FIELDS, UNKNOWN_MEMBERS) and table != "sys_script_include":
            reason = f"{what} could not be read: {unknown.reason}"
            known[carrier] = placed(f"__knockon.gap({json.dumps(reason)})", unknown.span)
        else:
            self.gap(f"{what} of {name or 'a record'} ({table}) could not be read: {unknown.reason}", unknown.span)


def _is_elsewhere(text: Text, span: Span) -> bool:
    """Whether its lines are anywhere but one below another in the declaring file."""
    first = text.origins[0].line
    return any((origin.path, origin.line) != (span.path, first + row) for row, origin in enumerate(text.origins))
