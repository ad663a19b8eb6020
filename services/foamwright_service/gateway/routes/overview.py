"""Summaries of everything stored, for the page."""

import asyncio
import math
import time
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from foamwright.model import ProblemDescription
from foamwright_service.gateway import schemas
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.routes.problems import Name
from foamwright_service.store.history import History

router = APIRouter()

_STEPS = 30
_MOST_IMPROVEMENTS = 300


class Span(schemas.Parameters):
    span_s: float = Field(600, ge=1, le=1e9)


class AtFidelity(schemas.Parameters):
    fidelity: schemas.Fidelity | Literal["most_used"] = "standard"


class Overview(schemas.Schema):
    states: dict[str, int]
    reasons: dict[str, int]
    problems: dict[str, int]
    finished: list[int] = Field(description=f"In each of {_STEPS} parts of the span, oldest first.")
    per_minute: float = Field(description="Of the latest solves, while any of them was awaited.")
    warning: str | None = Field(description="Why logs and cases are being lost.")


class Improvement(schemas.Schema):
    id: str
    finished_at: float = Field(description="Seconds since 1970.")
    objective: float


class OnTheFront(schemas.Schema):
    id: str
    objectives: list[float]


class Best(schemas.Schema):
    fidelity: str
    front: list[OnTheFront] = Field(description="If there are several objectives.")
    improvements: list[Improvement] = Field(description=f"Thinned to about {_MOST_IMPROVEMENTS}.")
    now: float = Field(description="By the server's clock.")


@router.get("/v1/overview", tags=["status"])
async def overview(request: Request, query: Annotated[Span, Query()]) -> Overview:
    """Counts of the stored evaluations, and how many finished in the last `span_s` seconds."""
    store = service_of(request).store
    history = store.history

    def counted() -> Overview:
        return Overview(
            states=history.states(),
            reasons=history.reasons(),
            problems=history.problems(),
            finished=history.throughput(query.span_s, _STEPS),
            per_minute=history.per_minute(query.span_s),
            warning=store.archives.warning,
        )

    return await asyncio.to_thread(counted)


@router.get("/v1/problems/{name}/best", tags=["problems"])
async def best(request: Request, name: Name, query: Annotated[AtFidelity, Query()]) -> Best:
    """Of the problem's present revision: each evaluation that beat all before it, or the front."""
    service = service_of(request)
    problem = await service.in_problem_thread(service.intake.problem, name)
    history = service.store.history
    return await asyncio.to_thread(_best, history, problem.description, query)


def _best(history: History, problem: ProblemDescription, query: AtFidelity) -> Best:
    is_chosen = query.fidelity != "most_used"
    fidelity = query.fidelity if is_chosen else history.most_used_fidelity(problem)
    front = history.front(problem, fidelity) if len(problem.objectives) > 1 else []
    found = history.best_so_far(problem.name, fidelity, problem.sense, problem.revision)
    stride = math.ceil(len(found) / _MOST_IMPROVEMENTS) or 1
    return Best(
        fidelity=fidelity,
        front=[OnTheFront(id=each.id, objectives=each.objectives) for each in front],
        improvements=[Improvement(**each._asdict()) for each in [*found[:-1:stride], *found[-1:]]],
        now=time.time(),
    )
