"""Summaries of everything stored, for the page. Each reads only indexes."""

import asyncio
import math
import time
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from foamwright_service.gateway import bodies, schemas
from foamwright_service.gateway.openapi import described
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.routes.problems import Name

router = APIRouter()

_STEPS = 30
_MOST_IMPROVEMENTS = 300


class Span(schemas.Parameters):
    span_s: float = Field(600, ge=1, le=1e9)


class AtFidelity(schemas.Parameters):
    fidelity: schemas.Fidelity = "standard"


class Overview(schemas.Schema):
    states: dict[str, int]
    reasons: dict[str, int]
    problems: dict[str, int]
    finished: list[int] = Field(description=f"In each of {_STEPS} parts of the span, oldest first.")


class Improvement(schemas.Schema):
    id: str
    finished_at: float = Field(description="Seconds since 1970.")
    objective: float


class Best(schemas.Schema):
    improvements: list[Improvement] = Field(description=f"Thinned to about {_MOST_IMPROVEMENTS}.")
    now: float = Field(description="By the server's clock.")


@router.get("/v1/overview", tags=["status"], **described(Overview))
async def overview(request: Request, query: Annotated[Span, Query()]) -> Response:
    """Counts of the stored evaluations, and how many finished in the last `span_s` seconds."""
    history = service_of(request).store.history

    def counted() -> dict[str, Any]:
        return {
            "states": history.states(),
            "reasons": history.reasons(),
            "problems": history.problems(),
            "finished": history.throughput(query.span_s, _STEPS),
        }

    return bodies.reply(await asyncio.to_thread(counted))


@router.get("/v1/problems/{name}/best", tags=["problems"], **described(Best))
async def best(request: Request, name: Name, query: Annotated[AtFidelity, Query()]) -> Response:
    """Each evaluation that beat all before it, among those of the problem's present version."""
    service = service_of(request)
    problem = await service.consult(service.intake.problem, name)
    asked = name, query.fidelity, problem.description.sense, problem.revision
    found = await asyncio.to_thread(service.store.history.best_so_far, *asked)
    stride = math.ceil(len(found) / _MOST_IMPROVEMENTS) or 1
    kept = [each._asdict() for each in [*found[:-1:stride], *found[-1:]]]
    return bodies.reply({"improvements": kept, "now": time.time()})
