"""Who may ask: Host, Origin and tokens. Every path needs a token unless it is named here."""

import base64
import hmac
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.settings import Settings, is_loopback

_PUBLIC = re.compile(r"/|/healthz|/docs|/openapi\.json|/favicon\.ico|/static/.*")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._allowed = {_name(host) for host in settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        settings = self._settings
        host = headers.get("host", "")
        origin = headers.get("origin")
        remedy = "If that name is yours, add it to FOAMWRIGHT_ALLOWED_HOSTS."
        # A web site can point a name of its own at loopback, but that does not get it the token.
        any_name = settings.token and not self._allowed
        if not (any_name or is_loopback(_name(host)) or _name(host) in self._allowed):
            return Refusal(403, "forbidden_host", f"This server is not {host!r}. {remedy}")
        site = origin.partition("://")[2] if origin else host
        if site.lower() != host.lower() and _name(site) not in self._allowed:
            return Refusal(403, "forbidden_origin", f"Pages of {origin!r} may not call. {remedy}")
        if _PUBLIC.fullmatch(scope["path"]):
            return None
        token = settings.token
        variable = "FOAMWRIGHT_TOKEN"
        if scope["path"].startswith("/worker/"):
            token = settings.worker_token
            variable = "FOAMWRIGHT_WORKER_TOKEN"
        sent = _token(headers.get("authorization", ""))
        if token and not hmac.compare_digest(sent, token.encode()):
            detail = f"The token is {'wrong' if sent else 'missing'}. Send the server's {variable}"
            return Refusal(401, "unauthorised", f"{detail} as Authorization: Bearer TOKEN.")
        return None


def _name(host: str) -> str:
    return re.sub(r":\d*$", "", host.lower()).strip("[]")


def _token(authorization: str) -> bytes:
    """UM-Bridge clients cannot set a header, but can put a password in the URL."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip().encode() if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""
