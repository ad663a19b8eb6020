"""Starting, following, stopping and extending searches."""

import asyncio
from typing import Annotated

import orjson
from fastapi import APIRouter, Header, Query, Request, Response

from foamwright.model import Search
from foamwright_service.gateway import bodies, search_schemas, searching
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.schemas import Label, Wait

router = APIRouter(tags=["searches"])

_NOT_IN_A_LIST = {"front", "confirmations", "sensitivities", "description"}


@router.post("/v1/searches", openapi_extra=bodies.documented(search_schemas.SearchRequest))
async def start_search(
    request: Request,
    idempotency_key: Annotated[
        Label | None, Header(description="Makes it safe to send the request again.")
    ] = None,
) -> Search:
    """Starts a search, which the server runs until its budget is spent."""
    asked = await bodies.read(request, search_schemas.SearchRequest)
    return await searching.start(service_of(request), asked, idempotency_key)


@router.get("/v1/searches", response_model_exclude={"searches": {"__all__": _NOT_IN_A_LIST}})
async def list_searches(
    request: Request, query: Annotated[search_schemas.SearchListing, Query()]
) -> search_schemas.Searches:
    """Lists searches, newest first, without their fronts, confirmations and sensitivities."""
    service = service_of(request)
    filters = query.model_dump(include={"problem", "state"}, exclude_none=True)
    cursor = int(query.cursor) if query.cursor else None
    page = service.store.searches.page
    found, following = await asyncio.to_thread(page, filters, query.limit, cursor)
    return search_schemas.Searches(
        searches=[searching.explained(service, search) for search in found],
        next_cursor=str(following) if following else None,
        limit_running=service.settings.max_searches,
    )


@router.get("/v1/searches/{id}")
async def read_search(request: Request, id: Label, query: Annotated[Wait, Query()]) -> Search:
    """Where it stands, and what it has found."""
    return await searching.wait(service_of(request), id, query.wait_s, request.is_disconnected)


@router.delete("/v1/searches/{id}")
async def stop_search(request: Request, id: Label) -> Search:
    """Stops it and cancels its unfinished evaluations. What it has found is kept."""
    return await searching.stop(service_of(request), id)


@router.patch("/v1/searches/{id}", openapi_extra=bodies.documented(search_schemas.Extension))
async def extend_search(request: Request, id: Label) -> Search:
    """Raises its budget, or resumes it if it was stopped or has failed."""
    asked = await bodies.read(request, search_schemas.Extension)
    return await searching.extend(service_of(request), id, asked.budget)


@router.get("/v1/searches/{id}/history")
async def search_history(
    request: Request, id: Label, query: Annotated[search_schemas.HistoryQuery, Query()]
) -> search_schemas.History:
    """Its designs in columns, without confirmations, repeats and those that were refused free."""
    history = service_of(request).store.journals.history
    columns = await asyncio.to_thread(history, id, query.after, query.designs)
    return search_schemas.History(**columns)


@router.get("/v1/searches/{id}/entries", response_model=search_schemas.Journal)
async def read_journal(request: Request, id: Label) -> Response:
    """All that has happened in it."""
    rows = await asyncio.to_thread(service_of(request).store.journals.rows, id)
    # The rows are JSON already, and there may be a million of them.
    return bodies.reply({"entries": [orjson.Fragment(row) for row in rows]})


@router.post("/v1/searches/{id}/entries", include_in_schema=False)
async def add_to_journal(
    request: Request, id: Label, foamwright_holder: Annotated[Label, Header()]
) -> search_schemas.Share:
    """For whoever runs the search: adds to its journal, and renews its lease."""
    news = await bodies.read(request, search_schemas.News)
    slots = await searching.hear(service_of(request), id, foamwright_holder, news)
    return search_schemas.Share(slots=slots)


@router.get("/v1/methods")
async def list_methods(request: Request) -> search_schemas.Methods:
    """The methods that this server can search with."""
    methods = await service_of(request).in_problem_thread(searching.methods)
    return search_schemas.Methods.model_validate({"methods": methods})
