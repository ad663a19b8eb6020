"""The FastAPI application. To add routes, add a module with a `router` to `_ROUTES`."""

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from foamwright_service.gateway import metrics, refusals, schemas, urls
from foamwright_service.gateway.guard import Guard
from foamwright_service.gateway.routes import (
    evaluations,
    overview,
    page,
    pictures,
    problems,
    report_files,
    searches,
    status,
    umbridge,
)
from foamwright_service.gateway.service import Service

_ROUTES = (
    evaluations,
    searches,
    report_files,
    pictures,
    problems,
    status,
    overview,
    umbridge,
    page,
)


def create_app(service: Service, own_url: str) -> FastAPI:
    """`own_url` is where the gateway listens on loopback."""
    refusal = {"schema": schemas.ProblemDetails.model_json_schema()}
    token = HTTPBearer(scheme_name="token", auto_error=False)  # for /docs; the guard checks it
    app = FastAPI(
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
    for module in _ROUTES:
        app.include_router(module.router)
    if service.settings.broker:
        from foamwright_service.gateway.routes import remote_workers

        app.include_router(remote_workers.router)
    refusals.install(app)
    app.add_middleware(Guard, settings=service.settings)
    app.add_middleware(metrics.Counting, traffic=app.state.traffic)
    app.add_middleware(urls.Slashes)
    return app
