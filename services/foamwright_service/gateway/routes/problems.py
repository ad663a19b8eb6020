"""What can be evaluated."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from foamwright.model import ProblemDescription
from foamwright_service.gateway import bodies, schemas
from foamwright_service.gateway.intake import Intake
from foamwright_service.gateway.routes import service_of

router = APIRouter(tags=["problems"])
Name = Annotated[str, Path(openapi_examples={"built in": {"value": "pitzdaily"}})]


class Editor(schemas.Schema):
    script: str | None = None
    style: str = ""


@router.get("/v1/problems")
async def problems(request: Request) -> schemas.Problems:
    service = service_of(request)
    return await service.in_problem_thread(service.intake.descriptions)


@router.get("/v1/problems/{name}")
async def problem(request: Request, name: Name) -> ProblemDescription:
    service = service_of(request)
    found = await service.in_problem_thread(service.intake.problem, name)
    return found.description


@router.post(
    "/v1/problems/{name}/admissible", openapi_extra=bodies.documented(schemas.AdmissibleRequest)
)
async def admissible(request: Request, name: Name) -> schemas.Admissible:
    """Which designs meet the known constraints. Nothing is solved or stored."""
    service = service_of(request)
    asked = await bodies.read(request, schemas.AdmissibleRequest)
    passed = await service.in_problem_thread(service.intake.admissible, name, asked.designs)
    return schemas.Admissible(admissible=passed)


@router.get("/v1/problems/{name}/editor")
async def editor(request: Request, name: Name) -> Editor:
    """What the problem brings for the page's view "Try a design"."""
    service = service_of(request)
    return await service.in_problem_thread(_editor, service.intake, name)


def _editor(intake: Intake, name: str) -> Editor:
    intake.problem(name)  # which refuses one that is unknown or broken
    script = intake.catalogue.editor(name)
    if not script:
        return Editor()
    style = script.with_suffix(".css")
    return Editor(
        script=script.read_text("utf-8-sig", "replace"),
        style=style.read_text("utf-8-sig", "replace") if style.is_file() else "",
    )
