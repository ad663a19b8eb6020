"""Health, workers and metrics."""

import asyncio

from fastapi import APIRouter, Request, Response

from foamwright_service.gateway import bodies, metrics, schemas
from foamwright_service.gateway.openapi import described
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import service_of
from foamwright_service.store.errors import StoreUnavailable

router = APIRouter(tags=["status"])


@router.get("/healthz", **described())
async def health(request: Request) -> Response:
    """200 while the database answers. It needs no token."""
    try:
        await asyncio.to_thread(service_of(request).store.database.check)
    except StoreUnavailable:  # whose text is not for strangers
        raise Refusal(503, "store_unavailable", "The database does not answer.") from None
    return bodies.reply({"status": "ok"})


@router.get("/v1/workers", **described(schemas.Workers))
async def workers(request: Request) -> Response:
    """The workers that are alive."""
    alive = await asyncio.to_thread(service_of(request).store.workers.alive)
    shown = [{name: getattr(each, name) for name in schemas.Worker.model_fields} for each in alive]
    return bodies.reply({"workers": shown})


@router.get("/metrics", **described())
async def prometheus(request: Request) -> Response:
    store, traffic = service_of(request).store, request.app.state.traffic
    text = await asyncio.to_thread(metrics.exposition, store, traffic)
    return Response(text, media_type=metrics.MEDIA_TYPE)
