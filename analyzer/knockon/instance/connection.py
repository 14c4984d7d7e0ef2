"""HTTP to one instance: signing in, waiting when told to, and refusing to be sent elsewhere."""

import base64
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx

from knockon.errors import KnockonError
from knockon.instance.credentials import Credentials, is_token

ATTEMPTS = 6
LONGEST_WAIT_SECONDS = 3600
# The instance itself cancels a Table API request after 60 seconds.
TIMEOUT_SECONDS = 120

_BUSY = (
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)

# An instance does not say why it refuses a login. These are the causes that its documentation gives.
_USE_OAUTH = "use OAuth, with KNOCKON_CLIENT_ID and KNOCKON_CLIENT_SECRET"
_BASIC_REFUSED = (
    "Check them, and that the user is active. The password may be right all the same: a new instance restricts Basic "
    "authentication to certain users and roles, and an upgraded one may begin to with a patch. Ask an administrator "
    f"to allow it for this user, or {_USE_OAUTH}."
)
_SECOND_FACTOR_WANTED = (
    f"The password is right, but this user needs a multi-factor code for REST, which knockon cannot give; {_USE_OAUTH}."
)
_CLIENT_GRANT_REFUSED = (
    "Check the client's id and secret. The client credentials grant is also off until an administrator creates the "
    "property glide.oauth.inbound.client.credential.grant_type.enabled with the value true, and fills in OAuth "
    "Application User on the client's record."
)
_PASSWORD_GRANT_REFUSED = (
    "Check the client's id and secret, the user's name and password, and that the client may use the password grant."
)
_OWN_TOKEN_REFUSED = (
    "It gave an OAuth token and then did not take it. Check that the token's user is active (for client credentials, "
    "the client's OAuth Application User), and that the client's auth scope covers the Table API."
)
_GIVEN_TOKEN_REFUSED = "KNOCKON_TOKEN may have expired, or its auth scope may not cover the Table API. Get a new one."


class InstanceError(KnockonError):
    """The instance cannot be used now, so nothing more is asked of it."""


class Connection:
    """The only request that is no GET is the one for an OAuth token."""

    def __init__(self, origin: str, credentials: Credentials, wait: Callable[[float], None] = time.sleep) -> None:
        self._origin = origin
        self._credentials = credentials
        self._wait = wait
        self._token = credentials.token
        # Plain HTTP is allowed on loopback only, and a proxy would carry it further.
        self._client = httpx.Client(
            base_url=origin,
            headers={"Accept": "application/json"},
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,
            trust_env=origin.startswith("https:"),
        )

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, parameters: Mapping[str, str | int]) -> httpx.Response:
        def request() -> httpx.Response:
            return self._client.get(path, params=parameters, headers={"Authorization": self._authorization()})

        response = self._patiently(request)
        if response.status_code == HTTPStatus.UNAUTHORIZED and self._credentials.client_id:
            # A token can expire in the middle of a long pull.
            self._token = ""
            response = self._patiently(request)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            raise InstanceError(f"{self._origin} refused the credentials. {self._why_refused(response)}")
        return response

    def _why_refused(self, response: httpx.Response) -> str:
        if self._credentials.client_id:
            return _OWN_TOKEN_REFUSED
        if self._token:
            return _GIVEN_TOKEN_REFUSED
        return _SECOND_FACTOR_WANTED if "X-MFA_TOKEN" in response.headers else _BASIC_REFUSED

    def _authorization(self) -> str:
        credentials = self._credentials
        if credentials.client_id and not self._token:
            answer = body_of(self._patiently(lambda: self._client.post("/oauth_token.do", data=credentials.grant)))
            if not is_token(answer.get("access_token")):
                advice = _PASSWORD_GRANT_REFUSED if credentials.user else _CLIENT_GRANT_REFUSED
                raise InstanceError(f"{self._origin} gave no OAuth token. {advice}")
            self._token = answer["access_token"]
        if self._token:
            return f"Bearer {self._token}"
        return "Basic " + base64.b64encode(f"{credentials.user}:{credentials.password}".encode()).decode()

    def _patiently(self, request: Callable[[], httpx.Response]) -> httpx.Response:
        for attempt in range(ATTEMPTS):
            pause: float = 2**attempt
            try:
                response = request()
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                raise InstanceError(f"{self._origin} cannot be reached ({error}). Check the address.") from None
            except httpx.RequestError as error:
                trouble = f"kept breaking off ({type(error).__name__})"
            else:
                if response.status_code not in _BUSY:
                    return self._from_the_api(response)
                trouble, pause = f"kept answering {response.status_code}", _retry_after(response) or pause
            if pause > LONGEST_WAIT_SECONDS:
                raise InstanceError(f"{self._origin} asks for a pause of {pause:,.0f} seconds. Try again after that.")
            if attempt < ATTEMPTS - 1:
                self._wait(pause)
        raise InstanceError(f"{self._origin} {trouble}. Try again later.")

    def _from_the_api(self, response: httpx.Response) -> httpx.Response:
        if response.next_request is not None:
            raise InstanceError(
                f"{self._origin} redirects to {response.next_request.url.host}, and credentials never follow a "
                "redirect. Wake the instance if it sleeps, or give its own address and a user who may use REST."
            )
        if response.is_success and response.content.lstrip().startswith(b"<"):
            raise InstanceError(
                f"{self._origin} answered with a web page, not with data. A developer instance does so while it "
                "sleeps: wake it on the developer site, and try again."
            )
        return response


def body_of(response: httpx.Response) -> dict[str, Any]:
    """The JSON object, or an empty one where the answer was cut short or is something else."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _retry_after(response: httpx.Response) -> float:
    text = response.headers.get("Retry-After", "").strip()
    try:
        return (
            float(text)
            if text.isdecimal()
            else max((parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds(), 0)
        )
    except (ValueError, TypeError):
        return 0
