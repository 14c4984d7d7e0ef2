"""Which instance to ask, and as whom. Credentials come from the environment and go nowhere but to that instance."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from knockon.errors import InputError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Credentials:
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    client_id: str = field(default="", repr=False)
    client_secret: str = field(default="", repr=False)

    @property
    def grant(self) -> dict[str, str]:
        """The form that asks for an OAuth token."""
        client = {"client_id": self.client_id, "client_secret": self.client_secret}
        if self.user:
            return {"grant_type": "password", **client, "username": self.user, "password": self.password}
        return {"grant_type": "client_credentials", **client}


def credentials_from(environment: Mapping[str, str]) -> Credentials:
    names = ("USER", "PASSWORD", "TOKEN", "CLIENT_ID", "CLIENT_SECRET")
    given = {name: environment.get(f"KNOCKON_{name}", "") for name in names}
    for first, second in (("USER", "PASSWORD"), ("CLIENT_ID", "CLIENT_SECRET")):
        if bool(given[first]) != bool(given[second]):
            raise InputError(f"Only one of KNOCKON_{first} and KNOCKON_{second} is set. Set both, or neither.")
    if not any(given.values()):
        raise InputError(
            "There are no credentials in the environment. Set KNOCKON_USER and KNOCKON_PASSWORD; "
            "or for OAuth, KNOCKON_CLIENT_ID and KNOCKON_CLIENT_SECRET, or KNOCKON_TOKEN."
        )
    given["TOKEN"] = given["TOKEN"].strip()
    if given["TOKEN"] and not is_token(given["TOKEN"]):
        raise InputError("KNOCKON_TOKEN holds characters that no token has. Give the token alone, without 'Bearer'.")
    return Credentials(**{name.lower(): value for name, value in given.items()})


def is_token(text: object) -> bool:
    """Whether it can stand in a header. If not, the HTTP library's complaint would quote it."""
    return isinstance(text, str) and re.fullmatch(r"[!-~]+", text) is not None


def origin_of(instance: str) -> str:
    """The address of an instance given by its name, its host or the URL of any of its pages."""
    text = instance.strip()
    if re.fullmatch(r"[A-Za-z0-9-]+", text) and text not in _LOOPBACK:
        text += ".service-now.com"
    # The text is never repeated in a message, since it may hold a password.
    try:
        url = urlsplit(text if "://" in text else f"https://{text}")
        is_address = bool(url.hostname) and url.port != 0 and re.fullmatch(r"[\w.:\[\]-]+", url.netloc, re.ASCII)
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError(
            "INSTANCE is not an address. Give a name such as dev12345, or a URL with no user or password in it."
        )
    if url.scheme != "https" and not (url.scheme == "http" and url.hostname in _LOOPBACK):
        raise InputError("INSTANCE must begin with https://, so that the credentials are not sent in the clear.")
    return f"{url.scheme}://{url.netloc.lower()}"
