"""Where the XML that the SDK builds differs from what an instance holds once it is installed."""

from collections.abc import Mapping

_LEAVE_ALONE = "leave alone"


def changes_on_install(table: str, fields: Mapping[str, str]) -> dict[str, str]:
    if table == "sys_hub_flow" and fields.get("generation_source") == "fluent" and "sys_updated_on" not in fields:
        # No instance has seen this flow. The SDK builds a draft, and activates it as it installs it.
        return {"active": "true"}
    if table == "sys_data_policy_rule":
        # It writes the label of this choice, and not its value.
        return {name: "ignore" for name in ("mandatory", "disabled") if fields.get(name) == _LEAVE_ALONE}
    return {}
