"""Which names say that their value is a secret."""

import re
from collections.abc import Mapping
from functools import lru_cache

from knockon.servicenow.column_types import SECRET_TYPES

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KINDS_OF_KEY = "api|access|secret|private|client|app|auth|token|licen[cs]e|encryption|signing|subscription|shared"
# These match the end of a name whose words are joined by spaces.
_SURE = re.compile(rf"(pass ?(word|wd|phrase|code)|pwd|secret|({_KINDS_OF_KEY}) ?key)$")
_LIKELY = re.compile(r"(token|credentials?|authorization|\b(pass|pw|auth|pin|creds?))$")
# Words that add nothing to what comes before them.
_FILLER = re.compile(r"( (value|val|string|str|text|hash|prod|production|dev|test|uat|qa|old|new))+$")
# A property that ends in one of these is about a secret, and is none.
_ABOUT = re.compile(r"\b(url|uri|endpoint|table|field|name|type|length|enabled?|policy|expiry|timeout|days|minutes)$")
_SETTING = re.compile(r"true|false|yes|no|\d{0,3}", re.IGNORECASE)


def _words(name: str) -> str:
    return _FILLER.sub("", " ".join(_WORD.findall(name)).lower())


@lru_cache(maxsize=4096)
def is_surely_secret(name: str) -> bool:
    """Such as `dbPassword`, `client_secret` or `X-API-Key`."""
    return _SURE.search(_words(name)) is not None


@lru_cache(maxsize=4096)
def may_be_secret(name: str) -> bool:
    """Also such as `token` or `pass`, which have other meanings too."""
    return is_surely_secret(name) or _LIKELY.search(_words(name)) is not None


def holds_secret(name: str, value: str) -> bool:
    """For a field or a variable. Under a name with other meanings, the value must not look like a word or a name."""
    if is_surely_secret(name):
        return True
    if not may_be_secret(name) or len(value) < 8 or any(map(str.isspace, value)):
        return False
    return any(map(str.isdigit, value)) or (len(value) >= 12 and not re.fullmatch(r"[a-z]+([._][a-z]+)+", value))


def is_secret_property(fields: Mapping[str, str]) -> bool:
    """For a row of sys_properties: it has a password type, is private, or is named as a secret and is no switch."""
    if fields.get("type") in SECRET_TYPES or fields.get("is_private", "").strip().lower() in ("true", "1", "yes"):
        return True
    name = fields.get("name", "")
    if _SETTING.fullmatch(fields.get("value", "").strip()) or _ABOUT.search(_words(name)):
        return False
    return _words(name).endswith(" key") or any(map(may_be_secret, (name, *name.split("."))))
