"""Where the XML that the SDK builds differs from what an instance holds once it is installed."""

from collections.abc import Mapping

_LEAVE_ALONE = "leave alone"
_ATTRIBUTES = {
    "239bdf0c47d23110ba46ff58936d4330": "user_is_authenticated",
    "8637f144b732111074f706dd1e11a981": "has_admin_role",
}


def changes_on_install(table: str, fields: Mapping[str, str]) -> dict[str, str]:
    # No instance has seen such a record.
    is_new = "sys_updated_on" not in fields
    if table == "sys_hub_flow" and fields.get("generation_source") == "fluent" and is_new:
        # The SDK builds a draft, and activates it as it installs it.
        return {"active": "true"}
    if table == "sys_data_policy_rule":
        # It writes the label of this choice, and not its value.
        return {name: "ignore" for name in ("mandatory", "disabled") if fields.get(name) == _LEAVE_ALONE}
    if table == "sys_security_acl" and is_new and fields.get("security_attribute") in _ATTRIBUTES:
        # An instance would give its name beside it.
        return {"security_attribute": _ATTRIBUTES[fields["security_attribute"]]}
    return {}
