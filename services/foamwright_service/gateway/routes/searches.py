"""Starting, following, stopping and extending searches."""

import asyncio
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, Query, Request, Response

from foamwright.model import Search
from foamwright_service.gateway import bodies, search_schemas, searching
from foamwright_service.gateway.openapi import described
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.schemas import Label, Wait

router = APIRouter(tags=["searches"])

_NOT_IN_A_LIST = {"front", "confirmations", "sensitivities", "description"}


@router.post("/v1/searches", **described(Search, search_schemas.SearchRequest))
async def start_search(
    request: Request,
    idempotency_key: Annotated[
        Label | None, Header(description="Makes it safe to send the request again.")
    ] = None,
) -> Response:
    """Starts a search, which the server runs until its budget is spent."""
    asked = await bodies.read(request, search_schemas.SearchRequest)
    search = await searching.start(service_of(request), asked, idempotency_key)
    return bodies.reply(search.to_json())


@router.get("/v1/searches", **described(search_schemas.Searches))
async def list_searches(
    request: Request, query: Annotated[search_schemas.SearchListing, Query()]
) -> Response:
    """Lists searches, newest first, without their fronts, confirmations and sensitivities."""
    service = service_of(request)
    filters = query.model_dump(include={"problem", "state"}, exclude_none=True)
    cursor = int(query.cursor) if query.cursor else None
    page = service.store.searches.page
    found, following = await asyncio.to_thread(page, filters, query.limit, cursor)
    records = [searching.explained(service, search).to_json() for search in found]
    for record in records:
        for name in _NOT_IN_A_LIST:
            del record[name]
    return bodies.reply(
        {
            "searches": records,
            "next_cursor": str(following) if following else None,
            "limit_running": service.settings.max_searches,
        }
    )


@router.get("/v1/searches/{id}", **described(Search))
async def read_search(request: Request, id: Label, query: Annotated[Wait, Query()]) -> Response:
    """Where it stands, and what it has found."""
    search = await searching.wait(service_of(request), id, query.wait_s, request.is_disconnected)
    return bodies.reply(search.to_json())


@router.delete("/v1/searches/{id}", **described(Search))
async def stop_search(request: Request, id: Label) -> Response:
    """Stops it and cancels its unfinished evaluations. What it has found is kept."""
    return bodies.reply((await searching.stop(service_of(request), id)).to_json())


@router.patch("/v1/searches/{id}", **described(Search, search_schemas.Extension))
async def extend_search(request: Request, id: Label) -> Response:
    """Raises its budget, or resumes it if it was stopped or has failed."""
    asked = await bodies.read(request, search_schemas.Extension)
    return bodies.reply((await searching.extend(service_of(request), id, asked.budget)).to_json())


@router.get("/v1/searches/{id}/history", **described(search_schemas.History))
async def search_history(
    request: Request, id: Label, query: Annotated[search_schemas.HistoryQuery, Query()]
) -> Response:
    """Its designs in columns, without confirmations, repeats and those that were refused free."""
    history = service_of(request).store.journals.history
    return bodies.reply(await asyncio.to_thread(history, id, query.after, query.designs))


@router.get("/v1/searches/{id}/entries", **described(search_schemas.Journal))
async def read_journal(request: Request, id: Label) -> Response:
    """All that has happened in it."""
    rows = await asyncio.to_thread(service_of(request).store.journals.rows, id)
    return bodies.reply({"entries": [orjson.Fragment(row) for row in rows]})


@router.post("/v1/searches/{id}/entries", **described(search_schemas.Share, search_schemas.News))
async def add_to_journal(
    request: Request, id: Label, foamwright_holder: Annotated[Label, Header()]
) -> Response:
    """For whoever runs the search: adds to its journal, and renews its lease."""
    news = await bodies.read(request, search_schemas.News)
    slots = await searching.hear(service_of(request), id, foamwright_holder, news)
    return bodies.reply({"slots": slots})


@router.get("/v1/methods", **described(search_schemas.Methods))
async def list_methods(request: Request) -> Response:
    """The methods that this server can search with."""
    return bodies.reply({"methods": await service_of(request).consult(searching.methods)})
