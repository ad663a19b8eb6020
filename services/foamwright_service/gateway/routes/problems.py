"""What can be evaluated."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from foamwright.model import ProblemDescription
from foamwright_service.gateway import bodies, schemas
from foamwright_service.gateway.openapi import described
from foamwright_service.gateway.routes import service_of

router = APIRouter(tags=["problems"])
Name = Annotated[str, Path(examples=["pitzdaily"])]


@router.get("/v1/problems", **described(schemas.Problems))
async def problems(request: Request) -> Response:
    service = service_of(request)
    return bodies.reply(await service.consult(service.intake.descriptions))


@router.get("/v1/problems/{name}", **described(ProblemDescription))
async def problem(request: Request, name: Name) -> Response:
    service = service_of(request)
    found = await service.consult(service.intake.problem, name)
    return bodies.reply(found.description.to_json())


@router.post(
    "/v1/problems/{name}/admissible", **described(schemas.Admissible, schemas.AdmissibleRequest)
)
async def admissible(request: Request, name: Name) -> Response:
    """Which designs meet the known constraints. Nothing is solved or stored."""
    service, asked = service_of(request), await bodies.read(request, schemas.AdmissibleRequest)
    passed = await service.consult(service.intake.admissible, name, asked.designs)
    return bodies.reply({"admissible": passed})
