"""Legacy workflows as graphs of activities, read from their records."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from knockon.frontend.automation.index import RecordIndex, by_order, label_of, name_of
from knockon.ir.source import Script, Span
from knockon.readers.record import Record

# The sys_ids of activity definitions and of their variables are the same on every instance.
_KINDS = {
    "c7a5e32c0a0a0b3a002377c24ed8ea76": "Begin",
    "c7a66f7d0a0a0b3a004544a6d2f14076": "End",
    "a246173ac0a8016400a47421cd41e42c": "Branch",
    "7c9a2ba9c0a801650021ada408de0ebd": "Join",
    "98f621ca0a0a0b5900f7c291f5e45a0e": "If",
    "f84eda480a0a3c1800a6fa8c7badf346": "Switch",
    "db8c65aec0a8016501d00259bc7203a4": "Run Script",
    "1ca8d7cf0a0a0b265e9a000c2c08248c": "Set Values",
    "9f680b92c0a801640026553f665b429f": "Create Event",
    "9f4d1be5c0a8016400043d34ce066316": "Create Task",
    "38891b6f0a0a0b1e00efdfdd77602027": "Catalog Task",
    "35433da80a0a029a0028c639a1e51eb4": "Approval - User",
    "354e911f0a0a029a00e6a0e6ad74206f": "Approval - Group",
    "50a78fa50a6a803f66d064255f7201a5": "Approval Action",
    "d93a02ae0a0a0aa30077abad3fdac035": "Wait for condition",
    "88fbebdcac146426045370ed7901e2e2": "Wait for WF Event",
    "3961a1da0a0a0b5c00ecd84822f70d85": "Timer",
    "8e291a23ac1464262f4366bb3182d840": "SLA Percentage Timer",
    "396807940a0a0b5c00afd9f67d9fd7a2": "Log Message",
    "0a6c97790a0a0b2756919eb960284334": "Notification",
    "f1afb4010a0a0b2c00d8f55e2372c728": "Workflow",
}
_SETTINGS = {
    "1cb38c8f0a0a0b266fb48e08de35f507": "values",
    "c35ddef20a0a0ba96248a7090eccd518": "script",
    "493cba6a0a6a803f07df24b118473551": "condition",
    "493d2c1d0a6a803f3217a75738ea3289": "advanced",
    "c35e50810a0a0ba96248a709b450fc32": "script",
    "c35dc4cd0a0a0ba96248a70990c1ac54": "condition",
    "c35debce0a0a0ba96248a709440cf31a": "script",
    "50ab35f70a6a803f76d36e1ebaf3639e": "action",
    "c35dcc7a0a0a0ba96248a70926fa68b5": "event",
    "c35dd0310a0a0ba96248a70936d276b3": "parameter 1",
    "c35dd3ef0a0a0ba96248a70947e35325": "parameter 2",
    "c35db2180a0a0ba96248a709d1b6df20": "subject",
    "f25501290a0a0b2c005133d3fe2841b3": "subflow",
    "f85385830a0a3c18008599b17b971cbd": "type",
    "f8575c7d0a0a3c1800b8f4d25403c852": "field",
    "c35db95c0a0a0ba96248a709389c5a86": "allowed iterations",
    "acb99baa0a0a0ba300d0938182192ad4": "variables on task form",
    "e846198f0a0004f91fba434a514ba8b8": "approval column",
    "e863e3b80a0004f911d67787e77e0f16": "approval journal column",
    # Create Task
    "c35ddb660a0a0ba96248a7095d22925c": "task type",
    "c35dfee20a0a0ba96248a709f3a40869": "task values from",
    "c35e49040a0a0ba96248a709c2b3780b": "priority",
    "c35e10720a0a0ba96248a709d48d0894": "short description",
    "c35e176c0a0a0ba96248a7090e235011": "instructions",
    "c35e07ae0a0a0ba96248a7097c81317c": "fulfillment group",
    "c35e0c980a0a0ba96248a70916cbc62e": "assigned to",
    "c35dd7a80a0a0ba96248a709f45ae01b": "set values",
    "c35e5fc70a0a0ba96248a7091af61d11": "wait for completion",
    "989c45c8c0a8006676efffafaa6d7442": "advanced",
    "989cdb20c0a800661789b3de0f40214a": "advanced script",
    # Catalog Task
    "d7eb710cc0a80165001dace00d26aee0": "task type",
    "d7ee92ddc0a8016500b307a89bbf3db1": "task values from",
    "d7ec9d5cc0a8016500a4ed439b25f438": "priority",
    "d7f61655c0a8016500793dd16da8beff": "short description",
    "d7f6e527c0a801650053e44a74e34315": "instructions",
    "d7f2bd33c0a801650021da8ff242a081": "fulfillment group",
    "d7f3c998c0a8016500d0204c0005453b": "assigned to",
    "c360b4100a0a0ba97c533f1148325820": "set values",
    "c360af110a0a0ba97c533f11e09f464f": "wait for completion",
    "98b91165c0a800665c43a410b6f29fe5": "advanced",
    "98b96f90c0a800666b58ec516f330397": "advanced script",
    # Approval - User
    "c35e4cc40a0a0ba96248a7098ec9cb06": "users",
    "02c618170a0a0b26436f5c2c9f7a3901": "groups",
    "4485eef70a6a803f6bc4bafa9e999640": "condition",
    "c35e5bdd0a0a0ba96248a709f495c9ae": "wait for",
    "502163410a6a803f0356332b24dc7945": "when anyone rejects",
    "02ca01820a0a0b261cf923fb95f5e1d0": "advanced",
    "c35e582f0a0a0ba96248a70985207e63": "additional approvers script",
    "02c86d780a0a0b261e6a356bc893d348": "approval script",
    # Approval - Group
    "c35dc8950a0a0ba96248a70936f964a8": "groups",
    "1bd4c8c00a0a0b26635e191420fd194c": "condition",
    "0698d53c0a0a0b2627f7cf654de211b6": "wait for",
    "4fc0fabe0a6a803f7f0af58179445dbb": "when anyone rejects",
    "069bd78c0a0a0b267fa35f3d77e02a10": "advanced",
    "069c53740a0a0b260e35ee0ead2dbbcc": "additional approvers script",
    "069e81530a0a0b264289c1e23fe52558": "approval script",
}
# The settings from which a task's or an approval's due date is worked out.
_DUE_DATE_VARIABLES = (
    "8ec7a5dbc0a80066187fa7acf3778705 8eca692cc0a80066783fefee57143a1a 8eda2a35c0a800660f7aef7be752bf0b "
    "8f630a2cc0a80066385b16d90585802d 8f6814cfc0a8006605477949c2fa6e6e 8f79bbdbc0a80066479b2d5ea4863c24 "
    "8f63ae0fc0a80066697c832ba44df4e1 8f68b111c0a800662a07dc10fa198c4f c360b80b0a0a0ba97c533f11a0c9814c "
    "8f5ec60dc0a800667063095e6702d1ee 8f6d4120c0a8006655edc4495deb43ab a7754e91c0a800664938d0ef6d2664d7 "
    "a76c6257c0a8006645cff43883470e64 a782cde9c0a8006608f39abdd85c8395 a769a182c0a8006629db7fa3fc2a863d "
    "a8abc43ac0a800664b9b89a9f3f2c7a1 a8a7bc7dc0a800666777a9bd9b84fef8 a8a16056c0a800660449c1bbc94d797f"
)
_DUE_DATE_LABELS = re.compile(r"due date|duration|relative duration|schedule|time ?zone")


def _is_about_due_date(setting: str) -> bool:
    return setting in _DUE_DATE_VARIABLES.split() or _DUE_DATE_LABELS.match(setting) is not None


@dataclass(frozen=True, slots=True)
class Exit:
    condition: str
    # Taken only when no other exit is.
    is_else: bool
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Activity:
    record: Record
    kind: str
    # By name. A setting whose variable is unknown goes by its label, or failing that by the variable's sys_id.
    settings: Mapping[str, Record]
    exits: tuple[Exit, ...]

    @property
    def name(self) -> str:
        return name_of(self.record)

    def span(self, detail: str = "") -> Span:
        title = self.name if self.name == self.kind else f'{self.kind} "{self.name}"'
        detail = " ".join(detail.removesuffix("^EQ").split())
        return Span(self.record.path, self.record.line, f"{title}: {detail}" if detail else title)

    def text(self, name: str) -> str:
        return self.settings[name].get("value").strip() if name in self.settings else ""

    @property
    def deciding_settings(self) -> dict[str, str]:
        """All but those of a due date, with an underscore for each space in a name."""
        names = (name for name in self.settings if not _is_about_due_date(name))
        return {name.replace(" ", "_"): self.text(name) for name in names}

    @property
    def scheduled_fields(self) -> tuple[str, ...]:
        """What its schedule fills on a task or an approval."""
        has_schedule = any(self.text(name) for name in self.settings if _is_about_due_date(name))
        return ("expected_start", "due_date") if has_schedule else ()

    def flag(self, name: str, default: bool) -> bool:
        return self.settings[name].flag("value", default) if name in self.settings else default

    def script(self, name: str) -> Script | None:
        return self.settings[name].script("value") if name in self.settings else None


@dataclass(frozen=True, slots=True)
class Workflow:
    # Of the workflow, not of its version, so that it outlives publishing.
    sys_id: str
    version: Record
    activities: Mapping[str, Activity]

    @property
    def is_active(self) -> bool:
        return self.version.flag("active", True) and self.version.flag("published", True)

    @property
    def start(self) -> str:
        if self.version.get("start") in self.activities:
            return self.version.get("start")
        return next((sys_id for sys_id, activity in self.activities.items() if activity.kind == "Begin"), "")


def read_workflows(index: RecordIndex) -> dict[str, Workflow]:
    """The newest published version of each workflow, or its newest draft."""
    versions = sorted(
        index.all("wf_workflow_version"),
        key=lambda version: (version.flag("published", True), version.get("sys_updated_on")),
    )
    newest = {version.get("workflow") or version.sys_id: version for version in versions}
    return {
        sys_id: Workflow(sys_id, version, _activities(index, version)) for sys_id, version in sorted(newest.items())
    }


def _activities(index: RecordIndex, version: Record) -> dict[str, Activity]:
    return {
        record.sys_id: Activity(
            record,
            _KINDS.get(record.get("activity_definition")) or label_of(record, "activity_definition") or "activity",
            {_setting_name(each): each for each in index.where("sys_variable_value", "document_key", record.sys_id)},
            tuple(_exit(index, each) for each in by_order(index.where("wf_condition", "activity", record.sys_id))),
        )
        for record in index.where("wf_activity", "workflow_version", version.sys_id)
    }


def _setting_name(setting: Record) -> str:
    return _SETTINGS.get(setting.get("variable")) or label_of(setting, "variable").lower() or setting.get("variable")


def _exit(index: RecordIndex, condition: Record) -> Exit:
    targets = sorted({each.get("to") for each in index.where("wf_transition", "condition", condition.sys_id)})
    return Exit(condition.get("condition").strip() or "true", condition.flag("else_flag"), tuple(targets))
