"""The FastAPI application. To add routes, add a module with a `router` to one of the lists."""

from importlib import import_module
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.types import Receive, Scope, Send

from foamwright_service.gateway import metrics, refusals, routes, schemas, urls
from foamwright_service.gateway.guard import Guard
from foamwright_service.gateway.service import Service

_AT_START = ("evaluations", "pictures", "problems", "status")
#: Setting routes up takes time, and a server that only evaluates a design never needs these.
_ON_DEMAND = ("searches", "report_files", "overview", "umbridge", "page")


class _Gateway(FastAPI):
    _is_complete = False

    def include(self, *modules: str) -> None:
        for name in modules:
            self.include_router(import_module(f"{routes.__name__}.{name}").router)

    def openapi(self) -> dict[str, Any]:
        self._complete()
        return super().openapi()

    async def route_on_demand(self, scope: Scope, receive: Receive, send: Send) -> None:
        """For the first request that no route takes."""
        self._complete()
        await self.router(scope, receive, send)

    def _complete(self) -> None:
        if not self._is_complete:
            self.include(*_ON_DEMAND)
            self.router.default = self.router.not_found
            self._is_complete = True


def create_app(service: Service, own_url: str) -> FastAPI:
    """`own_url` is where the gateway listens on loopback."""
    refusal = {"schema": schemas.ProblemDetails.model_json_schema()}
    token = HTTPBearer(scheme_name="token", auto_error=False)  # for /docs; the guard checks it
    app = _Gateway(
        title="Foamwright",
        summary="An OpenFOAM simulation as a black box that any optimiser can call",
        version="1",
        docs_url=None,  # FastAPI's loads its scripts from another site; routes/page.py serves ours
        redoc_url=None,
        responses={
            "default": {"description": "Refused", "content": {refusals.MEDIA_TYPE: refusal}}
        },
        dependencies=[Depends(urls.refuse_repeats), Depends(token)],
    )
    app.state.service = service
    app.state.traffic = metrics.Traffic()
    app.state.own_url = own_url
    app.include(*_AT_START)
    if service.settings.broker:
        app.include("remote_workers")
    app.router.default = app.route_on_demand
    refusals.install(app)
    app.add_middleware(Guard, settings=service.settings)
    app.add_middleware(metrics.Counting, traffic=app.state.traffic)
    app.add_middleware(urls.Slashes)
    return app
