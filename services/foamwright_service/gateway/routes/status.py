"""Health, workers and metrics."""

import asyncio

from fastapi import APIRouter, Request, Response

from foamwright_service.gateway import metrics, schemas
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import service_of
from foamwright_service.store.errors import StoreUnavailable

router = APIRouter(tags=["status"])


@router.get("/healthz")
async def health(request: Request) -> schemas.Health:
    """200 while the database answers. It needs no token."""
    try:
        await asyncio.to_thread(service_of(request).store.database.check)
    except StoreUnavailable:  # whose text is not for strangers
        raise Refusal(503, "store_unavailable", "The database does not answer.") from None
    return schemas.Health()


@router.get("/v1/workers")
async def workers(request: Request) -> schemas.Workers:
    """The workers that are alive."""
    alive = await asyncio.to_thread(service_of(request).store.workers.alive)
    return schemas.Workers(workers=[schemas.Worker.model_validate(each) for each in alive])


@router.get("/metrics", response_class=Response)
async def prometheus(request: Request) -> Response:
    store = service_of(request).store
    traffic = request.app.state.traffic
    text = await asyncio.to_thread(metrics.exposition, store, traffic)
    return Response(text, media_type=metrics.MEDIA_TYPE)
