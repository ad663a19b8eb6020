"""What can be evaluated."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from foamwright_service.gateway import bodies, shapes
from foamwright_service.gateway.openapi import described
from foamwright_service.gateway.routes import service_of

router = APIRouter(tags=["problems"])
Name = Annotated[str, Path(examples=["pitzdaily"])]


@router.get("/v1/problems", **described(shapes.Problems))
async def problems(request: Request) -> Response:
    return bodies.reply(await asyncio.to_thread(service_of(request).intake.descriptions))


@router.get("/v1/problems/{name}", **described(shapes.Problem))
async def problem(request: Request, name: Name) -> Response:
    found = await asyncio.to_thread(service_of(request).intake.problem, name)
    return bodies.reply(found.describe())


@router.post(
    "/v1/problems/{name}/admissible", **described(shapes.Admissible, shapes.AdmissibleRequest)
)
async def admissible(request: Request, name: Name) -> Response:
    """Which designs meet the known constraints. Nothing is solved or stored."""
    asked = await bodies.read(request, shapes.AdmissibleRequest)
    passed = await asyncio.to_thread(service_of(request).intake.admissible, name, asked.designs)
    return bodies.reply({"admissible": passed})
