"""Submitting, reading, waiting for and cancelling evaluations."""

import asyncio
import contextlib
import itertools
import reprlib
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from foamwright.model import Evaluation, State
from foamwright_service import artefacts
from foamwright_service.gateway import bodies, schemas
from foamwright_service.gateway.openapi import described
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import pictures, service_of
from foamwright_service.gateway.schemas import Label
from foamwright_service.store.evaluations import FILTERS

router = APIRouter(tags=["evaluations"])


@router.post("/v1/evaluations", **described(schemas.Evaluations, schemas.EvaluationRequest))
async def submit(
    request: Request,
    query: Annotated[schemas.Wait, Query()],
    idempotency_key: Annotated[
        Label | None,
        Header(description="Names the batch, so that it can be repeated or cancelled."),
    ] = None,
) -> Response:
    """Evaluates designs, and answers in their order. If one is wrong, none is queued."""
    service, asked = service_of(request), await bodies.read(request, schemas.EvaluationRequest)
    records = await service.submit(asked, idempotency_key and _as_written(idempotency_key))
    return bodies.reply(await _awaited(request, records, query.wait_s))


@router.get("/v1/evaluations", **described(schemas.Evaluations))
async def search(request: Request, query: Annotated[schemas.Listing, Query()]) -> Response:
    """Lists evaluations, newest first; or gives those named by `id`, in that order."""
    service, following = service_of(request), None
    filters = query.model_dump(include=set(FILTERS), exclude_none=True)
    if query.id and (filters or query.cursor):
        raise Refusal(
            422, "invalid_request", "Give either id, or filters and a cursor.", field="id"
        )
    if query.id:
        records = await service.get(query.id)
    else:
        cursor = int(query.cursor) if query.cursor else None
        page = service.store.evaluations.page
        records, following = await asyncio.to_thread(page, filters, query.limit, cursor)
    found = await _awaited(request, records, query.wait_s, query.wait_for == "all")
    found["variables"] = await asyncio.to_thread(service.store.evaluations.variables, records)
    return bodies.reply(found | {"next_cursor": str(following) if following else None})


@router.get("/v1/evaluations/{id}", **described(schemas.AwaitedEvaluation))
async def read(request: Request, id: Label, query: Annotated[schemas.Wait, Query()]) -> Response:
    found = await _awaited(request, await service_of(request).get([id]), query.wait_s)
    return bodies.reply(found.pop("evaluations")[0].to_json() | found)


@router.delete("/v1/evaluations/{id}", **described(Evaluation))
async def cancel(request: Request, id: Label) -> Response:
    """Cancels it unless it has finished. The solver stops if nobody else waits for it."""
    await service_of(request).cancel([id])
    return bodies.reply((await service_of(request).get([id]))[0])


@router.delete("/v1/batches/{key:path}", **described(schemas.Cancelled))
async def cancel_batch(request: Request, key: Label) -> Response:
    """Cancels what is unfinished in the request that had this Idempotency-Key."""
    return bodies.reply({"cancelled": await service_of(request).cancel_batch(key)})


@router.get("/v1/evaluations/{id}/artefacts/{name}", **described())
async def artefact(request: Request, id: Label, name: Label) -> Response:
    """One of the evaluation's `artefacts`, or one of its pictures as `NAME.png`."""
    service = service_of(request)
    [record] = await service.get([id])
    if name.endswith(".png") and name not in record.artefacts:
        return await pictures.drawn(service, record, name.removesuffix(".png"))
    packed = await asyncio.to_thread(service.store.archives.find, id)
    if packed and name in record.artefacts:
        chunks = artefacts.read(packed, name)
        first = await asyncio.to_thread(next, chunks, b"")  # once it is open, a trim cannot harm
        headers = {"Content-Disposition": f'attachment; filename="{id}-{name}"'}
        content = itertools.chain([first], chunks)
        return StreamingResponse(content, headers=headers, media_type=artefacts.media_type(name))
    if packed:
        why = f"It has: {', '.join(record.artefacts)}."
    elif record.state != State.DONE:
        why = f"It is {record.state}."
    else:
        why = "It ran no case, or its files were dropped to save space; `fresh` solves it again."
    detail = f"Evaluation {id} has no artefact {reprlib.repr(name)}. {why}"
    raise Refusal(404, "unknown_artefact", detail)


def _as_written(header: str) -> str:
    """Headers are read as Latin-1 and URLs as UTF-8, yet a key must be the same in both."""
    with contextlib.suppress(UnicodeError):
        return header.encode("latin-1").decode()
    return header


async def _awaited(
    request: Request, records: list[Evaluation], wait_s: float, for_all: bool = True
) -> dict[str, Any]:
    service = service_of(request)
    records = await service.wait(records, wait_s, for_all, request.is_disconnected)
    notice = service.notice(records)
    return {"evaluations": records} | ({"notice": notice} if notice else {})
