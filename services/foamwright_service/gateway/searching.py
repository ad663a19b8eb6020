"""What a client can have done with searches, apart from HTTP."""

import asyncio
import dataclasses
import functools
import hashlib
import logging
import os
import time
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from foamwright.errors import MissingExtra, RequestError
from foamwright.model import Record, Search, State
from foamwright_service.gateway import refusals, search_schemas
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.service import Service
from foamwright_service.store import journals
from foamwright_service.store.searches import NewSearch

#: A client may be a laptop on a poor network, so its lease is longer than a worker's.
_CLIENT_LEASES = 3
_POLL_S = 1.0
_LAST_WORDS_S = 2.0
_LONGEST_ERROR = 10_000
_log = logging.getLogger(__name__)


async def start(service: Service, request: search_schemas.SearchRequest, key: str | None) -> Search:
    new = await service.in_problem_thread(_checked, service, request, key)
    lease_s = _CLIENT_LEASES * service.settings.lease_s
    add = service.store.searches.add
    search = await service.write(add, new, service.pool, lease_s, request.resumes)
    service.search_bell.set()
    _log.info("search accepted", extra={"search": search.id, "problem": search.problem})
    return search


async def get(service: Service, id: str) -> Search:
    return explained(service, await asyncio.to_thread(service.store.searches.get, id))


def explained(service: Service, search: Search) -> Search:
    if search.state is State.QUEUED:
        most = service.settings.max_searches
        search.notice = f"It waits for the server, which runs up to {most} searches at once."
    return search


async def wait(
    service: Service, id: str, wait_s: float, is_gone: Callable[[], Awaitable[bool]]
) -> Search:
    """The search once it has ended, or the time is up."""
    deadline = time.monotonic() + wait_s
    with service.waiters.waiting([id], for_all=True) as waiter:
        while True:
            search = await get(service, id)
            left_s = deadline - time.monotonic()
            if search.finished or left_s <= 0 or service.is_stopping or await is_gone():
                return search
            if search.state is State.QUEUED and service.pool:
                await service.write(service.store.searches.adopt, id, service.pool)
                service.search_bell.set()
            await waiter.bell.rung(min(left_s, _POLL_S))


async def stop(service: Service, id: str) -> Search:
    """The search's process has a moment to hand in its last answers, before it is killed."""
    before = await get(service, id)
    with service.waiters.waiting([id], for_all=True) as waiter:
        service.stop_solving(await service.write(service.store.searches.stop, id))
        if before.runner == "server" and before.activity in ("searching", "confirming"):
            await waiter.bell.rung(_LAST_WORDS_S)
    service.waiters.finished([id])
    service.search_bell.set()
    return await get(service, id)


async def extend(service: Service, id: str, budget: int | None) -> Search:
    """A search that is running starts again from its journal, and its solves go on meanwhile."""
    await service.write(service.store.searches.extend, id, budget, service.pool)
    service.search_bell.set()
    return await get(service, id)


async def hear(service: Service, id: str, holder: str, sent: search_schemas.News) -> int:
    """Stores the news of whoever runs a search. Gives its share of the slots."""
    news = journals.News(
        first=sent.first,
        entries=[journals.Entry(row, _record_in(row)) for row in sent.entries],
        summary=sent.summary,
        state=State(sent.state),
        error=sent.error and sent.error[:_LONGEST_ERROR].replace("\0", ""),
    )
    slots = sum(worker.slots for worker in service.workers if worker.accepting)
    lease_s = _CLIENT_LEASES * service.settings.lease_s
    receipt = await service.write(service.store.journals.add, id, holder, news, lease_s, slots)
    if news.state.is_final:
        service.stop_solving(receipt.cancellation)
        service.waiters.finished([id])
        _log.info("search ended", extra={"search": id, "state": news.state, "error": news.error})
    return receipt.slots


def methods() -> list[dict[str, str]]:
    try:
        from foamwright_optimisers import METHODS
    except MissingExtra:
        return []
    return [{"name": name, "label": label} for name, (label, _) in METHODS.items()]


def _checked(service: Service, request: search_schemas.SearchRequest, key: str | None) -> NewSearch:
    problem = service.intake.problem(request.problem)
    name = hashlib.sha256(key.encode()).hexdigest() if key else os.urandom(16).hex()
    new = NewSearch(
        id=f"s{name[:16]}",
        digest=request.digest(),
        problem=problem.description,
        settings=request.settings(),
        label=request.label or request.method,
        budget=request.budget,
        tag=request.tag,
        holder=request.holder,
    )
    if request.holder:
        return new
    if request.label or request.resumes:
        raise Refusal(422, "invalid_request", "label and resumes go only with a holder.")
    problem.canonical(request.start)
    try:
        return _with_known_method(new)
    except MissingExtra as error:
        raise Refusal(501, "missing_extra", f"This server cannot run searches. {error}") from None
    except RequestError as error:
        raise Refusal(422, "invalid_request", str(error)) from None


def _with_known_method(new: NewSearch) -> NewSearch:
    """The optimisers are slow to import, and a server that runs no search never needs them."""
    from foamwright_optimisers import Settings
    from foamwright_optimisers.preparing import check_settings

    settings = Settings(**new.settings, budget=new.budget)
    check_settings(new.problem, settings)
    named = {**new.settings, "method": settings.method}
    return dataclasses.replace(new, settings=named, label=settings.label)


def _record_in(row: dict[str, Any]) -> Record | None:
    try:
        return _record_reader().validate_python(row) if "design" in row else None
    except ValidationError as error:
        raise refusals.invalid(error.errors(include_url=False)) from None


@functools.cache
def _record_reader() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
