"""Requests that are repeated until the server answers, and its refusals as exceptions.

Every request of the client is safe to repeat: the one that queues work has an idempotency key.
"""

import logging
import os
import random
import ssl
import time
from collections.abc import Callable
from typing import IO, Any
from urllib.parse import quote

import httpx

from foamwright import errors

log = logging.getLogger("foamwright")

_REPLY_S = 120.0
_FIRST_CONTACT_S = 2.0  # A server that has never answered is more likely a mistyped address.
_PASSING = {408, 429, 502, 503, 504}
_REFUSALS = {401: errors.Unauthorised, 403: errors.Unauthorised, 404: errors.NotFound}
_INSTEAD_OF_A_PATH = {
    "problem": (
        "Give a name from `foamwright problems`, not a path. A problem's folder is added with "
        "--problems FOLDER, or foamwright.local(problems=FOLDER)."
    ),
    "evaluation": "Give an id, not a path. `foamwright export` lists the ids.",
    "search": "Give an id, not a path. `foamwright searches` lists the ids.",
    "artefact": "Give a name, such as log or flow.png, not a path. -o says where to save it.",
}


def route(*segments: str) -> str:
    return "/v1/" + "/".join(quote(segment, safe="").replace(".", "%2E") for segment in segments)


def segment(kind: str, name: str) -> str:
    """A name that a user gave. One that is empty or has a slash would reach another route."""
    name = os.fspath(name)
    if name and "/" not in name:
        return name
    error = errors.NotFound(f"There is no {kind} {name!r}. {_INSTEAD_OF_A_PATH[kind]}")
    error.kind = f"unknown_{kind}"
    raise error


def artefact_route(identity: str, name: str) -> str:
    return route(
        "evaluations", segment("evaluation", identity), "artefacts", segment("artefact", name)
    )


class Http:
    """Threads may share it, and a forked or unpickled copy opens connections of its own."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        patience_s: float = 300.0,
        transport: httpx.BaseTransport | None = None,
        check_alive: Callable[[], None] = lambda: None,
    ) -> None:
        self._address = _parsed(url)
        self.url = str(self._address.copy_with(userinfo=b"")).rstrip("/")
        self._token = token
        self._patience_s = patience_s
        self._transport = transport
        self._check_alive = check_alive
        self._has_answered = False
        self._pid = os.getpid()
        self._pool = self._open()

    def __reduce__(self) -> tuple[Any, ...]:
        return Http, (str(self._address), self._token, self._patience_s, self._transport)

    @property
    def token(self) -> str:
        return (self._token or os.environ.get("FOAMWRIGHT_TOKEN", "")).strip()

    def close(self) -> None:
        self._pool.close()

    def json(self, method: str, path: str, **options: Any) -> Any:
        response = self.request(method, path, **options)
        try:
            return response.json()
        except ValueError:
            raise errors.ServerError(f"{self.url} is not a Foamwright server.") from None

    def request(
        self,
        method: str,
        path: str,
        *,
        into: IO[bytes] | None = None,
        patience_s: float | None = None,
        **options: Any,
    ) -> httpx.Response:
        """A successful response. With `into`, its body replaces that file's content."""
        if self._pool.is_closed:
            raise errors.FoamwrightError("The client is closed. Call it inside its `with` block.")
        if self._pid != os.getpid():
            self._pid = os.getpid()
            self._pool = self._open()
            self._check_alive = lambda: None
        if patience_s is None:
            patience_s = self._patience_s
        if not self._has_answered:
            patience_s = min(patience_s, _FIRST_CONTACT_S)
        pause_s = 0.05
        deadline = None
        has_warned = False
        while True:
            failure: errors.FoamwrightError
            try:
                response = self._send(method, path, into, options)
            except httpx.RequestError as error:
                self._check_alive()
                failure = errors.Unreachable(
                    f"No answer from {self.url} ({str(error) or type(error).__name__}). Check the "
                    "address, and that `foamwright serve` runs there."
                )
                failure.__cause__ = error
            else:
                self._has_answered = True
                if response.is_success:
                    return response
                failure = _refusal(response, self.url)
                if response.status_code not in _PASSING:
                    raise failure
            deadline = deadline or time.monotonic() + patience_s
            if time.monotonic() + pause_s > deadline:
                raise failure
            if pause_s > 1 and self._has_answered and not has_warned:
                log.warning("%s Trying again for up to %g s.", failure, patience_s)
                has_warned = True
            # The system's generator, so that a retry leaves the user's seeded one alone.
            time.sleep(pause_s * random.SystemRandom().uniform(0.5, 1))
            pause_s = min(2 * pause_s, 2.0)

    def _send(
        self, method: str, path: str, into: IO[bytes] | None, options: dict[str, Any]
    ) -> httpx.Response:
        with self._pool.stream(method, path, **options) as response:
            if into is not None and response.is_success:
                into.seek(0)
                into.truncate()
                into.writelines(response.iter_bytes())
            else:
                response.read()
        return response

    def _open(self) -> httpx.Client:
        token = self.token
        if not (token.isascii() and token.isprintable()):
            raise errors.Unauthorised("The token holds a character that is not printable ASCII.")
        return httpx.Client(
            base_url=self._address,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(_REPLY_S, connect=10.0),
            limits=httpx.Limits(max_connections=None, keepalive_expiry=4.0),
            transport=self._transport,
            # Loading the certificates takes longer than a stored answer, and plain HTTP needs none.
            verify=httpx.create_ssl_context()
            if self._address.scheme == "https"
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # A site's proxy cannot reach this machine's loopback.
            trust_env=self._address.host not in ("localhost", "127.0.0.1", "::1"),
        )


def _parsed(url: str) -> httpx.URL:
    refusal = errors.RequestError(f"{url!r} is not an address. Give one like http://host:8000.")
    try:
        address = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
    except httpx.InvalidURL:
        raise refusal from None
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise refusal
    return address


def _refusal(response: httpx.Response, url: str) -> errors.FoamwrightError:
    status = response.status_code
    if not response.headers.get("content-type", "").startswith("application/problem+json"):
        moved = f" It points to {response.headers['location']}." if response.next_request else ""
        return errors.ServerError(
            f"{url} answered {status} {response.reason_phrase}, and not as Foamwright does.{moved}"
        )
    body = response.json()
    detail = body.get("detail") or response.reason_phrase
    error: errors.FoamwrightError
    if body.get("index") is not None:
        error = errors.DesignError(detail, body["index"], body.get("variable"))
    elif status >= 500:
        error = errors.ServerError(detail)
    else:
        error = _REFUSALS.get(status, errors.RequestError)(detail)
    error.kind = str(body.get("type", "")).removeprefix("urn:foamwright:")
    return error
