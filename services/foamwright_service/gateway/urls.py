"""Forgives stray slashes in a URL, and refuses a parameter that is given twice."""

import re

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from foamwright_service.gateway.refusals import Refusal

# Not the page, whose links are relative to its address. UM-Bridge's routes open with a capital.
_API = re.compile(r"/+(v1|umbridge|healthz|metrics|[A-Z][A-Za-z]+)(/|$)")


class Slashes:
    """Middleware. It must come before the guard, which has to see the path that is routed.

    A redirect would not do: curl prints nothing for one, and behind TLS it would lead to http://.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _API.match(scope["path"]):
            route, batches, key = scope["path"].partition("/v1/batches/")  # a key may hold slashes
            path = re.sub("/+", "/", route + batches)
            scope = {**scope, "path": path + key if batches else path.rstrip("/")}
        await self._app(scope, receive, send)


async def refuse_repeats(request: Request) -> None:
    """Otherwise `state=queued&state=running` would quietly list only what is running."""
    seen = set()
    for name, _ in request.query_params.multi_items():
        if name in seen and name != "id":
            detail = f"{name[:80]} is given more than once. Only id may be repeated."
            raise Refusal(422, "invalid_request", detail, field=name[:80])
        seen.add(name)
