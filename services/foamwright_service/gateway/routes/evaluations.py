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
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import pictures, service_of
from foamwright_service.gateway.schemas import Label
from foamwright_service.store.evaluations import FILTERS

router = APIRouter(tags=["evaluations"])


@router.post("/v1/evaluations", openapi_extra=bodies.documented(schemas.EvaluationRequest))
async def submit(
    request: Request,
    query: Annotated[schemas.Wait, Query()],
    idempotency_key: Annotated[
        Label | None,
        Header(description="Names the batch, so that it can be repeated or cancelled."),
    ] = None,
) -> schemas.Evaluations:
    """Evaluates designs, and answers in their order. If one is wrong, none is queued."""
    service = service_of(request)
    asked = await bodies.read(request, schemas.EvaluationRequest)
    records = await service.submit(asked, idempotency_key and _as_written(idempotency_key))
    return await _awaited(request, records, query.wait_s)


@router.get("/v1/evaluations")
async def search(
    request: Request, query: Annotated[schemas.Listing, Query()]
) -> schemas.Evaluations:
    """Lists evaluations, newest first; or gives those named by `id`, in that order."""
    service = service_of(request)
    stored = service.store.evaluations
    filters = query.model_dump(include={*FILTERS, "text"}, exclude_none=True)
    if query.id and (filters or query.cursor or query.count or query.order != "newest"):
        raise Refusal(
            422, "invalid_request", "Give either id, or filters and a cursor.", field="id"
        )
    cursor = int(query.cursor) if query.cursor else None
    if query.id:
        records = await service.get(query.id)
        following = None
    elif query.order == "newest":
        records, following = await asyncio.to_thread(stored.page, filters, query.limit, cursor)
    else:
        records, following = await asyncio.to_thread(
            stored.ranked_page, filters, query.limit, cursor or 0, query.order == "lowest"
        )
    found = await _awaited(request, records, query.wait_s, query.wait_for == "all")
    found.variables = await asyncio.to_thread(stored.variables, records)
    if query.count:
        found.count = await asyncio.to_thread(stored.count, filters)
    found.next_cursor = str(following) if following else None
    return found


@router.get("/v1/evaluations/{id}")
async def read(
    request: Request, id: Label, query: Annotated[schemas.Wait, Query()]
) -> schemas.AwaitedEvaluation:
    found = await _awaited(request, await service_of(request).get([id]), query.wait_s)
    remarks = {"notice": found.notice, "warning": found.warning}
    return schemas.AwaitedEvaluation.from_json(found.evaluations[0].to_json() | remarks)


@router.get("/v1/evaluations/{id}/problem")
async def problem_as_it_was(request: Request, id: Label) -> dict[str, Any]:
    """Its problem as it was then. Of what release 0.1 stored, only the variables' names."""
    service = service_of(request)
    [record] = await service.get([id])
    return await asyncio.to_thread(service.store.evaluations.problem_of, record)


@router.delete("/v1/evaluations/{id}")
async def cancel(request: Request, id: Label) -> Evaluation:
    """Cancels it unless it has finished. The solver stops if nobody else waits for it."""
    await service_of(request).cancel([id])
    return (await service_of(request).get([id]))[0]


@router.delete("/v1/batches/{key:path}")
async def cancel_batch(request: Request, key: Label) -> schemas.Cancelled:
    """Cancels what is unfinished in the request that had this Idempotency-Key."""
    return schemas.Cancelled(cancelled=await service_of(request).cancel_batch(key))


@router.get("/v1/evaluations/{id}/artefacts/{name}", response_class=Response)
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
        why = "It ran no case, or its files are gone for lack of space; `fresh` solves it again."
    detail = f"Evaluation {id} has no artefact {reprlib.repr(name)}. {why}"
    raise Refusal(404, "unknown_artefact", detail)


def _as_written(header: str) -> str:
    """Headers are read as Latin-1 and URLs as UTF-8, yet a key must be the same in both."""
    with contextlib.suppress(UnicodeError):
        return header.encode("latin-1").decode()
    return header


async def _awaited(
    request: Request, records: list[Evaluation], wait_s: float, for_all: bool = True
) -> schemas.Evaluations:
    service = service_of(request)
    records = await service.wait(records, wait_s, for_all, request.is_disconnected)
    return schemas.Evaluations(
        evaluations=records, notice=service.notice(records), warning=service.store.archives.warning
    )
